-- The GPU for a script's own use: buffers kept by name, and compute programs over them. It works in
-- the host's context, or makes one, and leaves the host's bindings as it found them.

local check = require("game.sim.gpu.check")
local core = require("game.sim.core")
local gl = require("game.sim.gpu.native")

local MAX_BYTES = 1 << 30

---@alias kessrel.Memory kessrel.Buffer|kessrel.View

---@class kessrel.GpuBuffer
---@field id integer its name to OpenGL, or 0 once it is closed
---@field size integer in bytes
---@field stride? integer the bytes of one record, if that was given
---@field upload fun(self: kessrel.GpuBuffer, from: kessrel.Memory|string, offset?: integer)
---@field download fun(self: kessrel.GpuBuffer, to?: kessrel.Memory, offset?: integer): any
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

--- Describes the current context, after making one if there is none.
---@return kessrel.GpuInfo
function gpu.info()
  local renderer, version, context, blockSize = gl.info()
  return { renderer = renderer, version = version, context = context, blockSize = blockSize }
end

--- Destroys the context that this module made, and all that is in it. A host's is left alone.
function gpu.release() gl.release() end

return gpu
