-- Many things in the scene in one call: a row of the columns is an instance of one draw.

local check = require("game.sim.gpu.check")
local files = require("game.sim.draw.files")
local gl = require("game.sim.gpu.native")
local ground = require("game.sim.gpu.ground")
local lens = require("game.sim.camera.lens")
local mesh = require("game.sim.crowd.mesh")
local model = require("game.sim.model.shape")
local rows = require("game.sim.draw.rows")
local shared = require("game.sim.draw.gpu")

local WHITE, ON_GROUND = 0xffffff, rows.ON_GROUND
local MOST_PIECES = 24 -- that a circle has each way, or a line, to follow a map's heights

local scene = {}

---@param call string
---@param camera any
---@return kessrel.Lens
function scene.lens(call, camera)
  local metatable = type(camera) == "table" and debug.getmetatable(camera)
  if not (metatable and rawget(metatable, "__name") == "game.sim.camera") then
    check.refuse(call .. ": camera", "a camera from camera.new", camera)
  end
  return lens.of(camera, shared.viewport(call))
end

--- Sets the uniforms of draw.glsl, heights.glsl and draw_world.glsl.
---@param brush kessrel.Brush
---@param seen kessrel.Lens
---@param map kessrel.Map?
function scene.aim(brush, seen, map)
  local uniforms = brush.uniforms
  uniforms.viewProjection, uniforms.focal = seen.matrix, seen.focal
  uniforms.eye, uniforms.right, uniforms.up, uniforms.sun = seen.eye, seen.right, seen.up, seen.sun
  shared.set(brush, "viewport", seen.width, seen.height)
  ground.set(uniforms, map)
end

local function begin(call, brush, shape, camera, given)
  local seen = scene.lens(call, camera)
  scene.aim(brush, seen, seen.ground)
  return rows.read(call, shape, given)
end

local function instanced(vertex, fragment, layout, pass, count)
  return shared.brush(vertex, fragment,
    { { false, layout, instanced = true }, pass = pass, count = count })
end

local circle = instanced("draw_circle.vert", "draw_round.frag", "f32x4 f32x2", "glaze", 6)
local CIRCLES = rows.shape({ "x", "z", "radius", "thickness", "color", "alpha" },
  { radius = 1, thickness = 0, color = WHITE, alpha = 1 })

local function cutCircles(brush, radius)
  local cells = brush.uniforms.cells
  local across = math.min(radius / cells[3], cells[1] + cells[2] - 2, MOST_PIECES)
  local pieces = math.ceil(math.max(across, 1))
  brush.uniforms.pieces, brush.draw.count = pieces, 6 * pieces * pieces
end

--- Discs or rings that lie on the ground.
---@param camera kessrel.OrbitCamera
---@param given kessrel.DrawRows
function scene.circles(camera, given)
  local c, first, count = begin("draw.circles", circle, CIRCLES, camera, given)
  shared.paintRows(circle, cutCircles, first, count, c.mask, c.radius, c.x, c.z, c.thickness,
    c.color, c.alpha)
end

local line = instanced("draw_line.vert", "plain.frag", "f32x4 f32x3 f32x3", "glaze", 6)
local LINES = rows.shape({ "x", "y", "z", "x2", "y2", "z2", "lift", "width", "color", "alpha" },
  { y = ON_GROUND, y2 = ON_GROUND, lift = 0, width = 0.1, color = WHITE, alpha = 1 })

--- Lines between two points. One with neither height follows the ground.
---@param camera kessrel.OrbitCamera
---@param given kessrel.DrawRows
function scene.lines(camera, given)
  local c, first, count = begin("draw.lines", line, LINES, camera, given)
  local pieces = camera.ground and c.y == ON_GROUND and c.y2 == ON_GROUND and MOST_PIECES or 1
  line.uniforms.pieces, line.draw.count = pieces, 6 * pieces
  shared.paintRows(line, nil, first, count, c.mask, c.x, c.y, c.z, c.lift, c.x2, c.y2, c.z2,
    c.width, c.color, c.alpha)
end

local dot = instanced("draw_marker.vert", "draw_round.frag", "f32x4 f32x3", "glaze", 6)
local sprite = instanced("draw_marker.vert", "draw_image.frag", "f32x4 f32x3", "glaze", 6)
local MARKERS = rows.shape({ "x", "y", "z", "lift", "size", "color", "alpha" },
  { y = ON_GROUND, lift = 0, size = 0.5, color = WHITE, alpha = 1 })

--- Dots, or copies of an image, that face the eye.
---@param camera kessrel.OrbitCamera
---@param given kessrel.DrawRows
---@param image? kessrel.Image
function scene.markers(camera, given, image)
  local picture = image ~= nil and files.picture("draw.markers: image", image)
  local brush = picture and sprite or dot
  local c, first, count = begin("draw.markers", brush, MARKERS, camera, given)
  brush.uniforms.aspect = picture and picture.width / picture.height or 1
  brush.uniforms.image = picture and shared.texture(picture) or nil
  shared.paintRows(brush, nil, first, count, c.mask, c.x, c.y, c.z, c.lift, c.size, c.color,
    c.alpha)
end

local bar = instanced("draw_bar.vert", "plain.frag", "f32x4 f32x3 f32x2", "overlay", 12)
local BARS = rows.shape({ "x", "y", "z", "lift", "value", "max", "width", "color", "alpha" },
  { y = ON_GROUND, lift = 2.2, max = 1, width = 1, color = 0x58d858, alpha = 1 })

--- Bars that are filled to `value` out of `max`. Nothing hides them.
---@param camera kessrel.OrbitCamera
---@param given kessrel.DrawRows
function scene.bars(camera, given)
  local c, first, count = begin("draw.bars", bar, BARS, camera, given)
  shared.paintRows(bar, nil, first, count, c.mask, c.x, c.y, c.z, c.lift, c.value, c.max, c.width,
    c.color, c.alpha)
end

local solid = shared.brush("draw_mesh.vert", "draw_mesh.frag",
  { { false, model.REST_LAYOUT }, { false, "f32x4 f32x4", instanced = true }, pass = "solid" })
local MESHES = rows.shape({ "x", "y", "z", "lift", "heading", "pitch", "scale", "color" },
  { y = ON_GROUND, lift = 0, heading = 0, pitch = 0, scale = 1, color = 0 })

--- A mesh as shaders/draw_mesh.vert takes it.
---@class kessrel.StillMesh
---@field vertices string
---@field indices string
---@field picture? kessrel.Picture
---@field buffers? kessrel.GpuBuffer[] of the two

---@type table<table, kessrel.StillMesh>
local stills = setmetatable({}, { __mode = "k" })

---@return kessrel.StillMesh
local function stillOf(given)
  local imported = model.of(given)
  if imported then
    local rest = model.rest(imported)
    local still = { vertices = rest.vertices, indices = rest.indices }
    if rest.image then
      local pixels, width, height = assert(gl.decodeImage(rest.image))
      still.picture = { pixels = pixels, width = width, height = height, sampling = "repeat" }
    end
    return still
  end
  local packed, vertices = mesh.pack("draw.meshes: mesh", given), {}
  for at = 1, #packed.vertices, mesh.STRIDE do
    local place, _, look = string.unpack("c12c24c8", packed.vertices, at)
    vertices[#vertices + 1] = string.pack("<c12ffc8", place, 0, 0, look)
  end
  return { vertices = table.concat(vertices), indices = packed.indices }
end

local function filled(bytes, stride)
  local made = gl.newBuffer(#bytes, stride)
  made:upload(bytes)
  return made
end

--- Copies of a mesh or a model. A mesh is read once, at its first draw.
---@param camera kessrel.OrbitCamera
---@param shape kessrel.Mesh|kessrel.Model
---@param given kessrel.DrawRows
function scene.meshes(camera, shape, given)
  local still = stills[shape] or stillOf(shape)
  stills[shape] = still
  local c, first, count = begin("draw.meshes", solid, MESHES, camera, given)
  if not (still.buffers and still.buffers[1]:valid()) then
    still.buffers = { filled(still.vertices, model.REST_STRIDE), filled(still.indices, 4) }
  end
  local draw = solid.draw
  draw[1][1], draw.indices, draw.count = still.buffers[1], still.buffers[2], #still.indices // 4
  solid.uniforms.image = shared.texture(still.picture)
  shared.paintRows(solid, nil, first, count, c.mask, c.x, c.y, c.z, c.lift, c.heading, c.pitch,
    c.scale, c.color)
end

return scene
