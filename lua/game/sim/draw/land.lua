-- What a scene stands on: an endless plain under a sky, and a nav map with its walls.

local buffer = require("game.sim.buffer")
local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local ground = require("game.sim.gpu.ground")
local scene = require("game.sim.draw.scene")
local shared = require("game.sim.draw.gpu")
local view = require("game.sim.view")

local GRASS, STONE, WALL_HEIGHT = 0x6c7d3c, 0xa8a39a, 3
local MOST_QUADS, FOCUS_STEP = 260, 8 -- along a side; in cells, so that far hills seldom shift
local ENDLESS = 1e18
local NONE = {}

---@class kessrel.LandStyle
---@field color? integer 0xRRGGBB, of the grass
---@field wallColor? integer
---@field wallHeight? number metres

local land = {}

local plain = shared.brush("ground.vert", "ground.frag", { pass = "backdrop", count = 3 })
local hills = shared.brush("terrain.vert", "terrain.frag", { pass = "solid" })
local blocks = shared.brush("wall.vert", "plain.frag",
  { { false, "f32x1", instanced = true }, pass = "solid", count = 30 })

local function colorOf(path, value, default)
  return value == nil and default or check.integer(path, value, 0, 0xffffff)
end

--- Sets the uniforms of grass.glsl.
local function sow(brush, camera, color)
  shared.set(brush, "tint", (color >> 16) / (GRASS >> 16), (color >> 8 & 255) / (GRASS >> 8 & 255),
    (color & 255) / (GRASS & 255))
  shared.set(brush, "halfField", (camera.width or ENDLESS) / 2, (camera.depth or ENDLESS) / 2)
end

local GROUND_KEYS = { color = true }

--- Covers the picture with a level plain and the sky, so it comes first.
---@param camera kessrel.OrbitCamera
---@param style? kessrel.LandStyle
function land.ground(camera, style)
  if style == nil then style = NONE end
  check.keys("draw.ground: style", style, GROUND_KEYS)
  local color = colorOf("draw.ground: color", style.color, GRASS)
  local seen, uniforms = scene.lens("draw.ground", camera), plain.uniforms
  sow(plain, camera, color)
  uniforms.eye, uniforms.forward = seen.eye, seen.forward
  uniforms.right, uniforms.up, uniforms.pixelAngle = seen.right, seen.up, 1 / seen.focal
  shared.set(plain, "reach", seen.width / 2 / seen.focal, seen.height / 2 / seen.focal)
  shared.paint(plain)
end

local function rowOfQuads()
  local parts = {}
  for at = 0, 2 * MOST_QUADS - 2, 2 do
    parts[#parts + 1] = string.pack("<I4I4I4I4I4I4", at, at + 1, at + 2, at + 2, at + 1, at + 3)
  end
  local made = gl.newBuffer(24 * MOST_QUADS, 4)
  made:upload(table.concat(parts))
  return made
end

--- The cells of cost 0, on the GPU.
---@param map kessrel.Map
---@param digest integer of its costs
local function listWalls(map, digest)
  local bytes = buffer.create(#map.cost)
  view.copy(view.of(bytes, "u8", 0, 1, #map.cost), map.cost)
  local costs, count = buffer.tostring(bytes), 0
  for from, to in costs:gmatch("()\0+()") do count = count + to - from end
  local cells, listed = view.new("f32", math.max(count, 1)), 0
  for from, to in costs:gmatch("()\0+()") do
    for cell = from - 1, to - 2 do cells[listed], listed = cell, listed + 1 end
  end
  local made = gl.newBuffer(4 * #cells, 4)
  made:upload(cells)
  return { buffer = made, count = count, digest = digest }
end

local wallsOf = setmetatable({}, { __mode = "k" })
local TERRAIN_KEYS = { color = true, wallColor = true, wallHeight = true }

local function focus(at, cells, cellSize)
  return math.max(0, math.min(cells, at / cellSize + cells / 2)) // FOCUS_STEP * FOCUS_STEP
end

--- A map's hills, with slow ground as mud and a block on each wall.
---@param camera kessrel.OrbitCamera
---@param map kessrel.Map
---@param style? kessrel.LandStyle
function land.terrain(camera, map, style)
  ground.check("draw.terrain: map", map)
  if style == nil then style = NONE end
  check.keys("draw.terrain: style", style, TERRAIN_KEYS)
  local color = colorOf("draw.terrain: color", style.color, GRASS)
  local stone = colorOf("draw.terrain: wallColor", style.wallColor, STONE)
  local height = style.wallHeight == nil and WALL_HEIGHT
    or check.number("draw.terrain: wallHeight", style.wallHeight, 0, 1e4)
  local seen, draw = scene.lens("draw.terrain", camera), hills.draw
  local costs, digest = ground.texture(map, "cost")

  local across, along = math.min(map.width + 3, MOST_QUADS), math.min(map.depth + 3, MOST_QUADS)
  scene.aim(hills, seen, map)
  sow(hills, camera, color)
  shared.set(hills, "quads", across, along)
  shared.set(hills, "focus", focus(camera.x, map.width, map.cellSize),
    focus(camera.z, map.depth, map.cellSize))
  if not (draw.indices and draw.indices:valid()) then draw.indices = rowOfQuads() end
  hills.uniforms.costs, draw.count, draw.instances = costs, 6 * across, along
  shared.paint(hills)

  local walls = wallsOf[map]
  if not (walls and walls.digest == digest and walls.buffer:valid()) then
    if walls then walls.buffer:close() end
    walls = listWalls(map, digest)
    wallsOf[map] = walls
  end
  if walls.count == 0 or height == 0 then return end
  scene.aim(blocks, seen, map)
  shared.set(blocks, "wall", height, stone)
  blocks.stream[1], blocks.draw.instances = walls.buffer, walls.count
  shared.paint(blocks)
end

return land
