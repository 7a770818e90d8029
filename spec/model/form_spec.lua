local checksum = require("game.sim.data").checksum
local helpers = require("spec.support.helpers")
local model = require("game.sim.model")
local models = require("spec.support.models")

local SAVED = helpers.readFile(models.GHOUL)

describe("a saved model", function()
  setup(models.setup)
  teardown(models.teardown)

  local function refused(text, why)
    local path = models.write("bad.kmodel", text)
    assert.matches(why, helpers.raises("model.load: " .. path .. " ", model.load, path), 1, true)
  end

  -- The ghoul with other bytes from `at`, behind a checksum that is right.
  local function forged(at, bytes)
    local rest = SAVED:sub(25, at - 1) .. bytes .. SAVED:sub(at + #bytes)
    return SAVED:sub(1, 12) .. ("<I4i8"):pack(24 + #rest, checksum(rest)) .. rest
  end

  it("is written back byte for byte, under any name", function()
    local path = models.write("ghoul.glb", "")
    assert.is_true(model.load(models.GHOUL):save(path))
    assert.is_true(SAVED == helpers.readFile(path))
    assert.equal("walk", model.load(path).clips[2].name)
  end)

  it("of version 1 opens, with its clips", function()
    local names = {}
    for index, clip in ipairs(model.load("spec/fixtures/model1.kmodel").clips) do
      names[index] = clip.name
    end
    assert.same({ "idle", "walk", "attack", "fall" }, names)
  end)

  it("keeps its height and its turn #gl", function()
    local path = models.write("turned", "")
    local ghoul = model.load(models.GHOUL, { height = 6, turn = 1 })
    ghoul:save(path)
    models.crowd(ghoul)
    local before, loaded = models.picture(), model.load(path)
    models.crowd(loaded)
    assert.is_true(before == models.picture())
    assert.near(6, loaded.height, 1e-9)
    models.crowd(model.load(path, { turn = 0 }))
    assert.is_false(before == models.picture())
  end)

  it("loads with no model.so, which an import then asks for", function()
    local status, output, errors = helpers.runLua(([[
      local model = require("game.sim.model")
      package.cpath = ""
      print(#model.load(%q).clips, pcall(model.load, %q))
    ]]):format(models.GHOUL, models.write("a.obj", "v 0 0 0")))
    assert.equal(0, status, errors)
    assert.matches("^4\tfalse\t.*a.obj needs Assimp.*install libassimp%-dev", output)
  end)

  it("is refused if it is cut, changed or newer", function()
    for _, size in ipairs({ 3, 8, 63, 64, #SAVED - 1 }) do
      refused(SAVED:sub(1, size), "cut short")
    end
    refused(SAVED .. "\n", "checksum")
    refused(SAVED:sub(1, 999) .. "?" .. SAVED:sub(1001), "checksum")
    refused(SAVED:sub(1, 8) .. "\2" .. SAVED:sub(10), "is of version 2")
    refused("", "is empty")
    refused("something else", "does not end in .gltf")
  end)

  it("is refused if a count or an index is wrong, whatever its checksum", function()
    refused(forged(25, ("<d"):pack(0 / 0)), "scale")
    refused(forged(65, ("<I4"):pack(257)), "too many bones")
    refused(forged(77, ("<I4"):pack(1 << 31)), "runs past its end")
    refused(forged(85, ("<I4"):pack(4)), "a level has no triangles")
    refused(forged(105, ("<f"):pack(math.huge)), "bounds")
    refused(forged(165 + 268, ("<I4"):pack(8000)), "a clip is outside")
    refused(forged(#SAVED - 3, ("<I4"):pack(1000)), "a vertex that it lacks")
    refused(forged(#SAVED + 1, "more"), "past its last part")
  end)

  it("that is missing, a folder or too large is refused by name", function()
    helpers.raises("gone.glb cannot be read: No such file", model.load, "gone.glb")
    helpers.raises("no/gone.glb cannot be read: No such file", model.load, "no/gone.glb")
    helpers.raises("spec is not a regular file", model.load, "spec")
    local path = models.write("huge.glb", "")
    local file = assert(io.open(path, "wb"))
    file:seek("set", 256 << 20)
    file:write("!"):close()
    helpers.raises("huge.glb has 257 MB, and the limit is 256", model.load, path)
  end)

  it("that cannot be written gives nil and a message", function()
    local done, message = model.load(models.GHOUL):save("no/such/folder")
    assert.is_nil(done)
    assert.matches("no/such/folder", message, 1, true)
  end)

  it("of the examples is what its script makes #assimp", function()
    for name, style in pairs(require("tools.models.characters")) do
      local made = model.load(models.write("a.glb", require("tools.models.figure")(style)))
      local kept = model.load(("examples/models/%s.kmodel"):format(name))
      assert.same({ made.clips, made.triangles[1] }, { kept.clips, kept.triangles[1] })
      assert.near(made.height, kept.height, 1e-5)
    end
  end)
end)
