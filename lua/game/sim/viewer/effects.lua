-- What the viewer shows besides the units: missiles, fires, banners, and the marks of the chosen
-- groups and their orders.

local K = require("game.shared")
local Sheet = require("game.sim.viewer.sheet")
local draw = require("game.sim.draw")
local random = require("game.sim.math").random

local sin, cos = math.sin, math.cos

local GOLD, ARROW, ACID, SCORCH, WOOD, WHITE =
  0xffe890, 0xffd070, 0xa8f020, 0x2a1408, 0x4c331f, 0xffffff
local MOST_ARROWS, FLAMES, TRAIL, POLE = 32, 20, 12, 5.8

--- A pennant with a gold border, seen from +X. It flies along +Z from its pole.
local FLAG = { vertices = { { 0, -0.45, 0 }, { 0, 0.45, 0 }, { 0, 0, 1.9 } },
  color = { 1, 0.85, 0.3 } }
local FIELD = { vertices = { { 0.03, -0.33, 0.06 }, { 0.03, 0.33, 0.06 }, { 0.03, 0, 1.45 } },
  color = { 1, 1, 1 } }

---@class kessrel.Effects
---@field marks kessrel.Sheet on the ground
---@field paths kessrel.Sheet
---@field streaks kessrel.Sheet in the air
---@field drops kessrel.Sheet
---@field flags kessrel.Sheet
local Effects = {}
Effects.__index = Effects

---@return kessrel.Effects
function Effects.new()
  return setmetatable({
    marks = Sheet.new("x z radius thickness color alpha"),
    paths = Sheet.new("x z x2 z2 width color alpha"),
    streaks = Sheet.new("x y z x2 y2 z2 width color"),
    drops = Sheet.new("x y z size color alpha"),
    flags = Sheet.new("x y z heading color"),
  }, Effects)
end

--- A point of a missile's circle that stays the same for each of its pieces.
---@param missile kessrel.Missile
local function scattered(missile, piece, share)
  local reach = share * missile.radius * math.sqrt(random(missile.id, piece, 1))
  local angle = 2 * math.pi * random(missile.id, piece, 2)
  return missile.x + reach * sin(angle), missile.z + reach * cos(angle),
    random(missile.id, piece, 3)
end

---@param missile kessrel.Missile
---@param acid boolean
function Effects:addFlight(missile, acid)
  local level = cos(missile.pitch)
  local dx, dy, dz = level * sin(missile.heading), sin(missile.pitch), level * cos(missile.heading)
  for piece = 0, acid and TRAIL or math.min(missile.count, MOST_ARROWS) - 1 do
    local x, z, dice = scattered(missile, piece, acid and 0.025 * piece or 1)
    local ahead = acid and -0.04 * piece * piece or 4 * dice
    local y = missile.y + dy * ahead + (acid and 0.6 or 0.5 + 1.5 * dice)
    x, z = x + dx * ahead, z + dz * ahead
    if acid then
      self.drops:add(x, y, z, 2 / (1 + 0.35 * piece), ACID, 0.8)
    else
      self.streaks:add(x, y, z, x - 1.3 * dx, y - 1.3 * dy, z - 1.3 * dz, 0.06, ARROW)
    end
  end
end

---@param missile kessrel.Missile
---@param acid boolean
---@param time number
function Effects:addFire(missile, acid, time)
  for ring = 0, 2 do
    self.marks:add(missile.x, missile.z, (1 - 0.15 * ring) * missile.radius, 0,
      acid and ACID or SCORCH, acid and 0.3 or 0.2)
  end
  for piece = 1, FLAMES do
    local x, z, dice = scattered(missile, piece, 0.62)
    local age = (1.3 * time + dice) % 1
    self.drops:add(x, missile.y + 0.3 + 1.7 * age, z, 1.4 * (1 - age) * math.min(6 * age, 1),
      acid and ACID or 0xff0014 | math.floor(200 * (1 - age)) << 8, 0.7)
  end
end

--- The slot of the unit in the middle of a group, or of the next that lives.
---@param state kessrel.View
---@param group kessrel.Group
---@return integer?
local function bearer(state, group)
  for place = group.count // 2, group.count * 3 // 2 - 1 do
    local slot = group.first + place % group.count
    if state[slot] ~= K.UNIT_STATE.EMPTY and state[slot] ~= K.UNIT_STATE.DYING then return slot end
  end
end

--- The flag is lowered as morale falls, and is white in a rout.
---@param scene kessrel.Scene
---@param group kessrel.Group
---@param time number
function Effects:addBanner(scene, group, time)
  local battle = scene.battle
  local unit, slot = battle.unit, bearer(battle.unit.state, group)
  if not slot then return end
  local x, y, z = unit.x[slot], unit.y[slot], unit.z[slot]
  self.streaks:add(x, y, z, x, y + POLE, z, 0.08, WOOD)
  self.flags:add(x, y + 3 + (group.routing and 0 or 2.2 * group.morale), z,
    scene.camera.yaw + math.pi / 2 + 0.3 * sin(3 * time + group.id),
    group.routing and WHITE or scene.dress.colors[battle.sides[group.side].number])
end

---@param group kessrel.Group
function Effects:addOrder(group)
  if group.order ~= "move" then return end
  self.paths:add(group.x, group.z, group.goalX, group.goalZ, 0.4, GOLD, 0.6)
  self.marks:add(group.goalX, group.goalZ, 2, 0.6, GOLD, 0.9)
end

--- Lists this frame's effects.
---@param scene kessrel.Scene
---@param groups kessrel.Group[]
---@param chosen kessrel.Group[]
function Effects:list(scene, groups, chosen)
  local battle = scene.battle
  local time = battle.tick / battle.RATE
  for _, sheet in pairs(self) do sheet:clear() end
  for _, group in ipairs(groups) do
    if battle.castes[group.caste].drilled then self:addBanner(scene, group, time) end
  end
  for _, group in ipairs(chosen) do self:addOrder(group) end
  for _, missile in ipairs(battle:missiles()) do
    local acid = (battle.scenario.missiles[missile.kind].like or missile.kind) == "acid"
    if not missile.landed then
      self:addFlight(missile, acid)
    elseif missile.burning then
      self:addFire(missile, acid, time)
    end
  end
end

--- Draws what lies under the units.
---@param camera kessrel.OrbitCamera
function Effects:drawBelow(camera)
  draw.circles(camera, self.marks.rows)
  draw.lines(camera, self.paths.rows)
end

---@param camera kessrel.OrbitCamera
function Effects:drawAbove(camera)
  local flags = self.flags.rows
  draw.meshes(camera, FIELD, flags)
  draw.meshes(camera, FLAG,
    { x = flags.x, y = flags.y, z = flags.z, heading = flags.heading, count = flags.count })
  draw.lines(camera, self.streaks.rows)
  draw.markers(camera, self.drops.rows)
end

return Effects
