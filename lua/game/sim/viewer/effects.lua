-- What the viewer shows besides the units: missiles, fires, banners, and the chosen regiment's ring
-- and path. It only lists them, as the records of shaders/effect.glsl.

local K = require("game.shared")

-- Marks lie on the ground, and sprites stand above it.
local FIRE, POOL, RING, PATH = 0, 1, 2, 3
local VOLLEY, ACID, FLAMES, BANNER = 4, 5, 6, 7

local effects = { LAYOUT = "f32x4 f32x4 f32x2", STRIDE = 40, SPRITE_PIECES = 32 }

local function add(list, kind, at, width, length, seed, amount)
  list[#list + 1] = string.pack("<ffffffffff", at.x, at.y or 0, at.z, kind, at.heading or 0,
    at.pitch or 0, width, length, seed, amount)
end

---@param marks string[]
---@param regiment kessrel.Regiment
local function addChoice(marks, regiment)
  local radius = 1.5 * math.sqrt(regiment.count)
  add(marks, RING, regiment, radius, 0.45 * radius, 0, 0.94)
  if regiment.order ~= "move" then return end
  local dx, dz = regiment.goalX - regiment.x, regiment.goalZ - regiment.z
  local middle = { x = regiment.x + dx / 2, z = regiment.z + dz / 2, heading = math.atan(dx, dz) }
  add(marks, PATH, middle, 0.25, math.sqrt(dx * dx + dz * dz) / 2, 0, -1)
  add(marks, RING, { x = regiment.goalX, z = regiment.goalZ }, 2, 2, 0, 0.7)
end

--- Where the man in the middle of a regiment stands, or the next who lives.
---@param fields kessrel.UnitFields
---@param regiment kessrel.Regiment
---@return {x: number, z: number}
local function bearer(fields, regiment)
  for place = regiment.count // 2, regiment.count * 3 // 2 - 1 do
    local slot = regiment.first + place % regiment.count
    local state = fields.state[slot]
    if state ~= K.UNIT_STATE.EMPTY and state ~= K.UNIT_STATE.DYING then
      return { x = fields.x[slot], z = fields.z[slot] }
    end
  end
  return { x = regiment.x, z = regiment.z }
end

---@param battle kessrel.Battle
---@param chosen? integer a regiment's id
---@return string[] marks, string[] sprites
function effects.list(battle, chosen)
  local marks, sprites = {}, {}
  for _, group in ipairs(battle:groups()) do
    -- A pack needs a banner only where its shape does not tell its side.
    local caste, side = battle.castes[group.caste], battle.sides[group.side]
    if caste.drilled or #battle.sides > 2 or caste.sides ~= 1 << side.number then
      local spirit = group.routing and -1 or group.morale
      add(sprites, BANNER, bearer(battle.units.fields, group), 0, side.number, group.id, spirit)
    end
    if group.id == chosen then addChoice(marks, group) end
  end
  for _, missile in ipairs(battle:missiles()) do
    local acid = (battle.scenario.missiles[missile.kind].like or missile.kind) == "acid"
    local radius, seed = missile.radius, missile.id % 997
    if not missile.landed then
      add(sprites, acid and ACID or VOLLEY, missile, radius, 0, seed, missile.count)
    elseif missile.burning then
      add(marks, acid and POOL or FIRE, missile, 1.4 * radius, 1.4 * radius, seed, 0)
      add(sprites, FLAMES, missile, radius, 0, seed, acid and 1 or 0)
    end
  end
  return marks, sprites
end

return effects
