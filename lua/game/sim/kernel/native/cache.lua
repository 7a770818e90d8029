-- kernel.setNative("compile"): builds a program with the system's C compiler, and keeps the library
-- in a folder of the user's. A library arrives there by a rename, and ends in a hash of the rest of
-- it, so no process loads one that is half written or cut.

local core = require("game.sim.core")
local granted = require("game.sim.kernel.native.granted")

local native = core.native
local cache = {}

cache.MAX_BYTES = 64 << 20
-- A draft of this age, in seconds, was left by a process that was killed.
local ABANDONED = 3600
local FLAGS = {
  "-O2", "-std=c11", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fPIC", "-shared",
  "-fvisibility=hidden", "-pipe",
}

---@param text string
local function fail(text) error('kernel.setNative("compile"): ' .. text, 0) end

---@generic T
---@param doing string
---@param result T?
---@param problem string?
---@return T
local function must(doing, result, problem)
  if not result then fail(("cannot %s: %s"):format(doing, problem)) end
  return result
end

---@return string
local function openFolder()
  local parent, home = os.getenv("XDG_CACHE_HOME") or "", os.getenv("HOME") or ""
  if not parent:find("^/") then
    if not home:find("^/") then fail("set XDG_CACHE_HOME or HOME to a folder for its cache") end
    parent = home .. "/.cache"
  end
  local folder = parent .. "/kessrel"
  for stop in parent:gmatch(".()/") do native.makeFolder(parent:sub(1, stop - 1)) end
  must("make its cache", native.makeFolder(parent))
  must("trust its cache", native.isPrivate(parent, true))
  must("make its cache", native.makeFolder(folder))
  must("trust its cache", native.isPrivate(folder))
  return folder
end

---@param path string
---@return string
local function contents(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a") or ""
end

---@param path string
---@param text string
local function write(path, text)
  local file <close> = must("write to its cache", io.open(path, "wb"))
  must("write to its cache", file:write(text))
  must("write to its cache", file:flush())
end

---@param name string
---@param library string
---@return string
local function sealOf(name, library) return string.pack("<j", core.hash.of(name, library)) end

--- CC may hold arguments, unless it is the path of a file.
---@return string[]
local function compiler()
  local given, words = os.getenv("CC") or "", {}
  local file <close> = given:find("/") and io.open(given) or nil
  for word in given:gmatch(file and ".+" or "[^ \t]+") do words[#words + 1] = word end
  return words[1] and words or { "cc" }
end

--- Drops abandoned drafts, and the libraries that were used longest ago.
---@param folder string
local function trim(folder)
  local files, total = native.list(folder) or {}, 0
  table.sort(files, function(a, b) return a.time > b.time end)
  for _, file in ipairs(files) do
    total = total + file.size
    local isDraft = file.name:find("^draft%-")
    if isDraft and os.time() - file.time > ABANDONED or not isDraft and total > cache.MAX_BYTES then
      os.remove(folder .. "/" .. file.name)
    end
  end
end

--- Compiles the source into the folder's file of that name, and loads it.
---@param folder string
---@param name string
---@param source string
local function build(folder, name, source)
  local drafts <close> = setmetatable({}, {
    __close = function(paths)
      for _, path in ipairs(paths) do os.remove(path) end
    end,
  })
  for k = 1, 4 do drafts[k] = must("write to its cache", native.draft(folder .. "/draft-")) end
  local input, output, log, sealed = table.unpack(drafts)
  write(input, source)

  local command = compiler()
  table.move(FLAGS, 1, #FLAGS, #command + 1, command)
  table.move({ "-x", "c", input, "-o", output, "-lm" }, 1, 6, #command + 1, command)
  local ok, problem = native.spawn(log, table.unpack(command))
  if ok == nil then fail(("there is no C compiler (%s): set CC to one"):format(problem)) end
  local library = contents(output)
  if not ok or library == "" then
    fail(("the C compiler %s failed:\n%s"):format(command[1], contents(log):sub(1, 2000)))
  end

  write(sealed, library .. sealOf(name, library))
  must("use what the compiler made", native.load(sealed))
  trim(folder)
  must("write to its cache", os.rename(sealed, folder .. "/" .. name))
end

--- Gives the state a baked form of the program.
---@param form kessrel.native.Form
function cache.provide(form)
  local folder, set = openFolder(), native.instructions()
  local name = ("%016x-%016x.so"):format(form.key,
    core.hash.of(string.pack("<jB", native.stamp, set), granted.spell(form.granted)))
  local path = folder .. "/" .. name
  local kept = native.isPrivate(path) and contents(path) or ""
  if kept:sub(-8) == sealOf(name, kept:sub(1, -9)) and native.load(path) then return end
  build(folder, name, require("game.sim.kernel.native.file").cached(form, set))
end

return cache
