-- Turns a pixel or a box into a choice of groups, and a pixel into orders for the chosen ones.

local kernel = require("game.sim.kernel")

local orders = {}

--- Calls one of the camera's picks on the battle's units. Its kernel is not among the baked ones
--- that `--native require` checks.
---@param scene kessrel.Scene
local function pick(scene, method, ...)
  local unit = scene.battle.unit
  local native = kernel.setNative("auto")
  local ok, found = pcall(method, scene.camera,
    { x = unit.x, y = unit.y, z = unit.z, mask = unit.state, radius = scene.dress.radius }, ...)
  kernel.setNative(native)
  if not ok then error(found, 0) end
  return found
end

--- The id of the group, of any side, that has a unit under the pixel.
---@param scene kessrel.Scene
---@return integer?
function orders.under(scene, px, py)
  local slot = pick(scene, scene.camera.pick, px, py)
  return slot and scene.battle.unit.group[slot] --[[@as integer?]]
end

--- The groups that have a unit in the box. A box round a melee takes only its first side.
---@param scene kessrel.Scene
---@return integer[]
function orders.inBox(scene, ...)
  local unit, slots, side = scene.battle.unit, pick(scene, scene.camera.pickBox, ...), math.huge
  for _, slot in ipairs(slots) do side = math.min(side, unit.side[slot]) end
  local ids = {}
  for _, slot in ipairs(slots) do
    local id = unit.group[slot]
    if unit.side[slot] == side and id ~= ids[#ids] then ids[#ids + 1] = id end
  end
  return ids
end

local function within(value, size) return math.max(-size / 2, math.min(size / 2, value)) end

--- A function that gives a group its order: to attack the unit under the pixel, if that is its
--- enemy, or else to move to the ground there. It gives nil for the sky.
---@param scene kessrel.Scene
---@return fun(group: kessrel.Group): kessrel.Order?
function orders.toward(scene, px, py)
  local battle, target = scene.battle, pick(scene, scene.camera.pick, px, py)
  local alliance = target and battle.sides[battle.unit.side[target]].alliance
  local x, _, z = scene.camera:toGround(px, py)
  return function(group)
    if target and battle.sides[group.side].alliance ~= alliance then
      return { group = group.id, kind = "attack", target = target }
    end
    return x and { group = group.id, kind = "move", x = within(x, battle.field.width),
      z = within(z, battle.field.depth) }
  end
end

return orders
