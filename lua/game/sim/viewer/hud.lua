-- The text over the picture: the battle's counts and wave, its outcome, the times, and the keys.
-- It lays panels out as the vertices of shaders/hud.vert, and draws nothing itself.

local Battle = require("game.sim.battle")
local gl = require("game.sim.gpu.native")

-- Bytes in the order red, green, blue, alpha.
local WHITE, GREY, GOLD, PANEL = 0xfff4f4f4, 0xffc4bcb4, 0xff66d8ff, 0xb81c1410
local KIND_COLORS = { 0xffffb070, 0xff4a8cff, 0xfff090d8, 0xff50f0b4 }
local MAX_CASTES = 12 -- rows
local LINE, MARGIN, GAP = 12, 5, 10 -- in the font's units

local hud = { LAYOUT = "f32x2 u8x4", STRIDE = 12 }

--- A label, a value that is set to the right of it, and a colour.
---@alias kessrel.HudRow {[1]: string, [2]: string?, [3]: integer?}

local function widthOf(text) return select(2, gl.text(text, 0, 0, 1, 0)) end

-- In a Turkish locale, string.upper gives an i no ASCII capital.
local function capitals(text)
  return (text:gsub("[a-z]", function(letter) return string.char(letter:byte() - 32) end))
end

local function rectangle(left, top, right, bottom, color)
  local function corner(x, y) return string.pack("<ffI4", x, y, color) end
  return corner(left, top) .. corner(right, top) .. corner(right, bottom)
    .. corner(left, top) .. corner(right, bottom) .. corner(left, bottom)
end

--- Adds a panel of rows. `across` and `down` are 0 for the left or top, and 1 for the other side.
---@param page {width: integer, height: integer, scale: integer}
---@param rows kessrel.HudRow[]
---@param across number
---@param down number
---@param zoom? integer
local function panel(page, rows, across, down, zoom)
  local scale, inner = page.scale * (zoom or 1), 0
  for _, row in ipairs(rows) do
    inner = math.max(inner, widthOf(row[1]) + (row[2] and GAP + widthOf(row[2]) or 0))
  end
  local width, height = (inner + 2 * MARGIN) * scale, (#rows * LINE + 2 * MARGIN - 4) * scale
  local inset = MARGIN * page.scale
  local left = (inset + across * (page.width - 2 * inset - width)) // 1
  local top = (inset + down * (page.height - 2 * inset - height)) // 1
  page[#page + 1] = rectangle(left, top, left + width, top + height, PANEL)
  for index, row in ipairs(rows) do
    local x, y = left + MARGIN * scale, top + (MARGIN + (index - 1) * LINE) * scale
    page[#page + 1] = gl.text(row[1], x, y, scale, row[3] or GREY)
    if row[2] then
      page[#page + 1] = gl.text(row[2], x + (inner - widthOf(row[2])) * scale, y, scale, WHITE)
    end
  end
end

---@param battle kessrel.Battle
---@return kessrel.HudRow[]
function hud.battleRows(battle)
  local status, seconds = battle:status(), battle.tick // Battle.RATE
  local rows = { { battle.name:sub(1, 32), ("%d:%02d"):format(seconds // 60, seconds % 60), GOLD } }
  if status.waves ~= 0 then
    rows[2] = { "wave", status.wave .. (status.waves and " of " .. status.waves or "") }
  end
  local shown = 0
  for _, caste in ipairs(battle.castes) do
    if caste.groups > 0 and shown < MAX_CASTES then
      local plural = caste.name:find("[sxy]$") and caste.name or caste.name .. "s"
      rows[#rows + 1] = { plural, tostring(status.counts[caste.name]), KIND_COLORS[caste.kind] }
      shown = shown + 1
    end
  end
  if battle.winner and #battle.sides > 2 then
    rows[#rows + 1] = { "winner", battle.winner, GOLD }
  end
  return rows
end

---@class kessrel.HudExtras
---@field times? kessrel.HudRow[]
---@field keys? kessrel.HudRow[]
---@field note? string

---@param battle kessrel.Battle
---@param width integer
---@param height integer
---@param extras kessrel.HudExtras what only a window has
---@return string[]
function hud.layOut(battle, width, height, extras)
  local page = { width = width, height = height }
  page.scale = math.max(1, math.min(width // 640, height // 360))
  -- In a thumbnail the text would be all there is to see.
  if width < 240 or height < 160 then return page end
  panel(page, hud.battleRows(battle), 0, 0)
  if battle.outcome then panel(page, { { capitals(battle.outcome), nil, GOLD } }, 0.5, 0.1, 3) end
  if extras.times then panel(page, extras.times, 1, 0) end
  if extras.note then panel(page, { { extras.note, nil, WHITE } }, 0, 1) end
  if extras.keys then panel(page, extras.keys, 0.5, 0.5) end
  return page
end

return hud
