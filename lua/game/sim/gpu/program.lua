-- A shader program that takes its uniforms and buffers by name, and checks them against what the
-- driver says the shader declares. It keeps its source, to compile again in a new context.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local glsl = require("game.sim.gpu.glsl")

-- What OpenGL 4.3 guarantees, so that what runs here runs on every driver.
local MAX_GROUPS, ALIGNMENT = 65535, 256

local F32_MAX = 0x1.fffffep127
local MAX_PADDING = 15 -- a driver may round a block's size up to a vec4's

---@class kessrel.Program
---@field package name string
---@field package firstLine integer
---@field package sources string[]
---@field package words table<string, true> every identifier in the sources
---@field package native any nil once it is closed
---@field package uniforms table[] by index, from gl.so's program:resource
---@field package blocks table[] the same, with `least` bytes, and its last member's `recordStride`
---@field package blockSize integer
local Program = {}
Program.__index = Program
Program.__name = "game.sim.gpu.program"

---@param native any
---@param kind "uniform"|"block"|"variable"
---@return table[]
local function resources(native, kind)
  local list = {}
  repeat
    local resource = native:resource(kind, #list)
    list[#list + 1] = resource
  until not resource
  return list
end

--- Whether the variable is part of each element of an array, as `boids[0].at` is.
---@param variable table
---@return boolean
local function inRecords(variable) return variable.name:find("%][.[]") ~= nil end

--- The byte at which a variable ends. An open array counts as one element, as it does for GL. For a
--- type that we do not know, such as a double, it is where the whole block ends.
---@param variable table
---@param block table
---@return integer
local function endOf(variable, block)
  if variable.scalar == "" then return block.size end
  local records = inRecords(variable) and math.max(variable.topLength, 1) or 1
  return variable.offset + (records - 1) * variable.topStride
    + (math.max(variable.length, 1) - 1) * variable.stride
    + (variable.columns - 1) * variable.matrixStride + 4 * variable.width // variable.columns
end

--- GLSL pads structs, vec3s and everything in std140, and the CPU may not have. An array of plain
--- scalars or vectors has no such trap.
---@param variable table
---@return integer?
local function paddedStride(variable)
  if inRecords(variable) then return variable.topStride end
  local padded = variable.scalar ~= "" and variable.stride > variable.width * 4
  return padded and variable.stride or nil
end

---@param self kessrel.Program
local function compile(self)
  local sources = {}
  for index, source in ipairs(self.sources) do sources[index] = glsl.complete(source) end
  local native, log = gl.newProgram(table.unpack(sources))
  if not native then error(glsl.explain(log, self.name, self.firstLine), 0) end

  local uniforms, blocks = resources(native, "uniform"), resources(native, "block")
  for _, uniform in ipairs(uniforms) do
    uniform.array = uniform.name:find("%[0%]$") ~= nil
    uniform.name = uniform.name:gsub("%[0%]$", "")
    if uniform.scalar == "" or uniform.location < 0 then
      native:close()
      error(("%s: uniform %s must be a float, int, uint or bool, a vector or square matrix of "
        .. "them or an array of those, outside any block"):format(self.name, uniform.name), 0)
    end
  end
  -- A block needs its GL_BUFFER_DATA_SIZE, but for the padding at its end that nothing can reach:
  -- Mesa says 16 bytes for one uint.
  for _, block in ipairs(blocks) do block.least = block.size - MAX_PADDING end
  for _, variable in ipairs(resources(native, "variable")) do
    local block = blocks[variable.block + 1]
    block.least = math.max(block.least, endOf(variable, block))
    if variable.offset >= block.offset then
      block.offset, block.recordStride = variable.offset, paddedStride(variable)
    end
  end
  self.native, self.uniforms, self.blocks = native, uniforms, blocks
  self.blockSize = select(4, gl.info())
end

---@param sources string[] a compute shader, or a vertex and a fragment shader
---@param name string
---@param firstLine integer
---@return kessrel.Program
local function new(sources, name, firstLine)
  local self = setmetatable({ sources = sources, name = name, firstLine = firstLine }, Program)
  self.words = {}
  for word in table.concat(sources, "\n"):gmatch("[%a_][%w_]*") do self.words[word] = true end
  compile(self)
  return self
end

---@param path string
---@param scalar string
---@param value any
---@return string
local function packScalar(path, scalar, value)
  if scalar == "f" then return string.pack("<f", check.number(path, value, -F32_MAX, F32_MAX)) end
  if scalar == "u" then return string.pack("<I4", check.integer(path, value, 0, (1 << 32) - 1)) end
  if scalar == "i" then
    return string.pack("<i4", check.integer(path, value, -1 << 31, (1 << 31) - 1))
  end
  if type(value) ~= "boolean" then check.refuse(path, "a boolean", value) end
  return string.pack("<i4", value and 1 or 0)
end

---@param uniform table
---@param value any
---@return string
local function packUniform(uniform, value)
  local path, count = "program:run: uniform " .. uniform.name, uniform.width * uniform.length
  if count == 1 and type(value) ~= "table" then return packScalar(path, uniform.scalar, value) end
  -- A driver may drop the end of an array that the shader never reads.
  if type(value) ~= "table" or #value < count or #value > count and not uniform.array then
    check.refuse(path, ("a list of %d values"):format(count), value)
  end
  local parts = {}
  for index = 1, count do parts[index] = packScalar(path, uniform.scalar, value[index]) end
  return table.concat(parts)
end

--- A block's input is a GPU buffer, or `{ buffer, offset, size }` for part of one.
---@param self kessrel.Program
---@param block table
---@param value any
---@return kessrel.GpuBuffer buffer, integer offset, integer size
local function checkRange(self, block, value)
  local path, ranged = "program:run: block " .. block.name, type(value) == "table"
  local buffer = ranged and value[1] or value
  if not gl.isBuffer(buffer) then
    check.refuse(path, "a GPU buffer, or { buffer, offset, size }", buffer)
  elseif not buffer:valid() then
    error(path .. " has a buffer that is closed, or was lost with its context", check.caller())
  end
  local offset, size = 0, buffer.size
  if ranged then
    offset = check.integer(path .. "'s offset", value[2], 0, size - 1)
    if offset % ALIGNMENT ~= 0 then
      check.refuse(path .. "'s offset", "a multiple of " .. ALIGNMENT, offset)
    end
    size = check.integer(path .. "'s size", value[3], 1, size - offset)
  end

  if block.recordStride and block.recordStride ~= buffer.stride then
    error(("%s has records of %d bytes in GLSL, but its buffer %s"):format(
      path, block.recordStride,
      buffer.stride and ("has a stride of %d: pad one to match the other"):format(buffer.stride)
        or "was made with no stride: give gpu.buffer the bytes of one record"), check.caller())
  elseif size > self.blockSize then
    error(("%s is given %d bytes, and this driver allows %d: pass { buffer, offset, size }")
      :format(path, size, self.blockSize), check.caller())
  elseif size < block.least then
    error(("%s needs %d bytes, but is given %d"):format(path, block.least, size), check.caller())
  end
  return buffer, offset, size
end

--- Checks the inputs, sets the uniforms, and gives the blocks' ranges in a row.
---@param self kessrel.Program
---@param inputs any
---@return any[]
local function prepare(self, inputs)
  if type(inputs) ~= "table" then check.refuse("program:run: inputs", "a table", inputs) end
  -- A driver drops what the shader never uses, so only a name that is nowhere in it is a mistake.
  for key in pairs(inputs) do
    if type(key) ~= "string" or not self.words[key:match("^[%w_]*")] then
      error(("program:run: %s has no uniform or block named %s"):format(self.name, key),
        check.caller())
    end
  end
  local ranges = {}
  for index, block in ipairs(self.blocks) do
    ranges[3 * index - 2], ranges[3 * index - 1], ranges[3 * index] =
      checkRange(self, block, inputs[block.name])
  end
  for _, uniform in ipairs(self.uniforms) do
    self.native:set(uniform.location, uniform.type, packUniform(uniform, inputs[uniform.name]))
  end
  return ranges
end

---@param self any
local function checkSelf(self)
  if getmetatable(self) ~= Program then check.refuse("program: self", "a program", self) end
end

---@param self kessrel.Program
local function revive(self)
  checkSelf(self)
  if not self.native then error("program:run: the program is closed", check.caller()) end
  if not self.native:valid() then compile(self) end
end

--- Runs at least `count` invocations: whole work groups, so the shader guards the last.
---@param count integer|integer[] along x, or `{ x, y, z }`
---@param inputs? table<string, any> a value for each uniform and a buffer for each block, by name
function Program:run(count, inputs)
  revive(self)
  local counts = type(count) == "table" and count or { count or false }
  local groups = { self.native:groupSize() }
  for axis, size in ipairs(groups) do
    local wanted = counts[axis]
    if wanted == nil and axis > 1 then wanted = 1 end
    groups[axis] = -(-check.integer("program:run: count", wanted, 0, size * MAX_GROUPS) // size)
  end
  local ranges = prepare(self, inputs == nil and {} or inputs)
  self.native:dispatch(groups[1], groups[2], groups[3], table.unpack(ranges))
end

--- Frees the program now. Safe to repeat.
function Program:close()
  checkSelf(self)
  if self.native then self.native:close() end
  self.native = nil
end
Program.__close = Program.close

local program = { new = new }

--- A program from shaders/: a compute shader, or a vertex and a fragment shader.
---@param names string[]
---@return kessrel.Program
function program.embedded(names)
  local sources = {}
  for index, name in ipairs(names) do
    sources[index] = glsl.withIncludes(gl.shaders[name])
  end
  return new(sources, table.concat(names, " or "), 1)
end

--- Vertex attributes that lie side by side in a buffer's records, such as "f32x3 u8x4".
---@class kessrel.Stream
---@field [1] kessrel.GpuBuffer
---@field [2] string
---@field instanced? boolean

---@class kessrel.Draw
---@field [integer] kessrel.Stream their attributes take the locations from 0
---@field pass "backdrop"|"solid"|"blended"|"glaze"|"overlay" see csrc/gl/draw.h
---@field count integer vertices, indices or commands
---@field instances? integer
---@field indices? kessrel.GpuBuffer
---@field commands? kessrel.GpuBuffer
---@field offset? integer of the first command

--- Draws triangles with a vertex and fragment program. This is for crowd and the viewer.
---@param self kessrel.Program
---@param uniforms table<string, any>
---@param draw kessrel.Draw
function program.draw(self, uniforms, draw)
  revive(self)
  prepare(self, uniforms)
  local attributes = {}
  for _, stream in ipairs(draw) do
    local buffer, offset, instanced = stream[1], 0, stream.instanced or false
    for type, bits, count in stream[2]:gmatch("(%a(%d+))x(%d)") do
      table.move({ buffer, type, tonumber(count), offset, buffer.stride, instanced },
        1, 6, #attributes + 1, attributes)
      offset = offset + bits // 8 * count
    end
  end
  gl.draw(self.native, draw.pass, draw.count, draw.instances or 1, draw.indices, draw.commands,
    draw.offset or 0, table.unpack(attributes))
end

return program
