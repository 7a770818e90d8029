-- Separation: sums how far each unit is overlapped by its neighbours, for movement to push it out.
-- Only a giant moves a giant.

local kernel = require("game.sim.kernel")
local neighbours = require("game.sim.battle.rules.neighbours")

---@class kessrel.SeparationRule: kessrel.BuiltInRule
local separation = {
  name = "separation",
  scratch = { unit = { pushX = "f32", pushZ = "f32" } },
}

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

function separation.create(battle)
  local inner = battle.inner
  inner.pushing = { mask = inner.unit.fighting }
  inner.pushingMore = { mask = inner.unit.fighting, add = true }
  inner.widest = 0.0
  for _, caste in ipairs(inner.fielded) do
    if not caste.giant then inner.widest = math.max(inner.widest, caste.stats.radius) end
  end
end

function separation.step(battle)
  local inner, unit = battle.inner, battle.inner.unit
  local x, z, pushX, pushZ = unit.x, unit.z, unit.pushX, unit.pushZ
  for _, caste in ipairs(inner.fielded) do
    local first, count, radius = caste.first, caste.count, caste.stats.radius
    if caste.giant then
      for index, giants in ipairs(inner.giants) do
        local options = index == 1 and inner.pushing or inner.pushingMore
        giants.grid:separation(x, z, first, count, radius, pushX, pushZ, options)
      end
    else
      battle.grid:separation(x, z, first, count, radius, pushX, pushZ, inner.pushing)
    end
  end

  -- The few giants ask who is near them, which costs far less than every unit asking for a giant.
  for _, giants in ipairs(inner.giants) do
    local caste = giants.caste
    local count, askers, found = neighbours.pairs(battle, battle.grid, unit, caste.first,
      caste.count, caste.stats.radius + inner.widest, unit.fighting)
    shove:run(0, count, askers, found, unit)
  end
end

return separation
