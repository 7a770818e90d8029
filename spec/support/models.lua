-- Small model files for the specs, and pictures of them.
local Gltf = require("tools.models.gltf")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local model = require("game.sim.model")
local pictures = require("spec.support.pictures")

local models = { new = Gltf.new, GHOUL = "examples/models/ghoul.kmodel" }

local folder, units, army

function models.setup()
  folder = os.tmpname()
  os.remove(folder)
  assert(os.execute("mkdir -p " .. helpers.quote(folder .. "/textures")))
end

function models.teardown()
  os.execute("rm -r " .. helpers.quote(folder))
  if army then army:close() end
  army = nil
end

-- Writes a file in the spec's folder, and gives its path.
function models.write(name, text)
  local path = folder .. "/" .. name
  helpers.writeFile(path, text)
  return path
end

function models.load(file) return model.load(models.write("a.glb", file:glb())) end

-- A square 2 m across about x, z that faces up, with v along +Z. `more` adds to the mesh.
function models.square(x, z, more)
  local mesh = more or {}
  mesh.positions = { { x - 1, 0, z - 1 }, { x - 1, 0, z + 1 }, { x + 1, 0, z + 1 },
    { x + 1, 0, z - 1 } }
  local grey = { 0.5, 0.5, 0.5 }
  mesh.colors = mesh.colors or not mesh.material and { grey, grey, grey, grey } or nil
  mesh.indices = mesh.indices or { 0, 1, 2, 0, 2, 3 }
  mesh.uvs = mesh.uvs or { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 1, 0 } }
  return mesh
end

-- A TGA of 16 by 16 pixels, whose upper and lower halves have these 0xAARRGGBB.
function models.image(upper, lower)
  return string.pack("<BBBxxxxxxxxxI2I2BB", 0, 0, 2, 16, 16, 32, 0x28)
    .. ("<I4"):pack(upper):rep(128) .. ("<I4"):pack(lower or upper):rep(128)
end

-- The crowd that `picture` draws. Its one caste is of kind 1.
function models.crowd(loaded, clips)
  units = units or U.new({ castes = { { kind = 1, blocks = 1, size = 1 } } })
  army = army or crowd.new(units)
  army:setMesh(1, loaded)
  army:setClips(1, clips or {})
  return army
end

-- Pixels of the last model given to `crowd`, from above, at 8 to a metre.
function models.picture(unit)
  unit = unit or {}
  units.write(0, 0, 0, 0, 0, 1, unit.state or 1, unit.time or 0, unit.seed or 0)
  units.upload()
  return pictures.draw(army, unit.camera or pictures.fromAbove(6),
    { shadows = unit.shadows or false, detail = unit.detail or 1000 })
end

-- Where the model's middle is, in metres.
function models.place(unit)
  local m = pictures.measure(models.picture(unit))
  return (m.x - 48) / 8, (m.y - 48) / 8
end

-- The strong channels of the pixel at x, z, such as "r" or "gb"; or "none" for the background.
function models.hue(pixels, x, z)
  local at = 4 * (math.floor(48 + 8 * z) * pictures.SIDE + math.floor(48 + 8 * x))
  local r, g, b = pixels:byte(at + 1, at + 3)
  if r + g + b == 3 * 255 then return "none" end
  return (r > 100 and "r" or "") .. (g > 100 and "g" or "") .. (b > 100 and "b" or "")
end

function models.png(color)
  local canvas <close> = gpu.canvas(4, 4)
  canvas:render(function() end, color)
  canvas:save(folder .. "/made.png")
  return helpers.readFile(folder .. "/made.png")
end

return models
