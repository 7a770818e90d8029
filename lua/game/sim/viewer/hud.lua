-- The text over the picture: the battle's counts and wave, its outcome, the times, and the keys.

local draw = require("game.sim.draw")

local WHITE, GREY, GOLD = 0xf4f4f4, 0xb4bcc4, 0xffd866
local PANEL, BOX = { color = 0x10141c, alpha = 0.72 }, { color = GOLD, thickness = 1 }
local KIND_COLORS = { 0x70b0ff, 0xff8c4a, 0xd890f0, 0xb4f050 }
local MAX_CASTES = 12 -- rows
local LINE, MARGIN, GAP = 1.3, 0.6, 1.2 -- in ems

local hud = {}

--- A label, a value that is set to the right of it, and a colour.
---@alias kessrel.HudRow {[1]: string, [2]: string?, [3]: integer?}

-- In a Turkish locale, string.upper gives an i no ASCII capital.
local function capitals(text)
  return (text:gsub("[a-z]", function(letter) return string.char(letter:byte() - 32) end))
end

--- Draws a panel of rows. `across` and `down` are 0 for the left or top, and 1 for the other side.
---@param page {width: number, height: number, size: number}
---@param rows kessrel.HudRow[]
---@param across number
---@param down number
---@param zoom? integer
local function panel(page, rows, across, down, zoom)
  local size, inner = page.size * (zoom or 1), 0
  local label, value = { size = size }, { size = size, color = WHITE, align = "right" }
  for _, row in ipairs(rows) do
    local beside = row[2] and GAP * size + draw.measure(row[2], value) or 0
    inner = math.max(inner, draw.measure(row[1], label) + beside)
  end
  local margin, inset = MARGIN * size, MARGIN * page.size
  local width, height = inner + 2 * margin, #rows * LINE * size + margin
  local left = inset + across * (page.width - 2 * inset - width)
  local top = inset + down * (page.height - 2 * inset - height)
  draw.rectangle(left, top, width, height, PANEL)
  for index, row in ipairs(rows) do
    local y = top + 0.6 * margin + (index - 1) * LINE * size
    label.color = row[3] or GREY
    draw.text(row[1], left + margin, y, label)
    if row[2] then draw.text(row[2], left + margin + inner, y, value) end
  end
end

---@param battle kessrel.Battle
---@param colors? integer[] of the sides, if their units wear them
---@return kessrel.HudRow[]
function hud.battleRows(battle, colors)
  local status, seconds = battle:status(), battle.tick // battle.RATE
  local rows = { { battle.name, ("%d:%02d"):format(seconds // 60, seconds % 60), GOLD } }
  if status.waves ~= 0 then
    rows[2] = { "wave", status.wave .. (status.waves and " of " .. status.waves or "") }
  end
  local shown = 0
  for _, caste in ipairs(battle.castes) do
    if caste.groups > 0 and shown < MAX_CASTES then
      local plural = caste.name:find("[sxy]$") and caste.name or caste.name .. "s"
      local color = not colors and KIND_COLORS[caste.kind] or nil
      rows[#rows + 1] = { plural, tostring(status.counts[caste.name]), color }
      shown = shown + 1
    end
  end
  for number, color in ipairs(colors or {}) do
    rows[#rows + 1] = { battle.sides[number].name, nil, color }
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
---@field box? number[] two corners

---@param scene kessrel.Scene
---@param extras kessrel.HudExtras what only a window has
function hud.draw(scene, extras)
  local battle, box = scene.battle, extras.box
  local width, height = scene.camera.screen.width, scene.camera.screen.height
  if box then draw.rectangle(box[1], box[2], box[3] - box[1], box[4] - box[2], BOX) end
  -- In a thumbnail the text would be all there is to see.
  if width < 240 or height < 160 then return end
  local page = { width = width, height = height }
  page.size = math.max(10, math.min(width // 72, height // 40))
  panel(page, hud.battleRows(battle, scene.dress.tint and scene.dress.colors), 0, 0)
  if battle.outcome then panel(page, { { capitals(battle.outcome), nil, GOLD } }, 0.5, 0.1, 3) end
  if extras.times then panel(page, extras.times, 1, 0) end
  if extras.note then panel(page, { { extras.note, nil, WHITE } }, 0, 1) end
  if extras.keys then panel(page, extras.keys, 0.5, 0.5) end
end

return hud
