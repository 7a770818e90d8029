-- Drawing a crowd and measuring the picture.
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")

local pictures = {}

local SIDE = 96
pictures.SIDE = SIDE

-- Looks straight down on `metres` of ground each way from the origin, with +X right and +Z down.
function pictures.fromAbove(metres)
  local s = 1 / metres
  return { matrix = { s, 0, 0, 0, 0, 0, -0.01, 0, 0, -s, 0, 0, 0, 0, 0, 1 } }
end

-- The pixels of a crowd on white, with no shadows unless the options ask for them.
function pictures.draw(army, camera, options)
  local canvas <close> = gpu.canvas(SIDE, SIDE)
  canvas:render(function() army:draw(camera, options or { shadows = false }) end, { 1, 1, 1 })
  return buffer.tostring(canvas:pixels())
end

-- Of the pixels that are not white: how many, their centre, their bounds and their mean colour.
function pictures.measure(pixels)
  local m = { count = 0, x = 0, y = 0, red = 0, green = 0, blue = 0, left = SIDE, right = -1,
    top = SIDE, bottom = -1 }
  for at = 0, #pixels // 4 - 1 do
    local red, green, blue = pixels:byte(4 * at + 1, 4 * at + 3)
    if red + green + blue < 3 * 255 then
      local x, y = at % SIDE, at // SIDE
      m.count, m.x, m.y = m.count + 1, m.x + x + 0.5, m.y + y + 0.5
      m.red, m.green, m.blue = m.red + red, m.green + green, m.blue + blue
      m.left, m.right = math.min(m.left, x), math.max(m.right, x)
      m.top, m.bottom = math.min(m.top, y), math.max(m.bottom, y)
    end
  end
  for _, mean in ipairs({ "x", "y", "red", "green", "blue" }) do m[mean] = m[mean] / m.count end
  return m
end

-- A flat square, `side` metres across, that lies face up at a height of 1 m.
function pictures.square(side, color)
  local r = side / 2
  return {
    vertices = { { -r, 1, -r }, { -r, 1, r }, { r, 1, r }, { r, 1, -r } },
    indices = { 1, 2, 3, 1, 3, 4 }, color = color,
  }
end

return pictures
