-- A shader program that takes its uniforms and buffers by name, and checks them against what the
-- driver says the shader declares. It keeps its source, to compile again in a new context.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local glsl = require("game.sim.gpu.glsl")

-- What OpenGL 4.3 guarantees, so that what runs here runs on every driver.
local MAX_GROUPS, ALIGNMENT = 65535, 256

local SAMPLER, INT = 0x8b5e, 0x1404 -- the types sampler2D and int, to OpenGL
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
---@field package samplers string[] the names of a draw's textures, by unit
---@field package ranges any[] these three are filled again at each use, so that it makes no garbage
---@field package textures any[]
---@field package attributes any[]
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

  local uniforms, samplers, blocks = {}, {}, resources(native, "block")
  for _, uniform in ipairs(resources(native, "uniform")) do
    uniform.array = uniform.name:find("%[0%]$") ~= nil
    uniform.name = uniform.name:gsub("%[0%]$", "")
    uniform.path, uniform.scalars = "program:run: uniform " .. uniform.name, {}
    if uniform.type == SAMPLER and #sources > 1 then
      native:set(uniform.location, INT, { #samplers })
      samplers[#samplers + 1] = uniform.name
    elseif uniform.scalar ~= "" and uniform.location >= 0 then
      uniforms[#uniforms + 1] = uniform
    else
      native:close()
      error(("%s: uniform %s must be a float, int, uint or bool, a vector or square matrix of "
        .. "them or an array of those, outside any block"):format(self.name, uniform.name), 0)
    end
  end
  -- A block needs its GL_BUFFER_DATA_SIZE, but for the padding at its end that nothing can reach:
  -- Mesa says 16 bytes for one uint.
  for _, block in ipairs(blocks) do
    block.least, block.path = block.size - MAX_PADDING, "program:run: block " .. block.name
    block.offsetPath, block.sizePath = block.path .. "'s offset", block.path .. "'s size"
  end
  for _, variable in ipairs(resources(native, "variable")) do
    local block = blocks[variable.block + 1]
    block.least = math.max(block.least, endOf(variable, block))
    if variable.offset >= block.offset then
      block.offset, block.recordStride = variable.offset, paddedStride(variable)
    end
  end
  self.native, self.uniforms, self.blocks, self.samplers = native, uniforms, blocks, samplers
  self.ranges, self.textures, self.attributes = {}, {}, {}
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
---@return number
local function checkScalar(path, scalar, value)
  if scalar == "f" then return check.number(path, value, -F32_MAX, F32_MAX) end
  if scalar == "u" then return check.integer(path, value, 0, (1 << 32) - 1) end
  if scalar == "i" then return check.integer(path, value, -1 << 31, (1 << 31) - 1) end
  if type(value) ~= "boolean" then check.refuse(path, "a boolean", value) end
  return value and 1 or 0
end

---@param uniform table
---@param value any
---@return number[]
local function scalarsOf(uniform, value)
  local path, count, scalars = uniform.path, uniform.width * uniform.length, uniform.scalars
  if count == 1 and type(value) ~= "table" then
    scalars[1] = checkScalar(path, uniform.scalar, value)
    return scalars
  end
  -- A driver may drop the end of an array that the shader never reads.
  if type(value) ~= "table" or #value < count or #value > count and not uniform.array then
    check.refuse(path, ("a list of %d values"):format(count), value)
  end
  for index = 1, count do scalars[index] = checkScalar(path, uniform.scalar, value[index]) end
  return scalars
end

--- A block's input is a GPU buffer, or `{ buffer, offset, size }` for part of one.
---@param self kessrel.Program
---@param block table
---@param value any
---@return kessrel.GpuBuffer buffer, integer offset, integer size
local function checkRange(self, block, value)
  local path, ranged = block.path, type(value) == "table"
  local buffer = ranged and value[1] or value
  if not gl.isBuffer(buffer) then
    check.refuse(path, "a GPU buffer, or { buffer, offset, size }", buffer)
  elseif not buffer:valid() then
    error(path .. " has a buffer that is closed, or was lost with its context", check.caller())
  end
  local offset, size = 0, buffer.size
  if ranged then
    offset = check.integer(block.offsetPath, value[2], 0, size - 1)
    if offset % ALIGNMENT ~= 0 then
      check.refuse(block.offsetPath, "a multiple of " .. ALIGNMENT, offset)
    end
    size = check.integer(block.sizePath, value[3], 1, size - offset)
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
    if type(key) ~= "string" or not (self.words[key] or self.words[key:match("^[%w_]*")]) then
      error(("program:run: %s has no uniform or block named %s"):format(self.name, key),
        check.caller())
    end
  end
  for _, uniform in ipairs(self.uniforms) do
    self.native:set(uniform.location, uniform.type, scalarsOf(uniform, inputs[uniform.name]))
  end
  local ranges = self.ranges
  for index, block in ipairs(self.blocks) do
    ranges[3 * index - 2], ranges[3 * index - 1], ranges[3 * index] =
      checkRange(self, block, inputs[block.name])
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

---@param count any
---@param size integer of a work group
---@return integer
local function groups(count, size)
  return -(-check.integer("program:run: count", count, 0, size * MAX_GROUPS) // size)
end

--- Runs at least `count` invocations: whole work groups, so the shader guards the last.
---@param count integer|integer[] along x, or `{ x, y, z }`
---@param inputs? table<string, any> a value for each uniform and a buffer for each block, by name
function Program:run(count, inputs)
  revive(self)
  local x, y, z = count or false, nil, nil
  if type(count) == "table" then x, y, z = count[1], count[2], count[3] end
  local sizeX, sizeY, sizeZ = self.native:groupSize()
  x, y, z = groups(x, sizeX), groups(y == nil and 1 or y, sizeY), groups(z == nil and 1 or z, sizeZ)
  local ranges = prepare(self, inputs == nil and {} or inputs)
  self.native:dispatch(x, y, z, table.unpack(ranges))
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
---@param switches? string the names to #define, with spaces between
---@return kessrel.Program
function program.embedded(names, switches)
  local sources = {}
  for index, name in ipairs(names) do
    sources[index] = glsl.switched(glsl.withIncludes(gl.shaders[name]), switches or "")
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

--- By a stream's text: the type, count and offset of each attribute.
---@type table<string, any[][]>
local layouts = setmetatable({}, { __index = function(known, text)
  local layout, offset = {}, 0
  for type, bits, count in text:gmatch("(%a(%d+))x(%d)") do
    layout[#layout + 1], offset = { type, tonumber(count), offset }, offset + bits // 8 * count
  end
  known[text] = layout
  return layout
end })

--- Draws triangles with a vertex and fragment program. This is for crowd and draw.
---@param self kessrel.Program
---@param uniforms table<string, any> with a texture for each sampler2D
---@param draw kessrel.Draw
function program.draw(self, uniforms, draw)
  revive(self)
  prepare(self, uniforms)
  for unit, name in ipairs(self.samplers) do self.textures[unit] = assert(uniforms[name], name) end
  local list, at = self.attributes, 0
  for _, stream in ipairs(draw) do
    for _, attribute in ipairs(layouts[stream[2]]) do
      list[at + 1], list[at + 2], list[at + 3] = stream[1], attribute[1], attribute[2]
      list[at + 4], list[at + 5] = attribute[3], stream[1].stride
      list[at + 6], at = stream.instanced or false, at + 6
    end
  end
  gl.draw(self.native, draw.pass, draw.count, draw.instances or 1, draw.indices, draw.commands,
    draw.offset or 0, self.textures, table.unpack(list, 1, at))
end

return program
