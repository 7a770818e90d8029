local K = require("game.shared")
local U = require("game.sim.units")
local glsl = require("game.sim.gpu.glsl")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local view = require("game.sim.view")

local raises = helpers.raises

local HEAD = "layout(local_size_x = 4) in; layout(std430) buffer Out { float outs[]; };\n"

-- The floats that a program leaves in its block Out.
local function results(program, count, length, inputs)
  local out <close> = gpu.buffer(nil, 4 * length)
  inputs = inputs or {}
  inputs.Out = out
  program:run(count, inputs)
  local list = {}
  for index, value in pairs(out:download(view.new("f32", length))) do list[index + 1] = value end
  return list
end

describe("a compute program #gl", function()
  it("gets K's numbers as #defines", function()
    local program <close> = gpu.compile(HEAD .. [[void main() {
      outs[0] = UNIT_STRIDE; outs[1] = UNIT_KIND_TITAN; outs[2] = UNIT_STATE_ROUTING;
      outs[3] = round(DYING_TIME * 10); outs[4] = UNIT_BINDING + 1; }]])
    assert.same({ K.UNIT_STRIDE, K.UNIT_KIND.TITAN, K.UNIT_STATE.ROUTING, 12, K.UNIT_BINDING + 1 },
      results(program, 1, 5))
  end)

  it("runs whole work groups that cover the count, on up to three axes", function()
    local program <close> = gpu.compile(HEAD .. [[void main() {
      for (int axis = 0; axis < 3; axis++) outs[axis] = gl_NumWorkGroups[axis]; }]])
    assert.same({ 0, 0, 0 }, results(program, 0, 3))
    assert.same({ 2, 1, 1 }, results(program, 8, 3))
    assert.same({ 3, 2, 5 }, results(program, { 9, 2, 5 }, 3))
    for _, count in ipairs({ -1, 1.5, 4 * 65535 + 1, "1", {} }) do
      raises("count must be an integer from 0 to 262140", results, program, count, 3)
    end
  end)

  describe("with uniforms", function()
    local program
    local function inputs(changes)
      local all = { f = 0.5, i = -3, u = 4000000000, b = true, v = { 1, 2, 3 }, iv = { 4, -5 },
        m = { 1, 2, 3, 4 }, list = { 6, 7, 8, 9 }, unused = 1 }
      for name, value in pairs(changes) do all[name] = value end
      return all
    end
    setup(function()
      program = gpu.compile(HEAD .. [[
        uniform float f; uniform int i; uniform uint u; uniform bool b; uniform vec3 v;
        uniform ivec2 iv; uniform mat2 m; uniform vec2 list[2]; uniform float unused;
        void main() {
          outs[0] = f; outs[1] = i; outs[2] = u; outs[3] = b ? 1 : 0; outs[4] = v.z;
          outs[5] = iv.y; outs[6] = m[1].x; outs[7] = list[1].x;
        }]])
    end)

    it("takes each by its name and type, and ignores one that the shader never uses", function()
      assert.same({ 0.5, -3, 4000000000, 1, 3, -5, 3, 8 }, results(program, 1, 8, inputs({})))
    end)

    it("refuses a value of the wrong shape, a missing one and an unknown name", function()
      local function refused(text, with) raises(text, results, program, 1, 8, inputs(with)) end
      refused("uniform f must be a number", { f = 0 / 0 })
      refused("uniform i must be an integer", { i = 1.5 })
      refused("uniform u must be an integer from 0", { u = -1 })
      refused("uniform b must be a boolean", { b = 1 })
      refused("uniform v must be a list of 3 values, got a list of 4", { v = { 1, 2, 3, 4 } })
      refused("uniform list must be a list of 4 values", { list = { 1, 2 } })
      refused("has no uniform or block named typo", { typo = 1 })
      local lacking = inputs({})
      lacking.i = nil
      raises("uniform i must be an integer", results, program, 1, 8, lacking)
    end)
  end)

  it("refuses a uniform that a script has no way to set", function()
    raises("uniform picture must be a float", gpu.compile,
      HEAD .. "uniform sampler2D picture; void main() { outs[0] = texture(picture, vec2(0)).x; }")
  end)

  it("sees only the range that it is given", function()
    local program <close> = gpu.compile(HEAD .. "void main() { outs[0] = outs.length(); }")
    local out <close> = gpu.buffer(nil, 1024)
    program:run(1, { Out = { out, 512, 40 } })
    assert.equal(10, out:download(view.new("f32", 1), 512)[0])
    raises("offset must be a multiple of 256", program.run, program, 1, { Out = { out, 4, 4 } })
    raises("size must be an integer from 1 to 512", program.run, program, 1,
      { Out = { out, 512, 513 } })
    raises("block Out must be a GPU buffer", program.run, program, 1, {})
    raises("block Out must be a GPU buffer", program.run, program, 1, { Out = U.mem })
    out:close()
    raises("block Out has a buffer that is closed", program.run, program, 1, { Out = out })
  end)

  it("refuses a buffer or a range that ends before its block does, and no other", function()
    local RECORD = "struct R { float a; float b[2]; }; "
    for _, case in ipairs({
      { 4, "uint n;", "n = 1u" },
      { 16384, "uint v[4096];", "v[gl_GlobalInvocationID.x] = 1u" },
      { 20, "float first; float v[4];", "first = 1" },
      { 60, "float v[3][5];", "v[2][4] = 1", stride = 20 },
      { 44, "mat3 m;", "m[2].z = 1" },
      { 60, "R r[5];", "r[4].b[1] = 1", stride = 12 },
      { 32, "uint n; vec4 open[];", "open[0].w = n" },
      { 16, "uint n; R open[];", "open[0].a = n", stride = 12 },
      { 32, "dvec4 d;", "d.w = 1" },
    }) do
      local least = case[1]
      local program <close> = gpu.compile(("layout(local_size_x = 1) in; %s"
        .. "layout(std430) buffer B { %s }; void main() { %s; }"):format(RECORD, case[2], case[3]))
      local exact <close>, short = gpu.buffer(nil, least, case.stride), least - 1
      program:run(1, { B = exact })
      local message = ("block B needs %d bytes, but is given %d"):format(least, short)
      raises(message, program.run, program, 1, { B = gpu.buffer(nil, short, case.stride) })
      raises(message, program.run, program, 1, { B = { exact, 0, short } })
    end
  end)

  it("refuses records whose stride in GLSL is not the CPU's", function()
    local function run(declaration, use, b)
      local program <close> = gpu.compile(("layout(local_size_x = 1) in; %s void main() { %s; }")
        :format(declaration, use))
      program:run(1, { Data = b })
    end
    local BOID = "struct Boid { vec3 at; vec3 speed; }; layout(std430) buffer Data { Boid d[]; };"
    local tight, padded = gpu.buffer(nil, 96, 24), gpu.buffer(nil, 96, 32)
    raises("has records of 32 bytes in GLSL, but its buffer has a stride of 24",
      run, BOID, "d[0].at.x = 1", tight)
    raises("was made with no stride", run, BOID, "d[0].at.x = 1", gpu.buffer(nil, 96))
    raises("records of 16 bytes in GLSL, but its buffer has a stride of 12", run,
      "layout(std430) buffer Data { vec3 d[]; };", "d[0].x = 1", gpu.buffer(nil, 96, 12))
    raises("records of 16 bytes in GLSL", run,
      "layout(std140) buffer Data { float d[]; };", "d[0] = 1", gpu.buffer(nil, 96, 4))
    raises("records of 28 bytes in GLSL, but its buffer has a stride of 32", run,
      "struct Mine { float f[7]; }; layout(std430) buffer Data { Mine d[]; };", "d[0].f[0] = 1",
      U.ensure())
    run(BOID, "d[1].at.x = 5", padded)
    run("layout(std430) buffer Data { vec4 d[]; };", "d[2].y = 6", padded)
    local floats = padded:download(view.new("f32", 2), 32)
    assert.same({ 5, 6 }, { floats[0], floats[1] })
  end)

  it("names the file and line of a compile error, however the file was saved", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    helpers.writeFile(path, "\u{feff}#version 430\r\n#extension GL_ARB_shading_language_420pack : "
      .. "enable\r\n" .. HEAD .. "void main() {\r\n  outs[0] = UNIT_STRIDE + oops;\r\n}")
    assert.matches("oops", raises(path .. ":5: error", gpu.load, path))
    helpers.writeFile(path, (helpers.readFile(path):gsub("oops", "1")))
    assert.same({ 33 }, results(gpu.load(path), 1, 1))
    helpers.writeFile(path, "v\0o\0i\0d\0")
    raises("UTF-16", gpu.load, path)
    raises("nothing.comp: No such file", gpu.load, path .. ".none/nothing.comp")
  end)

  it("names the script's own line for a shader that is written in it", function()
    local line = debug.getinfo(1, "l").currentline + 4
    raises(("program_spec.lua:%d: error"):format(line), function()
      local _ = gpu.compile([[
        layout(local_size_x = 1) in;
        void main() { mistake(); }]])
    end)
    raises("100%s:2: error", gpu.compile, "\nnonsense", "100%s")
  end)

  it("says so when it is run after close", function()
    local program = gpu.compile(HEAD .. "void main() { outs[0] = 1; }")
    program:close()
    program:close()
    raises("the program is closed", program.run, program, 1)
    raises("self must be a program", program.run, 1)
  end)
end)

describe("a driver's log", function()
  it("is put in the user's terms, whichever way the driver writes places", function()
    local log = "0:3(7): error: a\n0(4) : error C1008: b\nERROR: 0:5: c\nlink failed\n"
    assert.equal("f:12: error: a\nf:13: error C1008: b\nf:14: c\nf: link failed",
      glsl.explain(log, "f", 10))
  end)
end)
