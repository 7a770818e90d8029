-- Reads the output of `make bench BENCH=passes`, and writes an SVG of each pass's speed as a
-- multiple of tuned LuaJIT's:
--
--   make -s bench BENCH=passes | lua5.4 tools/chart.lua >docs/images/passes.svg

local MEAN = "geometric mean"
local WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 780, 140, 50, 74, 11, 12

local passes, byName = {}, {}
for line in io.lines() do
  local name, contest, ratio = line:match("^%s+([%w_ ]+): (.- against .-)%s+([%d.]+) x speed")
  if name and (name == MEAN or not name:find(" ")) then
    if not byName[name] then
      byName[name] = { name = name }
      passes[#passes + 1] = byName[name]
    end
    byName[name][contest] = tonumber(ratio)
  end
end

local function baked(pass) return pass["baked against tuned LuaJIT"] end

local SERIES = {
  { title = "Kessrel, baked", colour = "#0b62c4", speed = baked },
  { title = "Kessrel, on the lanes", colour = "#8fc1f2",
    speed = function(pass) return pass["the lanes against tuned LuaJIT"] end },
  { title = "tuned scalar C", colour = "#e08a1e",
    speed = function(pass) return baked(pass) / pass["baked against scalar C"] end },
}

-- Other suites have rows of the same form, but not all of these.
local rows, most = {}, 1
for _, pass in ipairs(passes) do
  if baked(pass) then
    rows[#rows + 1] = pass
    for _, series in ipairs(SERIES) do most = math.max(most, math.ceil(series.speed(pass))) end
  end
end
if not byName[MEAN] then
  io.stderr:write("chart: the input is not the whole output of `make bench BENCH=passes`\n")
  os.exit(1)
end
table.sort(rows, function(a, b)
  if (a.name == MEAN) ~= (b.name == MEAN) then return b.name == MEAN end
  return baked(a) > baked(b)
end)

local function put(format, ...) io.write(format:format(...), "\n") end
local function across(speed) return LEFT + speed / most * (WIDTH - LEFT - RIGHT) end
local function label(x, y, text, style)
  put('<text x="%.0f" y="%.0f"%s>%s</text>', x, y, style, text)
end
local function box(x, y, width, colour)
  put('<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>', x, y, width, BAR - 1, colour)
end

local pitch = #SERIES * BAR + GAP
local bottom = TOP + #rows * pitch
put('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" '
  .. 'font-size="13" fill="#222">', WIDTH, bottom + 28)
put('<rect width="100%%" height="100%%" fill="white"/>')
label(LEFT, 24, "Speed as a multiple of tuned LuaJIT's, on one core",
  ' font-size="16" font-weight="bold"')
for place, series in ipairs(SERIES) do
  box(LEFT + (place - 1) * 170, 40, 16, series.colour)
  label(LEFT + (place - 1) * 170 + 22, 50, series.title, "")
end
for speed = 0, most do
  put('<path d="M%.0f %dV%d" stroke="%s"/>', across(speed), TOP - GAP // 2, bottom,
    speed == 1 and "#222" or "#ddd")
  label(across(speed), bottom + 18, speed == 1 and "LuaJIT" or speed .. "×",
    ' text-anchor="middle"')
end
for place, pass in ipairs(rows) do
  local y = TOP + (place - 1) * pitch
  label(LEFT - 8, y + BAR * 2 - 1, pass.name,
    ' text-anchor="end"' .. (pass.name == MEAN and ' font-weight="bold" font-size="12"' or ""))
  for k, series in ipairs(SERIES) do
    local speed = series.speed(pass)
    box(LEFT, y + (k - 1) * BAR, across(speed) - LEFT, series.colour)
    label(across(speed) + 4, y + k * BAR - 2, ("%.1f"):format(speed), ' font-size="10"')
  end
end
put("</svg>")
