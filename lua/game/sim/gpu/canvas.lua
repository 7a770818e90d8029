-- A picture to draw into where no host has bound one: for specs, screenshots and windows.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")

local MAX_SIDE, BLACK = 8192, { 0, 0, 0 }

local color = {}

---@class kessrel.Canvas
---@field width integer
---@field height integer
---@field package samples integer
---@field package native any nil once it is closed
local Canvas = {}
Canvas.__index = Canvas
Canvas.__name = "game.sim.gpu.canvas"

--- What `native:begin` returned: where draws went before. One is kept for the next render.
local Restorer, spare = {}, nil

function Restorer.__close(before)
  gl.retarget(table.unpack(before))
  spare = before
end

local function restorer(...)
  local before = spare or setmetatable({}, Restorer)
  spare, before[1], before[2], before[3], before[4], before[5], before[6] = nil, ...
  return before
end

---@param self any
local function checkSelf(self)
  if getmetatable(self) ~= Canvas then check.refuse("canvas: self", "a canvas", self) end
end

---@param self kessrel.Canvas
---@return any
local function nativeOf(self)
  checkSelf(self)
  return self.native or error("canvas: the canvas is closed", check.caller())
end

--- Clears the canvas and calls `draw` with it bound. Then it binds again whatever was bound.
---@param draw fun()
---@param background? number[] red, green and blue, from 0 to 1; black if absent
function Canvas:render(draw, background)
  if type(draw) ~= "function" then check.refuse("canvas:render: draw", "a function", draw) end
  if background == nil then background = BLACK end
  check.numbers("canvas:render: background", background, 3, 0, 1, color)
  if not nativeOf(self):valid() then
    self.native = gl.newCanvas(self.width, self.height, self.samples)
  end
  local _ <close> = restorer(self.native:begin(color[1], color[2], color[3], 1))
  draw()
end

--- A new buffer of red, green, blue and alpha bytes, the top row first.
---@return kessrel.Buffer
function Canvas:pixels() return nativeOf(self):pixels() end

--- Writes a PNG file.
---@param path string
function Canvas:save(path)
  local saved, message = nativeOf(self):save(check.text("canvas:save: path", path))
  if not saved then error("cannot write the picture " .. message, check.caller()) end
end

--- Frees the video memory now. Safe to repeat.
function Canvas:close()
  checkSelf(self)
  if self.native then self.native:close() end
  self.native = nil
end
Canvas.__close = Canvas.close

local canvas = { MAX_SIDE = MAX_SIDE }

---@param width integer
---@param height integer
---@param smooth? boolean four samples a pixel, for smooth edges
---@return kessrel.Canvas
function canvas.new(width, height, smooth)
  width = check.integer("gpu.canvas: width", width, 1, MAX_SIDE)
  height = check.integer("gpu.canvas: height", height, 1, MAX_SIDE)
  if smooth ~= nil and type(smooth) ~= "boolean" then
    check.refuse("gpu.canvas: smooth", "a boolean", smooth)
  end
  local self = setmetatable({ width = width, height = height, samples = smooth and 4 or 1 }, Canvas)
  self.native = gl.newCanvas(width, height, self.samples)
  self:render(function() end)
  return self
end

--- Copies a canvas to the window.
---@param self kessrel.Canvas
function canvas.show(self) nativeOf(self):show() end

return canvas
