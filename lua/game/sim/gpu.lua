-- The GPU for a script's own use: buffers kept by name, compute programs over them, and pictures.
-- It works in the host's context, or makes one, and leaves the host's bindings as it found them.

local core = require("game.sim.core") -- first, so that another Lua version is told why it fails

local canvas = require("game.sim.gpu.canvas")
local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local program = require("game.sim.gpu.program")

local MAX_BYTES = 0x40000000

---@alias kessrel.Bytes kessrel.Buffer|kessrel.View

---@class kessrel.GpuBuffer
---@field id integer its name to OpenGL, or 0 once it is closed
---@field size integer in bytes
---@field stride? integer the bytes of one record, if that was given
---@field upload fun(self: kessrel.GpuBuffer, from: kessrel.Bytes|string, offset?: integer)
---@field download fun(self: kessrel.GpuBuffer, to?: kessrel.Bytes, offset?: integer): any
---@field clear fun(self: kessrel.GpuBuffer)
---@field bind fun(self: kessrel.GpuBuffer, binding?: integer)
---@field valid fun(self: kessrel.GpuBuffer): boolean
---@field close fun(self: kessrel.GpuBuffer)

---@class kessrel.GpuInfo
---@field renderer string
---@field version string
---@field context "host"|"glfw"|"egl" who made the context
---@field blockSize integer the most bytes that a shader can see of one buffer at a time

---@type table<string, kessrel.GpuBuffer>
local named = core.lasting("gpu buffers")

---@class kessrel.gpu
local gpu = {}

--- Makes a zeroed buffer, or attaches to the one that has this name. With no size it only attaches.
---@param name string? nil for a buffer that is collected like any value
---@param size? integer
---@param stride? integer the bytes of one record, which a shader's struct is held to
---@return kessrel.GpuBuffer
function gpu.buffer(name, size, stride)
  if name ~= nil and (type(name) ~= "string" or name == "") then
    check.refuse("gpu.buffer: name", "nil or a string that is not empty", name)
  end
  local buffer = named[name]
  local live = buffer and buffer:valid()
  if live and size == nil and stride == nil then return buffer end
  if name and size == nil then
    error(("gpu.buffer: size must be given, as no live buffer is named %q"):format(name), 2)
  end
  size = check.integer("gpu.buffer: size", size, 1, MAX_BYTES)
  if stride ~= nil then check.integer("gpu.buffer: stride", stride, 1, size) end

  if not live then
    buffer = gl.newBuffer(size, stride)
    if name then named[name] = buffer end
  elseif buffer.size ~= size or stride and buffer.stride ~= stride then
    error(("gpu.buffer: name %q is a live buffer with size %d and stride %s; close it first")
      :format(name, buffer.size, buffer.stride), 2)
  end
  return buffer
end

---@param path string
---@return string?, string?
local function readFile(path)
  local file, message = io.open(path, "rb")
  if not file then return nil, message end
  local text, reason = file:read("a")
  file:close()
  return text, reason and ("%s: %s"):format(path, reason)
end

--- The script and the line where `source` stands as a long string, if the caller's file has it.
---@param source string
---@param caller debuginfo?
---@return string name, integer line
local function locate(source, caller)
  local path = caller and caller.source:match("^@(.*)")
  local script = (path and readFile(path) or ""):gsub("\r\n", "\n")
  local at = script:find(source, 1, true)
  if not (path and at) then return "shader", 1 end
  return path, select(2, script:sub(1, at - 1):gsub("\n", "")) + 1
end

--- Compiles a compute shader. It gets K's numbers as #defines, and `struct Unit`.
---@param source string
---@param name? string for errors; by default the script's own file and lines
---@return kessrel.Program
function gpu.compile(source, name)
  check.text("gpu.compile: source", source)
  if name == nil then return program.new({ source }, locate(source, debug.getinfo(2, "S"))) end
  return program.new({ source }, check.text("gpu.compile: name", name), 1)
end

--- Compiles the compute shader in a file.
---@param path string
---@return kessrel.Program
function gpu.load(path)
  local source, message = readFile(check.text("gpu.load: path", path))
  if not source then error("gpu.load: " .. message, 2) end
  return program.new({ check.text("gpu.load: " .. path, source) }, path, 1)
end

gpu.canvas = canvas.new

--- Describes the current context, after making one if there is none.
---@return kessrel.GpuInfo
function gpu.info()
  local renderer, version, context, blockSize = gl.info()
  return { renderer = renderer, version = version, context = context, blockSize = blockSize }
end

--- Destroys the context that this module made, and all that is in it. A host's is left alone.
function gpu.release() gl.release() end

return gpu
