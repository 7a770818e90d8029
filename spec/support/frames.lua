-- Drawing on a black canvas and measuring what was drawn, for the specs of game.sim.draw.
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")

local frames = { width = 128, height = 96 }

-- Gives the bounds, count and centre of the pixels that are not black, `at(x, y)`, and `bytes`.
function frames.of(paint)
  local canvas <close> = gpu.canvas(frames.width, frames.height)
  canvas:render(paint)
  local bytes = buffer.tostring(canvas:pixels())
  local frame = { bytes = bytes, count = 0, x = 0, y = 0, left = math.huge, top = math.huge,
    right = 0, bottom = 0 }
  function frame.at(x, y)
    return (string.unpack(">I3", bytes, 4 * (y // 1 * frames.width + x // 1) + 1))
  end
  for y = 0, frames.height - 1 do
    for x = 0, frames.width - 1 do
      if frame.at(x, y) ~= 0 then
        frame.count, frame.x, frame.y = frame.count + 1, frame.x + x + 0.5, frame.y + y + 0.5
        frame.left, frame.right = math.min(frame.left, x), math.max(frame.right, x + 1)
        frame.top, frame.bottom = math.min(frame.top, y), math.max(frame.bottom, y + 1)
      end
    end
  end
  frame.x, frame.y = frame.x / frame.count, frame.y / frame.count
  frame.bounds = { frame.left, frame.top, frame.right, frame.bottom }
  return frame
end

-- A TGA file of two pixels by two: red and green over blue and a clear white.
frames.TGA = string.pack("<BBBxxxxxxxxxI2I2BB", 0, 0, 2, 2, 2, 32, 0x28)
  .. "\0\0\255\255\0\255\0\255\255\0\0\255\255\255\255\0"

-- A TrueType file, as a string, whose letter A is a square of half an em that stands on the line.
function frames.font()
  local tables = {
    cmap = string.pack(">I2I2I2I2I4I2I2I2I2I2I2", 0, 1, 3, 1, 12, 6, 12, 0, 65, 1, 1),
    glyf = string.pack(">i2i2i2i2i2I2I2BBBB" .. ("i2"):rep(8) .. "xx", 1, 0, 0, 500, 500, 3, 0,
      1, 1, 1, 1, 0, 0, 500, 0, 0, 500, 0, -500),
    head = ("\0"):rep(18) .. string.pack(">I2", 1000) .. ("\0"):rep(36),
    hhea = string.pack(">I4i2i2c26I2", 0x10000, 800, -200, "", 2),
    hmtx = string.pack(">I2i2I2i2", 300, 0, 600, 0),
    loca = string.pack(">I2I2I2xx", 0, 0, 18),
    maxp = string.pack(">I4I2xx", 0x5000, 2),
  }
  local head, body = string.pack(">I4I2c6", 0x10000, 7, ""), ""
  for tag in ("cmap glyf head hhea hmtx loca maxp"):gmatch("%a+") do
    local sum = 0
    for at = 1, #tables[tag], 4 do sum = sum + string.unpack(">I4", tables[tag], at) end
    head = head .. string.pack(">c4I4I4I4", tag, sum & 0xffffffff, 124 + #body, #tables[tag])
    body = body .. tables[tag]
  end
  return head .. body
end

return frames
