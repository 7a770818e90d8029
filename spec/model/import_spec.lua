local helpers = require("spec.support.helpers")
local model = require("game.sim.model")
local models = require("spec.support.models")
local pictures = require("spec.support.pictures")

local square, hue, write = models.square, models.hue, models.write
local RED, GREEN, BLUE = 0xffff0000, 0xff00ff00, 0xff0000ff
local QUAD = "v -1 0 -1\nv -1 0 1\nv 1 0 1\nv 1 0 -1\nvt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\n"

local function seen(loaded, unit)
  models.crowd(loaded)
  return models.picture(unit)
end

-- A square that stands up along +Z of the file, 300 of its units tall.
local function fbx(centimetres, upAxis)
  return ([[
; FBX 7.4.0 project file
FBXHeaderExtension: { FBXVersion: 7400
}
GlobalSettings: { Properties70: {
  P: "UpAxis", "int", "Integer", "",%d
  P: "FrontAxis", "int", "Integer", "",%d
  P: "FrontAxisSign", "int", "Integer", "",%d
  P: "UnitScaleFactor", "double", "Number", "",%d
} }
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *12 { a: 0,0,0, 100,0,0, 100,50,300, 0,50,300 }
    PolygonVertexIndex: *4 { a: 0,1,2,-4 }
  }
  Model: 2, "Model::wall", "Mesh" { Version: 232 }
}
Connections: {
  C: "OO",2,0
  C: "OO",1,2
}
]]):format(upAxis, 3 - upAxis, upAxis == 2 and -1 or 1, centimetres)
end

describe("an imported model #assimp", function()
  setup(models.setup)
  teardown(models.teardown)

  it("from an FBX is in metres, with +Y up", function()
    assert.near(0.5, model.load(write("cm.fbx", fbx(1, 1))).height, 1e-5)
    assert.near(50, model.load(write("m.FBX", fbx(100, 1))).height, 1e-3)
    assert.near(3, model.load(write("z.fbx", fbx(1, 2))).height, 1e-5)
  end)

  it("has fewer triangles at each level, and its clips in order", function()
    local glb = require("tools.models.figure")(require("tools.models.characters").ogre, 24)
    local ogre = model.load(write("ogre.glb", glb))
    local near, middle, far = table.unpack(ogre.triangles)
    assert.is_true(near > 1000 and middle <= 400 and middle > 100 and far <= 64 and far >= 12)
    assert.same({ "idle", "fall" }, { ogre.clips[1].name, ogre.clips[4].name })
    assert.near(3.2, ogre.clips[1].seconds, 1e-5)
  end)

  it("keeps a figure's limbs at its far level #gl", function()
    local glb = require("tools.models.figure")(require("tools.models.characters").ogre)
    local ogre = model.load(write("ogre.glb", glb))
    local camera = { eye = { 0, 1.4, 6 }, target = { 0, 1.4, 0 } }
    local near = pictures.measure(seen(ogre, { camera = camera }))
    local far = pictures.measure(seen(ogre, { camera = camera, detail = 0.001 }))
    assert.near(near.count, far.count, near.count / 4)
    for _, key in ipairs({ "left", "right", "top", "bottom" }) do
      assert.near(near[key], far[key], 8)
    end
  end)

  it("reads a byte-order mark and CRLF like a clean file", function()
    local text = QUAD .. "f 1 2 3 4\n"
    local function saved(name, source)
      local path = write(name, source)
      model.load(path):save(path .. ".kmodel")
      return helpers.readFile(path .. ".kmodel")
    end
    assert.is_true(saved("a.obj", text) == saved("b.obj", "\u{feff}" .. text:gsub("\n", "\r\n")))
  end)

  it("is scaled to a height, stood on the origin and turned #gl", function()
    local path = write("wedge.obj", "v 9 5 9\nv 9 5 11\nv 11 5 10\nv 15 9 10\nf 1 2 3\nf 2 4 1\n")
    local wedge = model.load(path, { height = 2 })
    local m = pictures.measure(seen(wedge))
    assert.same({ 2, 48 - 4, 48 - 4, 48 + 3 }, { wedge.height, m.left, m.top, m.bottom })
    assert.is_true(m.right > 48 + 14)
    assert.is_true(pictures.measure(seen(model.load(path, { height = 2, turn = math.pi / 2 }))).top
      < 48 - 14)
  end)

  it("multiplies its materials' colours by its vertices', which glTF has as linear #gl", function()
    local file, yellow = models.new(), { 1, 1, 0 }
    local material = file:material({ color = { 0, 0.2140, 1, 1 } })
    file:node({ mesh = file:mesh(square(0, 0,
      { material = material, colors = { yellow, yellow, yellow, yellow } })) })
    local linear = pictures.measure(seen(models.load(file)))
    write("half.mtl", "newmtl a\nKd 0 0.5 0\n")
    local plain = pictures.measure(seen(model.load(
      write("half.obj", "mtllib half.mtl\nusemtl a\n" .. QUAD .. "f 1 2 3 4\n"))))
    assert.same({ 256, 0, 0 }, { linear.count, linear.red, linear.blue })
    assert.near(plain.green, linear.green, 1.5)
  end)

  it("has its texture the right way up, embedded or beside it #gl", function()
    write("my flag.tga", models.image(RED, BLUE))
    for _, source in ipairs({ { bytes = models.image(RED, BLUE) }, { uri = "my%20flag.tga" } }) do
      local file = models.new()
      file:node({ mesh = file:mesh(square(0, 0, { material = file:material(source) })) })
      write("b.bin", file.bytes)
      local pixels = seen(model.load(write("b.gltf", "\u{feff}" .. file:text("b.bin"))))
      assert.same({ "r", "b" }, { hue(pixels, 0, -0.5), hue(pixels, 0, 0.5) })
    end
  end)

  it("finds a texture that is named by a path on its author's disk #gl", function()
    write("textures/skin.png", models.png({ 0, 1, 0 }))
    write("far.mtl", "newmtl a\nKd 0 0 0\nmap_Kd C:\\Users\\An Artist\\art\\skin.png\n")
    local path = write("far.obj", "mtllib far.mtl\nusemtl a\n" .. QUAD .. "f 1/1 2/2 3/3 4/4\n")
    for _, detail in ipairs({ 1000, 0.001 }) do
      assert.equal("g", hue(seen(model.load(path), { detail = detail }), 0, 0))
    end
  end)

  it("keeps several textures apart, with their repeats and holes #gl", function()
    local file = models.new()
    local function add(x, material, last)
      file:node({ mesh = file:mesh(square(x, 0, { material = file:material(material),
        uvs = { { 0, 0 }, { 0, last }, { 1, last }, { 1, 0 } } })) })
    end
    add(-4, { bytes = models.image(RED, BLUE) }, 2)
    add(-2, { bytes = models.image(RED, GREEN), wrap = 33071 }, 2) -- clamped
    add(0, { bytes = models.image(GREEN, 0x00ff0000), alphaMode = "MASK" }, 1)
    add(2, { bytes = models.image(BLUE, 0x00ff0000) }, 1)
    add(4, { color = { 1, 0, 1, 1 } }, 1)
    local pixels, columns = seen(models.load(file)), {}
    for x = -4, 4, 2 do
      local column = {}
      for z = -0.75, 0.75, 0.5 do column[#column + 1] = hue(pixels, x, z) end
      columns[#columns + 1] = table.concat(column, " ")
    end
    assert.same({ "r b r b", "r g g g", "g g none none", "b b r r", "rb rb rb rb" }, columns)
  end)

  it("shows the back of a two-sided sheet, and the front of a mirrored part #gl", function()
    local file = models.new()
    local function add(x, twoSided, indices, scale)
      local material = file:material({ color = { 1, 0, 0, 1 }, doubleSided = twoSided })
      file:node({ mesh = file:mesh(square(0, 0, { material = material, indices = indices })),
        translation = { x, 0, 0 }, scale = scale })
    end
    add(-3, true, { 2, 1, 0, 3, 2, 0 })
    add(0, false, { 2, 1, 0, 3, 2, 0 })
    add(3, false, nil, { -1, 1, 1 })
    local pixels = seen(models.load(file))
    assert.same({ "r", "none", "r" }, { hue(pixels, -3, 0), hue(pixels, 0, 0), hue(pixels, 3, 0) })
  end)
end)

describe("a bad model file #assimp", function()
  setup(models.setup)
  teardown(models.teardown)

  local function refused(name, text, why)
    local path = write(name, text)
    assert.matches(why, helpers.raises("model.load: " .. path .. " ", model.load, path), 1, true)
  end

  local function textured(source)
    local file = models.new()
    file:node({ mesh = file:mesh(square(0, 0, { material = file:material(source) })) })
    return file
  end

  it("is refused with the name of what it lacks", function()
    refused("a.glb", textured({ uri = "art/gone.png" }):glb(), "texture gone.png, which is missing")
    refused("a.gltf", textured({}):text("gone.bin"), "gone.bin, which is missing")
    refused("a.obj", "mtllib gone.mtl\n" .. QUAD .. "f 1 2 3\n", "gone.mtl, which is missing")
    write("cut.tga", "no picture")
    refused("a.glb", textured({ uri = "cut.tga" }):glb(), "cut.tga, that is not a PNG")
    refused("a.obj", QUAD, "has no triangles")
    refused("a.obj", "\xff\xfev\0 \0", "UTF-16")
  end)

  it("is refused wherever it is cut", function()
    local file = textured({})
    for name, text in pairs({ ["a.glb"] = file:glb(), ["a.gltf"] = file:text("a.bin"),
      ["a.fbx"] = fbx(1, 1) }) do
      write("a.bin", file.bytes)
      model.load(write(name, text))
      for part = 1, 7 do refused(name, text:sub(1, #text * part // 8), "cut short") end
    end
    write("a.bin", file.bytes:sub(1, 50))
    refused("a.gltf", file:text("a.bin"), "cut short")
  end)

  it("that overflows Assimp's stack leaves the process running", function()
    local text = textured({}):text("a.bin")
    refused("a.gltf", '{"extras":' .. ("["):rep(1e6) .. ("]"):rep(1e6) .. "," .. text:sub(2),
      "crashed the importer")
  end)

  it("that is past a limit, or has no finite place, is refused", function()
    local file = models.new()
    local mesh, tracks = file:mesh(square(0, 0)), {}
    for k = 1, 257 do
      local node = file:node({ name = "n" .. k, mesh = mesh })
      tracks[k] = { node, "scale", { { 1, 1, 1 }, { 2, 2, 2 } } }
    end
    file:clip("grow", 1, tracks)
    refused("a.glb", file:glb(), "more than 256 bones")
    file.json.animations = nil
    file:clip("long", 5000, { tracks[1] })
    refused("a.glb", file:glb(), "has 5000 seconds of clips, and the limit is 1637")
    refused("a.obj", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "no finite place")
    refused("a.obj", "v 0 0 1e5\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "is 100000 m across")
    helpers.raises("is flat", model.load, write("a.obj", QUAD .. "f 1 2 3\n"), { height = 1 })
  end)
end)
