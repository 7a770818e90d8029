-- Running Lua in a process of its own: in spec/hosts/states.c, or short of memory.
local assert = require("luassert")
local helpers = require("spec.support.helpers")

local hosts = {}

local PATH = helpers.PRELUDE .. 'package.path = "./?.lua;" .. package.path; '

-- A file of the build that is under test.
function hosts.built(name)
  local core = assert(package.searchpath("game.sim.core", package.cpath))
  return helpers.quote((core:gsub("game.sim.core%.%a+$", name)))
end

-- The command that starts a program of that build.
function hosts.program(name)
  if not helpers.WINE then return (os.getenv("SPEC_EMULATOR") or "") .. " " .. hosts.built(name) end
  return os.getenv("SPEC_WINE") .. " " .. hosts.built(name .. ".exe")
end

local function output(status, text, errors)
  assert.equal(0, status, errors)
  return text
end

-- What the source prints in `rounds` states in turn on each of `threads` threads. It must not fail.
function hosts.states(threads, rounds, source)
  return output(helpers.run(("%s %d %d %s"):format(hosts.program("spec/hosts/states"), threads,
    rounds, helpers.quote(PATH .. source))))
end

-- AddressSanitizer needs far more address space than any limit would leave it, so there the limit
-- is on each allocation. It also holds on to freed memory unless it is told not to.
local SANITIZED = (os.getenv("LD_PRELOAD") or ""):find("asan")
local ASAN = 'ASAN_OPTIONS="$ASAN_OPTIONS:quarantine_size_mb=1"'

-- What the source prints when no allocation of 400 MB, in Lua or in C, can succeed.
function hosts.shortOfMemory(source)
  local limit = SANITIZED and ASAN .. ":max_allocation_size_mb=300" or "ulimit -v 390000;"
  return output(helpers.runLua(PATH .. source, limit))
end

-- The megabytes by which `loop` raises the most that its process has had in memory, after `start`.
-- Large blocks get pages of their own, so that the holes between them do not count.
function hosts.growth(start, loop)
  local settings = ASAN .. " MALLOC_MMAP_THRESHOLD_=1000000"
  return tonumber(output(helpers.runLua(PATH .. [[
    local function peak()
      local status <close> = io.open("/proc/self/status")
      return status:read("a"):match("VmHWM:%s*(%d+)") / 1024
    end ]] .. start .. " local before = peak() " .. loop .. " print(peak() - before)", settings)))
end

return hosts
