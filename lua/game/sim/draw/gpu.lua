-- What every call of game.sim.draw keeps on the GPU: its programs, its buffers of rows and its
-- textures. Each is made at its first use, and again if it went with its context.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local program = require("game.sim.gpu.program")

local BATCH = 1 << 16 -- rows to a draw

local shared = {}

--- One of draw's ways to draw, with the tables that it fills again at each use.
---@class kessrel.Brush
---@field names string[] of its shaders
---@field program? kessrel.Program
---@field uniforms table<string, any>
---@field draw kessrel.Draw
---@field stream? kessrel.Stream of its rows

---@param vertex string
---@param fragment string
---@param draw table a kessrel.Draw; its last stream gets the rows
---@return kessrel.Brush
function shared.brush(vertex, fragment, draw)
  return { names = { vertex, fragment }, uniforms = {}, draw = draw, stream = draw[#draw] }
end

--- Sets a uniform that is a vector, in the list that it had.
---@param brush kessrel.Brush
---@param name string
function shared.set(brush, name, x, y, z)
  local list = brush.uniforms[name] or {}
  brush.uniforms[name], list[1], list[2], list[3] = list, x, y, z
end

--- The size of what is being drawn into.
---@param call string
---@return integer width, integer height
function shared.viewport(call)
  local width, height = gl.viewport()
  if not width then
    error(call .. ": no framebuffer is bound; draw inside a window's `draw`, or canvas:render",
      check.caller())
  end
  return math.max(width, 1), math.max(height, 1)
end

---@param brush kessrel.Brush
function shared.paint(brush)
  brush.program = brush.program or program.embedded(brush.names)
  program.draw(brush.program, brush.uniforms, brush.draw)
end

--- Draws an instance for each row of the columns, which are in the order of the shader's inputs.
--- `before` is told the greatest value of the first column.
---@param brush kessrel.Brush
---@param before? fun(brush: kessrel.Brush, greatest: number)
---@param ... kessrel.RowColumn
function shared.paintRows(brush, before, first, count, mask, ...)
  local stream, stride = assert(brush.stream), 4 * select("#", ...)
  if not (stream[1] and stream[1]:valid()) then stream[1] = gl.newBuffer(stride, stride) end
  for from = first, first + count - 1, BATCH do
    local kept, greatest =
      gl.writeRows(stream[1], from, math.min(BATCH, first + count - from), mask, ...)
    if kept > 0 then
      brush.draw.instances = kept
      if before then before(brush, greatest) end
      shared.paint(brush)
    end
  end
end

--- Pixels that go to the GPU when they are first drawn.
---@class kessrel.Picture
---@field width integer
---@field height integer
---@field pixels kessrel.Buffer|string
---@field sampling "clamp"|"repeat"
---@field texture? any

---@type kessrel.Picture
local WHITE = { width = 1, height = 1, pixels = "\255\255\255\255", sampling = "clamp" }

---@param picture? kessrel.Picture white if absent
---@return any
function shared.texture(picture)
  picture = picture or WHITE
  if not (picture.texture and picture.texture:valid()) then
    local texture = gl.newTexture("rgba8", picture.width, picture.height, picture.sampling)
    texture:upload(picture.pixels)
    picture.texture = texture
  end
  return picture.texture
end

return shared
