local Desktop = require("spec.support.desktop")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local hosts = require("spec.support.hosts")

local raises = helpers.raises

local NO_DISPLAY, DISPLAY = "env -u DISPLAY -u WAYLAND_DISPLAY", Desktop.XVFB_RUN
local ROUND_TRIP = [[
  local U, buffer = require("game.sim.units"), require("game.sim.buffer")
  U.write(7, 1, 2, 3, 4, 1, 2, 5, 0.5)
  U.upload()
  assert(buffer.tostring(U.download()) == buffer.tostring(U.mem))
  io.write(require("game.sim.gpu").info().context)
]]

local function expect(output, source, prefix)
  assert.same({ 0, output, "" }, { helpers.runLua(source, prefix) })
end

describe("with no context current, gpu #gl", function()
  it("makes one through EGL if there is no display #linux: Windows has no EGL", function()
    expect("egl", ROUND_TRIP, NO_DISPLAY)
  end)

  it("makes one through GLFW if there is, and makes another after release", function()
    expect("glfwglfw", ROUND_TRIP .. 'require("game.sim.gpu").release()' .. ROUND_TRIP, DISPLAY)
  end)

  it("leaves the locale as it was, though GLFW would take the environment's"
    .. " #linux: it sets LC_ALL", function()
    expect("glfwC", 'os.setlocale("C")' .. ROUND_TRIP .. "io.write(os.setlocale())",
      DISPLAY .. "LC_ALL=C.UTF-8")
  end)

  describe("on a machine with the quirks of spec/support/quirks.c"
    .. " #linux: it uses LD_PRELOAD", function()
    local function quirky(prefix)
      return ([[%s sh -c 'LD_PRELOAD="$LD_PRELOAD $0" exec "$@"' %s]])
        :format(prefix, hosts.built("spec/support/quirks.so"))
    end

    it("trusts a GLEW that reports an error but has loaded 4.3", function()
      expect("glfw", ROUND_TRIP, quirky(DISPLAY))
    end)

    it("passes over a first EGL device that is too old", function()
      expect("egl", ROUND_TRIP, quirky(NO_DISPLAY))
    end)
  end)

  it("says what it found and what it needs if the driver is too old, or absent"
    .. " #linux: it chooses among EGL drivers", function()
    local function message(variables)
      local status, output = helpers.runLua([[
        local U = require("game.sim.units")
        print(select(2, pcall(U.upload)), select(2, pcall(U.ensure)), U.allocBlock(1))]],
        NO_DISPLAY .. " " .. variables)
      assert.equal(0, status)
      return output
    end
    assert.matches("needs OpenGL 4%.3, and found 3%.3 .*and found 3%.3 .*\t0\n$",
      message("MESA_GL_VERSION_OVERRIDE=3.3"))
    assert.matches("needs OpenGL 4%.3, and found no OpenGL driver.*\t0\n$",
      message("__EGL_VENDOR_LIBRARY_FILENAMES=/nowhere"))
  end)

  it("makes none for a finaliser that runs after the state has closed its own", function()
    expect("closed", [[
      local gpu, early
      Last = setmetatable({}, { __gc = function()
        assert(not early:valid() and not pcall(early.upload, early, "x"))
        io.write(select(2, pcall(gpu.buffer, nil, 4)):match("closed"))
      end })
      gpu = require("game.sim.gpu")
      early = gpu.buffer(nil, 4)]], NO_DISPLAY)
  end)
end)

describe("in a host's context, gpu #gl", function()
  local host, context
  local SOURCE = [[layout(local_size_x = 1) in; layout(std430) buffer Out { uint word; };
    void main() { word = 0x656e6f64u; }]]
  local TABLE = { castes = { { kind = 1, blocks = 1, size = 2 } } }

  local function replaceContext()
    if context then host.destroy(context) end
    context = host.create()
    host.use(context)
  end

  local function picture(army, canvas)
    canvas:render(function() army:draw({ eye = { 0, 2, 5 } }) end, { 1, 1, 1 })
    return buffer.tostring(canvas:pixels())
  end

  local function oneSoldier()
    local units = U.new(TABLE)
    units.write(1, 0, 0, 0, 0, 1, 1, 0, 0)
    units.upload()
    return units
  end

  before_each(function()
    host = require("spec.support.glhost")
    gpu.release()
    replaceContext()
  end)

  after_each(function()
    local leftover = host.getError()
    host.destroy(context)
    context = nil
    assert.equal(0, leftover)
  end)

  it("puts the table where the host can read it, and release leaves the context alone", function()
    local units = oneSoldier()
    gpu.release()
    assert.equal("host", gpu.info().context)
    assert.equal(buffer.tostring(units.mem), host.read(units.ensure().id, 64))
  end)

  it("changes no binding or setting of the host's, and draws the same in spite of them", function()
    local usual = picture(crowd.new(oneSoldier()), gpu.canvas(64, 64, true))
    host.meddle()
    local before = host.state()
    do
      local units = oneSoldier()
      local army <close> = crowd.new(units)
      local canvas <close> = gpu.canvas(64, 64, true)
      local program <close> = gpu.compile(SOURCE)
      local out <close> = gpu.buffer(nil, 8)
      out:upload(units.fields.x)
      out:clear()
      program:run(1, { Out = out })
      assert.equal("done\0\0\0\0", buffer.tostring(out:download()))
      assert.is_true(usual == picture(army, canvas))
      raises("on purpose", canvas.render, canvas, function() error("on purpose") end)
    end
    assert.same(before, host.state())
  end)

  it("binds a buffer only when asked to, at binding 0 by default", function()
    host.meddle()
    local expected, handle = host.state(), U.ensure()
    handle:bind()
    handle:bind(5)
    expected[0], expected[5] = { handle.id, 0, 0 }, { handle.id, 0, 0 }
    assert.same(expected, host.state())
  end)

  it("frees video memory at close and at the end of a <close>, with no collector", function()
    local first = gpu.buffer(nil, 16)
    local id
    do
      local second <close> = gpu.buffer(nil, 16)
      id = second.id
      assert.is_true(host.isBuffer(id))
    end
    assert.is_false(host.isBuffer(id))
    id = first.id
    first:close()
    assert.is_false(host.isBuffer(id))
  end)

  it("frees it when the collector finds a dropped buffer", function()
    local id = gpu.buffer(nil, 16).id
    collectgarbage()
    assert.is_false(host.isBuffer(id))
  end)

  it("survives finalisers that run with no context", function()
    local objects = { gpu.buffer(nil, 16), gpu.compile(SOURCE), gpu.canvas(4, 4, true) }
    host.use(nil)
    raises("is lost", objects[1].upload, objects[1], "x")
    for index = 1, #objects do objects[index] = nil end
    collectgarbage()
    host.use(context)
    assert.equal("host", gpu.info().context)
  end)

  it("never touches the object that has a lost one's id in the next context", function()
    local lost = { gpu.buffer(nil, 16), gpu.buffer(nil, 16) }
    replaceContext()
    local ids = { host.newBuffer(), host.newBuffer() }
    assert.same(ids, { lost[1].id, lost[2].id })
    raises("is lost", lost[1].clear, lost[1])
    lost[1]:close()
    lost[2] = nil
    collectgarbage()
    assert.is_true(host.isBuffer(ids[1]) and host.isBuffer(ids[2]))
  end)

  it("makes the table's buffer again in a new context, for the next upload to fill", function()
    U.write(3, 1, 2, 3, 0, 1, 1, 0, 0)
    finally(U.reset)
    U.upload()
    local old = U.ensure()
    replaceContext()
    local new = U.ensure()
    assert.same({ false, true }, { old:valid(), new:valid() })
    assert.equal(("\0"):rep(128), host.read(new.id, 128))
    U.upload()
    assert.equal(buffer.readstring(U.mem, 0, 128), host.read(new.id, 128))
  end)

  it("keeps programs, crowds and canvases working in a new context", function()
    local units, program = oneSoldier(), gpu.compile(SOURCE)
    local army, canvas = crowd.new(units), gpu.canvas(64, 64)
    local before = picture(army, canvas)
    replaceContext()
    units.upload()
    assert.is_true(before == picture(army, canvas))
    local out = gpu.buffer(nil, 4)
    program:run(1, { Out = out })
    assert.equal("done", host.read(out.id, 4))
  end)

  it("tells a crowd's caller when no framebuffer is bound"
    .. " #linux: only EGL's context has none", function()
    local army = crowd.new(oneSoldier())
    raises("no framebuffer is bound", army.draw, army, { eye = { 0, 2, 5 } })
  end)
end)

describe("on a bare OpenGL 4.3 #gl", function()
  local BARE = "env MESA_GL_VERSION_OVERRIDE=4.3 MESA_EXTENSION_OVERRIDE=-GL_ARB_buffer_storage"

  it("the specs of buffers, programs and the crowd pass", function()
    expect("4.3", 'io.write(require("game.sim.gpu").info().version:sub(1, 3))', BARE)
    local status, output = helpers.run(("%s %s %s --exclude-tags=large %s"):format(BARE,
      helpers.LUA, helpers.quote(arg[0]), "spec/gpu/[bpu]*_spec.lua spec/crowd"))
    assert.equal(0, status, output)
    assert.matches("%d%d successes / 0 failures / 0 errors / 0 pending", output)
  end)
end)
