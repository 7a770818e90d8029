-- The script that examples/host.c runs. The host calls `frame` once a frame, and draws the buffer.

local Battle = require("game.sim.battle")

local battle = Battle.new({ scenario = "full", seed = 7 })
local U = battle.units

--- Gives the id of the unit table's buffer in the host's context, its slots, and the field's size.
local function frame()
  battle:step()
  U.upload()
  return U.ensure().id, U.capacity, battle.field.width, battle.field.depth
end

return frame
