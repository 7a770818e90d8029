-- The GPU. No loop in the shader, so that no damage to it can make it endless.
local K = require("game.shared")
local view = require("game.sim.view")
local wild = require("spec.fuzz.wild")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local size, aType, text, listOf = pick.size, pick.aType, pick.text, pick.listOf

recipes.makes({ ["gpu.buffer"] = "gpu.buffer", ["gpu.program"] = "gpu.compile",
  ["gpu.canvas"] = "gpu.canvas", crowd = "crowd.new" })
recipes.caps({ ["gpu.buffer"] = 1 << 16, ["gpu.canvas"] = 40, ["gpu.program:run"] = 40 })

local SHADER = [[
layout(local_size_x = 4) in;
layout(std430) buffer Data { float data[]; };
uniform vec2 shift; uniform int pick; uniform bool on;
void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (on && i < data.length()) data[i] += shift[pick & 1];
}]]

local function memory() return oneOf(a("buffer"), a("view"), view.new(aType(), 1)) end
local function triple() return { random(), random(), random() } end
local function mesh()
  local vertices = listOf(3, triple)
  vertices[1].gait, vertices[2].strike, vertices[3].color = triple(), triple(), maybe(triple())
  return { vertices = vertices, indices = maybe({ 1, 2, 3, 3, 2, 1 }), color = maybe(triple()) }
end

R["gpu.buffer"] = function()
  return oneOf(nil, nil, "fuzz", K.UNIT_BUFFER), size() * 8 + 8, maybe(4)
end
R["gpu.buffer:upload"] = function() return oneOf(memory(), text()), maybe(below(9)) end
R["gpu.buffer:download"] = function() return maybe(memory()), maybe(below(9)) end
R["gpu.buffer:bind"] = function() return maybe(below(8)) end
R["gpu.buffer:__index"] = function() return oneOf("id", "size", "stride") end
R["gpu.compile"] = function() return SHADER, maybe("fuzz") end
R["gpu.load"] = function()
  require("spec.support.helpers").writeFile(recipes.scratch, SHADER)
  return recipes.scratch
end
R["gpu.program:run"] = function()
  local data = a("gpu.buffer")
  return oneOf(below(99), { 4, 2, 1 }),
    { Data = oneOf(data, { data, 0, 4 }), shift = { 1, 2 }, pick = below(9), on = true }
end
R["gpu.canvas"] = function() return random(24), random(24), maybe(true) end
R["gpu.canvas:render"] = function()
  return function() wild.intrude(true) end, maybe(triple())
end
R["gpu.canvas:save"] = function() return recipes.scratch end
R["crowd.new"] = function() return a("units") end
R["crowd.shape"] = function() return random(9) end
R["crowd:setMesh"] = function() return oneOf(1, 2, 7), mesh(), maybe(mesh()), maybe(mesh()) end
R["crowd:draw"] = function()
  local function column(type) return maybe(oneOf(a("view"), view.new(type, 1 << 14, 2))) end
  local camera = oneOf({ matrix = listOf(16, function() return random() end) },
    { eye = { 9, 9, 9 }, target = maybe(triple()), up = maybe(triple()), fov = maybe(1),
      near = maybe(0.1), far = maybe(99) })
  return camera, maybe({ light = maybe({ 1, 2, 1 }), shadows = maybe(false), detail = maybe(2),
    tint = column("u32"), scale = column("f32") })
end
