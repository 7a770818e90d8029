-- Separation: sums how far each unit is overlapped by its own side and by giants, for movement to
-- push it out. Only a giant moves a giant.

local kernel = require("game.sim.kernel")

local separation = {}

--- Pair k is a giant and a unit that may be under its feet.
local shove = kernel.new(function(k, giants, slots, unit)
  local giant, slot = giants[k], slots[k]
  local dx, dz = unit.x[slot] - unit.x[giant], unit.z[slot] - unit.z[giant]
  local distance = math.sqrt(dx * dx + dz * dz)
  local overlap = unit.radius[giant] + unit.radius[slot] - distance
  if overlap > 0 and distance > 0 and unit.bulk[slot] > 0 then
    kernel.add(unit.pushX, slot, dx / distance * overlap)
    kernel.add(unit.pushZ, slot, dz / distance * overlap)
  end
end)

---@param battle kessrel.Battle
---@param capacity integer
local function makeRoom(battle, capacity)
  battle.underfoot = kernel.list("i32", capacity)
  battle.asking.giants.askers = kernel.list("i32", capacity)
end

---@param battle kessrel.Battle
function separation.create(battle) makeRoom(battle, battle.units.capacity) end

--- The few giants ask who is near them, which costs far less than every unit asking for a giant.
---@param battle kessrel.Battle
---@param giant kessrel.BattleCaste
---@param side kessrel.Side
local function wade(battle, giant, side)
  local unit, options, widest = battle.unit, battle.asking.giants, 0
  for _, caste in ipairs(side.castes) do
    if not caste.giant then widest = math.max(widest, caste.stats.radius) end
  end
  local count, _, needed = side.grid:within(unit.x, unit.z, giant.first, giant.count,
    giant.stats.radius + widest, battle.underfoot, options)
  if count then return shove:run(0, count, options.askers, battle.underfoot, unit) end
  makeRoom(battle, 2 * needed) -- giants that stand on one another count a unit many times
  return wade(battle, giant, side)
end

---@param battle kessrel.Battle
function separation.step(battle)
  local unit, asking = battle.unit, battle.asking
  local x, z, pushX, pushZ = unit.x, unit.z, unit.pushX, unit.pushZ
  for _, caste in ipairs(battle.castes) do
    local first, count, radius = caste.first, caste.count, caste.stats.radius
    if caste.giant then
      for index, giant in ipairs(battle.giants) do
        local options = index == 1 and asking.units or asking.unitsAgain
        giant.grid:separation(x, z, first, count, radius, pushX, pushZ, options)
      end
    else
      caste.side.grid:separation(x, z, first, count, radius, pushX, pushZ, asking.units)
    end
  end
  for _, giant in ipairs(battle.giants) do
    for _, side in ipairs(battle.sides) do wade(battle, giant, side) end
  end
end

return separation
