-- kernel.profile: where the time of a game's kernels goes, and why they compile. While it is on,
-- each run ends with a call to `note`.

local isBaked = require("game.sim.core").native.isBaked
local vm = require("game.sim.core").kernel

---@class kessrel.KernelProfile
---@field name string `file:line` of the kernel's function
---@field runs integer
---@field indices integer
---@field seconds number of wall time in `run`, compiles included
---@field compiles integer
---@field baked boolean whether its last run was of baked code
---@field reason? string why it last compiled

-- A row outlives its kernel, since a kernel that is made anew at every tick is worth finding.
local rows, rowOf = {}, {}

---@param k {fn: function, reason: string?, [integer]: userdata}
---@param count integer
---@param seconds number
---@param compiles integer
local function note(k, count, seconds, compiles)
  local row = rowOf[k]
  if not row then
    local info = debug.getinfo(k.fn, "S")
    local name = info.short_src .. ":" .. info.linedefined
    row = { name = name, runs = 0, indices = 0, seconds = 0.0, compiles = 0 }
    rowOf[k], rows[#rows + 1] = row, row
  end
  row.runs, row.indices, row.seconds = row.runs + 1, row.indices + count, row.seconds + seconds
  row.compiles, row.reason = row.compiles + compiles, k.reason
  row.baked = k[1] ~= nil and isBaked(k[1])
end

--- `true` starts counting afresh, and `false` stops. With neither it gives a row for each kernel
--- that has run since the start, slowest first.
---@param on? boolean
---@return kessrel.KernelProfile[]?
return function(on)
  if on ~= nil then
    if type(on) ~= "boolean" then
      error("bad argument #1 to 'profile' (on must be true or false, got " .. type(on) .. ")", 2)
    end
    if on then rows, rowOf = {}, setmetatable({}, { __mode = "k" }) end
    vm.setProfiler(on and note or nil)
    return
  end
  local list = {}
  for place = 1, #rows do
    list[place] = {}
    for key, figure in pairs(rows[place]) do list[place][key] = figure end
  end
  table.sort(list, function(a, b) return a.seconds > b.seconds end)
  return list
end
