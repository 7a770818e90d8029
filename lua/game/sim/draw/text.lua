-- Lays text out and draws it. Each glyph is shaded once for each size, onto one sheet, which starts
-- afresh when it is full.

local buffer = require("game.sim.buffer")
local gl = require("game.sim.gpu.native")
local shared = require("game.sim.draw.gpu")
local view = require("game.sim.view")

local SIDE, ROOM = 1024, 256 -- pixels along the sheet; glyphs to a draw
local NEWLINE, RETURN, TAB, SPACE, MARK, REPLACEMENT = 10, 13, 9, 32, 0xfeff, 0xfffd
local TAB_STOP = 2 -- ems

---@class kessrel.Glyph
---@field index integer the font's own number for it
---@field left integer
---@field top integer
---@field width integer
---@field height integer
---@field advance number
---@field x? integer where it is on the sheet
---@field y? integer

local text = {}

local brush = shared.brush("draw_text.vert", "draw_text.frag",
  { { false, "f32x4 f32x2", instanced = true }, pass = "overlay", count = 6 })

local sheet, texture, changed, shelfX, shelfY, shelfHeight
local glyphs = setmetatable({}, { __mode = "k" }) -- by face, then by size and code
local queue, queued = {}, 0
for column = 1, 6 do queue[column] = view.new("f32", ROOM) end

local function flush()
  if queued == 0 then return end
  local count = queued
  queued = 0
  if not (texture and texture:valid()) then
    texture, changed = gl.newTexture("r8", SIDE, SIDE), true
  end
  if changed then texture:upload(sheet) end
  brush.uniforms.sheet, changed = texture, false
  shared.paintRows(brush, nil, 0, count, 1, table.unpack(queue))
end

local function startSheet()
  sheet, shelfX, shelfY, shelfHeight = sheet or buffer.create(SIDE * SIDE), 0, 0, 0
  for face in next, glyphs do glyphs[face] = nil end
end

---@param face kessrel.Face
---@return kessrel.Glyph
local function glyphOf(face, code, size)
  local known, key = glyphs[face] or {}, size << 21 | code
  if not known[key] then
    local index, left, top, width, height, advance = face.native:glyph(code, size)
    glyphs[face], known[key] = known,
      { index = index, left = left, top = top, width = width, height = height, advance = advance }
  end
  return known[key]
end

---@param face kessrel.Face
---@param glyph kessrel.Glyph
local function shade(face, glyph, code, size)
  if not sheet then startSheet() end
  if shelfX + glyph.width > SIDE then shelfX, shelfY, shelfHeight = 0, shelfY + shelfHeight, 0 end
  if shelfY + glyph.height > SIDE then
    flush()
    startSheet()
  end
  face.native:shade(code, size, sheet, SIDE, shelfX, shelfY)
  glyph.x, glyph.y, changed = shelfX, shelfY, true
  shelfX, shelfHeight = shelfX + glyph.width, math.max(shelfHeight, glyph.height)
end

---@param glyph kessrel.Glyph
local function enqueue(face, glyph, code, size, x, y)
  if glyph.width == 0 or math.max(glyph.width, glyph.height) > SIDE then return end
  if not glyph.x then shade(face, glyph, code, size) end
  queue[1][queued], queue[2][queued] = (x + 0.5) // 1 + glyph.left, y + glyph.top
  queue[3][queued], queue[4][queued] = glyph.width, glyph.height
  queue[5][queued], queue[6][queued] = glyph.x, glyph.y
  queued = queued + 1
  if queued == ROOM then flush() end
end

--- The code point at a byte, and the next byte. A byte that is no UTF-8 is one unknown character.
local function decode(line, at)
  local code = line:byte(at)
  if code < 0x80 then return code, at + 1 end
  if not utf8.len(line, at, at) then return REPLACEMENT, at + 1 end
  code = utf8.codepoint(line, at)
  return code, at + (code < 0x800 and 2 or code < 0x10000 and 3 or 4)
end

--- Follows the line that starts at byte `at`, and draws it if there is an `x`.
---@param face kessrel.Face
---@return number width, integer? next where another line starts
local function walk(face, size, given, at, x, y)
  local pen, last, kerning = 0.0, nil, face.kerning
  while at <= #given do
    local code
    code, at = decode(given, at)
    if code == NEWLINE then return pen, at end
    if code == TAB then
      pen, last = (pen // (TAB_STOP * size) + 1) * TAB_STOP * size, nil
    elseif code ~= RETURN and code ~= MARK then
      local glyph = glyphOf(face, code, size)
      if last then
        local pair = last << 32 | glyph.index
        kerning[pair] = kerning[pair] or face.native:kerning(last, glyph.index)
        pen = pen + kerning[pair] * size
      end
      if x and code ~= SPACE then enqueue(face, glyph, code, size, x + pen, y) end
      pen, last = pen + glyph.advance, glyph.index
    end
  end
  return pen, nil
end

local function lineHeight(face, size)
  return math.floor((face.ascent + face.descent) * size + 0.5)
end

---@param face kessrel.Face
---@param size integer
---@param given string
---@return integer width, integer height
function text.measure(face, size, given)
  local widest, lines, at = 0, 0, 1
  while at do
    local width, next = walk(face, size, given, at)
    widest, lines, at = math.max(widest, width), lines + 1, next --[[@as integer]]
  end
  return math.ceil(widest - 1e-3), lines * lineHeight(face, size)
end

---@param face kessrel.Face
---@param style table as draw.lua has checked it
---@param given string
function text.draw(face, style, given, x, y)
  local size, at = style.size, 1
  shared.set(brush, "viewport", shared.viewport("draw.text"))
  shared.set(brush, "color", style.color, style.alpha)
  y, queued = (y + face.ascent * size + 0.5) // 1, 0
  while at do
    local left = style.align > 0 and x - style.align * walk(face, size, given, at) or x
    at = select(2, walk(face, size, given, at, left, y))
    y = y + lineHeight(face, size)
  end
  flush()
end

return text
