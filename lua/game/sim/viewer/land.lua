-- A battle's terrain in the viewer: its hills and walls, and its gates while they are shut.

local Sheet = require("game.sim.viewer.sheet")
local draw = require("game.sim.draw")
local nav = require("game.sim.nav")
local view = require("game.sim.view")

local WALLS = { wallHeight = 4 }
local GATE_HEIGHT, TIMBER, BATTERED = 3.4, { 0.62, 0.38, 0.18 }, 0xe8a040
local PLANKS = { 0xffffff, 0xd0d0d0, 0xe8e8e8 }

---@class kessrel.Land
---@field battle kessrel.Battle
---@field map kessrel.Map the battle's, but with open ground for a gate to stand on
---@field block kessrel.Mesh
---@field blocks kessrel.Sheet
---@field bars kessrel.Sheet
local Land = {}
Land.__index = Land

--- The top and the four sides of one cell of a gate. It goes into the ground, for a slope's sake.
---@param half number
---@return kessrel.Mesh
local function block(half)
  local vertices, top = {}, GATE_HEIGHT
  local x, z = half, half
  for _ = 1, 4 do
    local a, b, c, d = { x, -half, z }, { z, -half, -x }, { z, top, -x }, { x, top, z }
    table.move({ a, b, c, a, c, d, d, c, { 0, top, 0 } }, 1, 9, #vertices + 1, vertices)
    x, z = z, -x
  end
  return { vertices = vertices, color = TIMBER }
end

---@param battle kessrel.Battle
---@return kessrel.Land? land nil for a battle with no terrain
function Land.new(battle)
  local map = battle.map
  return map and setmetatable({
    battle = battle, block = block(map.cellSize / 2),
    map = nav.map({ width = map.width, depth = map.depth, cellSize = map.cellSize }),
    blocks = Sheet.new("x z color"), bars = Sheet.new("x z lift width value max color"),
  }, Land)
end

--- Takes in the battle's ground as it is now.
function Land:list()
  local map, source = self.map, assert(self.battle.map)
  view.copy(map.cost, source.cost)
  view.copy(map.height, source.height)
  self.blocks:clear()
  self.bars:clear()
  for _, gate in ipairs(self.battle:gates()) do
    local cells, sumX, sumZ = gate.state == "shut" and gate.cells or {}, 0, 0
    for _, cell in ipairs(cells) do
      local x, z = map:centre(cell)
      map.cost[cell], sumX, sumZ = 1, sumX + x, sumZ + z
      self.blocks:add(x, z, PLANKS[(cell % map.width + cell // map.width) % #PLANKS + 1])
    end
    if cells[1] and gate.health ~= gate.fullHealth then
      self.bars:add(sumX / #cells, sumZ / #cells, GATE_HEIGHT + 2, 6, gate.health, gate.fullHealth,
        BATTERED)
    end
  end
end

---@param camera kessrel.OrbitCamera
function Land:drawBelow(camera)
  draw.terrain(camera, self.map, WALLS)
  draw.meshes(camera, self.block, self.blocks.rows)
end

--- A bar over each gate that has been battered.
---@param camera kessrel.OrbitCamera
function Land:drawAbove(camera) draw.bars(camera, self.bars.rows) end

return Land
