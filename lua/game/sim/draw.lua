-- Drawing for a game: text and shapes on the screen, here, and what stands in the scene, in draw/.
-- Each call draws at once into the bound framebuffer, and makes no garbage.

require("game.sim.core") -- first, so that another Lua version is told why it fails

local check = require("game.sim.gpu.check")
local files = require("game.sim.draw.files")
local land = require("game.sim.draw.land")
local scene = require("game.sim.draw.scene")
local shared = require("game.sim.draw.gpu")
local text = require("game.sim.draw.text")

local FAR, MAX_SIZE = 1e9, 512
local ALIGNS = { left = 0, centre = 0.5, center = 0.5, right = 1 }

--- A colour by itself, 0xRRGGBB, will do for a style.
---@class kessrel.Style
---@field color? integer white if absent
---@field alpha? number from 0, unseen, to 1
---@field thickness? number of a line, or of a rectangle that is only an outline
---@field width? number of an image
---@field height? number
---@field size? number of text: the pixels to an em, 16 if absent
---@field font? kessrel.Font
---@field align? "left"|"centre"|"right" which part of each line is at `x`

local function finite(path, value) return check.number(path, value, -FAR, FAR) end

local function length(path, value) return check.number(path, value, 0, FAR) end

local CHECKS = {
  color = function(path, value) return check.integer(path, value, 0, 0xffffff) end,
  alpha = function(path, value) return math.max(0, math.min(1, finite(path, value))) end,
  thickness = length, width = finite, height = finite,
  size = function(path, value) return math.floor(check.number(path, value, 1, MAX_SIZE) + 0.5) end,
  font = files.face,
  align = function(path, value)
    return ALIGNS[value] or check.refuse(path, '"left", "centre" or "right"', value)
  end,
}

--- A function that checks the styles of one call. It gives them in a table that it keeps.
---@param call string
---@param defaults table<string, any> false for a key that has none
---@return fun(given: any): table
local function styles(call, defaults)
  defaults.color, defaults.alpha = 0xffffff, 1
  local whole, paths, style = call .. ": style", {}, {}
  for name in pairs(defaults) do paths[name] = call .. ": " .. name end
  return function(given)
    for name, value in next, defaults do style[name] = value end
    if type(given) == "table" then
      check.keys(whole, given, paths)
      for name, path in next, paths do
        if given[name] ~= nil then style[name] = CHECKS[name](path, given[name]) end
      end
    elseif type(given) == "number" then
      style.color = CHECKS.color(paths.color, given)
    elseif given ~= nil then
      check.refuse(whole, "a colour such as 0xff8000, or a table", given)
    end
    return style
  end
end

local quad = shared.brush("draw_quad.vert", "draw_image.frag", { pass = "overlay", count = 6 })

--- A parallelogram from a corner, along two edges.
local function paint(call, style, picture, x, y, acrossX, acrossY, downX, downY)
  shared.set(quad, "viewport", shared.viewport(call))
  shared.set(quad, "color", style.color, style.alpha)
  shared.set(quad, "origin", x, y)
  shared.set(quad, "across", acrossX, acrossY)
  shared.set(quad, "down", downX, downY)
  quad.uniforms.image = shared.texture(picture)
  shared.paint(quad)
end

---@class kessrel.draw
local draw = {
  loadImage = files.loadImage, loadFont = files.loadFont,
  ground = land.ground, terrain = land.terrain,
  circles = scene.circles, lines = scene.lines, markers = scene.markers, bars = scene.bars,
  meshes = scene.meshes,
}

local rectangleStyle = styles("draw.rectangle", { thickness = 0 })

local function fill(style, x, y, width, height)
  paint("draw.rectangle", style, nil, x, y, width, 0, 0, height)
end

--- In pixels from the top left, as everything on the screen is.
---@param x number
---@param y number
---@param width number to the left if it is negative
---@param height number
---@param style? kessrel.Style|integer
function draw.rectangle(x, y, width, height, style)
  x, y = finite("draw.rectangle: x", x), finite("draw.rectangle: y", y)
  width, height = finite("draw.rectangle: width", width), finite("draw.rectangle: height", height)
  x, y, width, height = math.min(x, x + width), math.min(y, y + height), math.abs(width),
    math.abs(height)
  local checked = rectangleStyle(style)
  local edge = checked.thickness
  if edge == 0 or 2 * edge >= math.min(width, height) then
    fill(checked, x, y, width, height)
  else
    fill(checked, x, y, width, edge)
    fill(checked, x, y + height - edge, width, edge)
    fill(checked, x, y + edge, edge, height - 2 * edge)
    fill(checked, x + width - edge, y + edge, edge, height - 2 * edge)
  end
end

local lineStyle = styles("draw.line", { thickness = 1 })

---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param style? kessrel.Style|integer
function draw.line(x1, y1, x2, y2, style)
  x1, y1 = finite("draw.line: x1", x1), finite("draw.line: y1", y1)
  local dx, dy = finite("draw.line: x2", x2) - x1, finite("draw.line: y2", y2) - y1
  local checked = lineStyle(style)
  local share = checked.thickness / math.max(math.sqrt(dx * dx + dy * dy), 1e-9)
  local sideX, sideY = -dy * share, dx * share
  paint("draw.line", checked, nil, x1 - sideX / 2, y1 - sideY / 2, dx, dy, sideX, sideY)
end

local imageStyle = styles("draw.image", { width = false, height = false })

--- With only one of `width` and `height`, it keeps its shape.
---@param image kessrel.Image
---@param x number of its top left corner
---@param y number
---@param style? kessrel.Style|integer
function draw.image(image, x, y, style)
  local picture = files.picture("draw.image: image", image)
  x, y = finite("draw.image: x", x), finite("draw.image: y", y)
  local checked, aspect = imageStyle(style), picture.width / picture.height
  local width = checked.width or math.abs(checked.height or picture.height) * aspect
  local height = checked.height or math.abs(width) / aspect
  paint("draw.image", checked, picture, x, y, width, 0, 0, height)
end

local textStyle = styles("draw.text", { size = 16, font = false, align = 0 })
local measureStyle = styles("draw.measure", { size = 16, font = false, align = 0 })

local function checkText(path, given)
  if type(given) == "number" then return tostring(given) end
  if type(given) ~= "string" then check.refuse(path, "a string or a number", given) end
  return given
end

--- Draws UTF-8 text, with the top of its first line at `y`.
---@param given string|number
---@param x number
---@param y number
---@param style? kessrel.Style|integer
function draw.text(given, x, y, style)
  given = checkText("draw.text: text", given)
  x, y = finite("draw.text: x", x), finite("draw.text: y", y)
  local checked = textStyle(style)
  text.draw(checked.font or files.builtinFace(), checked, given, x, y)
end

--- The pixels that `draw.text` would take.
---@param given string|number
---@param style? kessrel.Style|integer
---@return integer width, integer height
function draw.measure(given, style)
  given = checkText("draw.measure: text", given)
  local checked = measureStyle(style)
  return text.measure(checked.font or files.builtinFace(), checked.size, given)
end

return draw
