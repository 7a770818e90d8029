-- The field. A scaled battle is copies of the scenario's, side by side in a block as square as can
-- be.

local field = {}

---@param scale integer
---@return integer across, integer deep
local function tiles(scale)
  local deep = 1
  for divisor = 2, scale do
    if divisor * divisor > scale then break end
    if scale % divisor == 0 then deep = divisor end
  end
  return scale // deep, deep
end

---@param checked kessrel.Setup
---@return {width: number, depth: number}
function field.whole(checked)
  local one, across, deep = checked.scenario.field, tiles(checked.scale)
  return { width = one.width * across, depth = one.depth * deep }
end

--- The middle of a copy of the scenario's field. They count from 0.
---@param battle kessrel.Battle
---@param tile integer
---@return number x, number z
function field.tileCentre(battle, tile)
  local one, whole, across = battle.scenario.field, battle.field, tiles(battle.scale)
  return (tile % across + 0.5) * one.width - whole.width / 2,
    (tile // across + 0.5) * one.depth - whole.depth / 2
end

return field
