-- A compute shader of a script's own: it counts the living units in each cell of the field, and the
-- script reads the counts back and prints them as a map.
--
--   lua5.4 examples/heatmap.lua [TICKS]      with the rock installed, or a checkout on Lua's paths

local Battle = require("game.sim.battle")
local gpu = require("game.sim.gpu")
local view = require("game.sim.view")

local COLUMNS, ROWS = 72, 24
local SHADES = ".:-=+*#%@"

-- `Unit` and UNIT_STATE_DYING come from gpu, which puts them before every shader.
local count <close> = gpu.compile([[
layout(local_size_x = 64) in;

layout(std430) readonly buffer Units { Unit units[]; };
layout(std430) buffer Cells { uint cells[]; };

uniform vec2 field;
uniform ivec2 grid;

void main() {
  uint slot = gl_GlobalInvocationID.x;
  if (slot >= uint(units.length())) return; // the last work group runs past the table
  Unit unit = units[slot];
  if (unit.state == UNIT_STATE_EMPTY || unit.state == UNIT_STATE_DYING) return;
  ivec2 cell = clamp(ivec2((vec2(unit.x, unit.z) / field + 0.5) * grid), ivec2(0), grid - 1);
  atomicAdd(cells[cell.y * grid.x + cell.x], 1u);
}
]])

local battle = Battle.new({ scenario = "full" })
for _ = 1, tonumber(arg[1]) or 120 do battle:step() end
local U = battle.units
U.upload()

local cells <close> = gpu.buffer("heatmap", COLUMNS * ROWS * 4)
count:run(U.capacity, {
  Units = U.ensure(), Cells = cells,
  field = { battle.field.width, battle.field.depth }, grid = { COLUMNS, ROWS },
})
local heat = cells:download(view.new("u32", COLUMNS * ROWS))

local total, most = 0, 0
for _, units in pairs(heat) do total, most = total + units, math.max(most, units) end
for row = ROWS - 1, 0, -1 do
  for column = 0, COLUMNS - 1 do
    local shade = math.ceil(heat[row * COLUMNS + column] / math.max(most, 1) * #SHADES)
    io.write(shade > 0 and SHADES:sub(shade, shade) or " ")
  end
  io.write("\n")
end
print(("%d living units at tick %d, at most %d in a cell"):format(total, battle.tick, most))
