-- The lanes back end: the IR in, a program for csrc/vm out.

local emit = require("game.sim.kernel.lanes.emit")
local freeze = require("game.sim.kernel.lanes.freeze")
local fuse = require("game.sim.kernel.lanes.fuse")
local lower = require("game.sim.kernel.lanes.lower")
local schedule = require("game.sim.kernel.lanes.schedule")

local lanes = {}

---@param program kessrel.IR
---@return kessrel.Code
function lanes.run(program)
  local plan = lower(program)
  freeze(plan)
  fuse(plan)
  return emit.run(plan, schedule.run(plan))
end

return lanes
