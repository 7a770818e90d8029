local K = require("game.shared")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local view = require("game.sim.view")

local SMALL = { { kind = 9, blocks = 2, size = 3 } }

local function bytes(b) return buffer.tostring(b) end

describe("the unit table's GPU buffer #gl", function()
  before_each(U.reset)
  teardown(U.reset)

  it("is made once, under the table's name and at its size", function()
    local handle = U.ensure()
    assert.equal(339456, handle.size)
    assert.is_true(handle.id > 0)
    assert.equal(handle, U.ensure())
    assert.equal(handle, gpu.buffer(K.UNIT_BUFFER))
  end)

  it("holds the table as it was at the last upload", function()
    U.write(10607, 1, 2, 3, 4, K.UNIT_KIND.TITAN, K.UNIT_STATE.MOVING, 5, 0.5)
    U.upload()
    local uploaded = bytes(U.mem)
    U.clearRange(10607, 1)
    assert.is_true(uploaded == bytes(U.download()))
    U.upload()
    assert.is_true(bytes(U.mem) == bytes(U.download()))
    assert.not_equal(U.download(), U.download())
  end)

  it("is uploaded with no Lua garbage", function() assert.equal(0, helpers.garbage(U.upload)) end)

  it("gives a shader every field of a slot where C put it", function()
    local slots, out = { 0, 1, 63, 64, 2999, 9400, 10607 }, {}
    for index, slot in ipairs(slots) do
      U.write(slot, slot + 0.25, -index, 3.5 * index, index / 8, index % 4 + 1, index % 5 + 1,
        100 + index, index / 16)
      table.move({ U.read(slot) }, 1, 8, #out + 1, out)
    end
    U.upload()
    local probe <close> = gpu.compile([=[
      layout(local_size_x = 1) in;
      layout(std430) buffer Units { Unit units[]; };
      layout(std430) buffer Fields { float fields[]; };
      uniform uint slots[7];
      void main() {
        uint k = gl_GlobalInvocationID.x;
        Unit u = units[slots[k]];
        float all[8] = float[](u.x, u.y, u.z, u.heading, u.kind, u.state, u.stateTime, u.seed);
        for (uint field = 0u; field < 8u; field++) fields[8u * k + field] = all[field];
      }]=])
    local fields <close> = gpu.buffer(nil, 4 * #out)
    probe:run(#slots, { Units = U.ensure(), Fields = fields, slots = slots })
    for index, value in pairs(fields:download(view.new("f32", #out))) do
      assert.equal(out[index + 1], value)
    end
  end)

  it("is the same buffer after the modules are loaded again", function()
    local status, output, errors = helpers.runLua([[
      local before = require("game.sim.units").ensure()
      before:upload("kept")
      for name in pairs(package.loaded) do
        if name:find("^game%.") then package.loaded[name] = nil end
      end
      local after = require("game.sim.units").ensure()
      assert(after == before and after == require("game.sim.gpu").buffer("kessrel.units"))
      io.write(require("game.sim.buffer").readstring(after:download(), 0, 4))]])
    assert.same({ 0, "kept", "" }, { status, output, errors })
  end)

  it("is private to a table with no name, and goes with that table", function()
    local first, second = U.new({ castes = SMALL }), U.new({ castes = SMALL })
    assert.not_equal(first.ensure().id, second.ensure().id)
    first.write(5, 1, 2, 3, 0, 9, 1, 0, 0)
    first.upload()
    assert.equal(bytes(first.mem), bytes(first.download()))
    assert.equal(("\0"):rep(6 * 32), bytes(second.download()))

    local weak = setmetatable({}, { __mode = "v" })
    weak[1] = U.new({ castes = SMALL }).ensure()
    for _ = 1, 3 do collectgarbage() end
    assert.is_nil(weak[1])
  end)

  it("is made again after a script closes it", function()
    U.write(0, 1, 2, 3, 0, K.UNIT_KIND.SOLDIER, K.UNIT_STATE.IDLE, 0, 0)
    U.ensure():close()
    U.upload()
    assert.is_true(bytes(U.mem) == bytes(U.download()))
  end)
end)

describe("with no gl.so", function()
  local PRELUDE = [[
    require("game.sim.core")
    package.cpath = "/nowhere/?.so"
    local U = require("game.sim.units")
    require("game.sim.crowd").new(U)
    U.write(0, 1, 2, 3, 0, 1, 1, 0, 0)
  ]]

  it("every module loads, and only using the GPU raises", function()
    local status, output = helpers.runLua(PRELUDE .. "print(U.countLive(), pcall(U.upload))")
    assert.equal(0, status)
    assert.matches("^1\tfalse\tthe GPU needs OpenGL 4.3, and this build has none", output)
  end)
end)
