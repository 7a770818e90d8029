-- A scenario's `terrain`: checks it, and paints it on a nav map. docs/scenarios.md has the format.

local data = require("game.sim.data")
local field = require("game.sim.battle.field")
local nav = require("game.sim.nav")
local time = require("game.sim.battle.time")

local abs, max, min, sqrt = math.abs, math.max, math.min, math.sqrt
local integer, list, number = data.integer, data.list, data.number
local optional, record = data.optional, data.record

local MAX_SIDE, MAX_CELLS, MAX_PAINTED = 8192, 1 << 22, 1 << 26
local MAX_SHAPES, MAX_GATES, MAX_METRES = 4000, 64, 10000
local LEAST_BUDGET = 500 -- by default, and otherwise enough to solve the field in a second
local WALL, MUD = 0, 3
local COSTS = { ["."] = 1, ["#"] = WALL, ["~"] = MUD }

local terrain = {}

---@class kessrel.Patch a rectangle, a disc, a ring or a line
---@field x number
---@field z number
---@field width? number
---@field depth? number
---@field radius? number
---@field x2? number
---@field z2? number
---@field thickness? number
---@field [string] any

---@class kessrel.Terrain
---@field cellSize number
---@field rows? string[]
---@field heights? string[]
---@field rise number
---@field hills kessrel.Patch[]
---@field slow kessrel.Patch[]
---@field walls kessrel.Patch[]
---@field gates kessrel.Patch[]
---@field climb number
---@field flows integer
---@field budget integer

-- Checks -----------------------------------------------------------------------------------------

local PLACE, LENGTH = number(-MAX_METRES, MAX_METRES), number(0.01, MAX_METRES)
local MIDDLE, HEIGHT = optional(PLACE, 0), number(-1000, 1000)

--- The check of a shape with some more keys. Its own keys say which shape it is.
---@param more table<string, kessrel.Check>
---@param byLetter? boolean it may instead be a letter of the rows
---@return kessrel.Check
local function shape(more, byLetter)
  local function with(fields)
    for key, check in pairs(more) do fields[key] = check end
    return record(fields)
  end
  local rectangle = with({ x = MIDDLE, z = MIDDLE, width = LENGTH, depth = LENGTH })
  local round = with({ x = MIDDLE, z = MIDDLE, radius = LENGTH, thickness = optional(LENGTH) })
  local line = with({ x = PLACE, z = PLACE, x2 = PLACE, z2 = PLACE, thickness = optional(LENGTH) })
  local letter = with({ letter = data.text(1) })
  return function(value, path)
    local given = type(value) == "table" and value or {}
    if byLetter and given.letter then return letter(value, path) end
    return (given.radius and round or (given.x2 or given.z2) and line or rectangle)(value, path)
  end
end

local HILL = record({
  x = MIDDLE, z = MIDDLE, radius = LENGTH, height = HEIGHT,
  top = optional(number(0, MAX_METRES), 0),
})
local GATE = shape({
  side = optional(data.text(40)), health = optional(number(0.001, 1e9)),
  opens = optional(number(0, 86400)),
}, true)
local ROWS = optional(list(data.text(MAX_SIDE), MAX_SIDE))

local TERRAIN = record({
  cellSize = optional(number(1, 100), 2),
  rows = ROWS,
  heights = ROWS,
  rise = optional(number(-100, 100), 1),
  hills = optional(list(HILL, MAX_SHAPES), {}),
  slow = optional(list(shape({ cost = optional(integer(1, 255), MUD) }), MAX_SHAPES), {}),
  walls = optional(list(shape({}), MAX_SHAPES), {}),
  gates = optional(list(GATE, MAX_GATES), {}),
  climb = optional(number(0, 100), 3),
  flows = optional(integer(1, 64), 16),
  budget = optional(integer(1, 1 << 30)),
})

--- Rows must be alike in length, with no character narrower than a cell, which could be lost.
---@param rows string[]
---@param path string
---@param stray string the pattern of a character that they may not have
---@param allowed string
local function checkRows(rows, path, stray, allowed, checked)
  local cellSize, size = checked.terrain.cellSize, checked.field
  if not rows[1] or rows[1] == "" then error(path .. " must have a row that is not empty", 0) end
  for index, row in ipairs(rows) do
    local name, at = ("%s[%d]"):format(path, index), row:find(stray)
    if at then data.refuse(("character %d of %s"):format(at, name), allowed, row:sub(at, at)) end
    if #row ~= #rows[1] then
      data.refuse(name .. "'s length", "the first row's, %s", #row, #rows[1])
    end
  end
  if #rows[1] > math.ceil(size.width / cellSize) or #rows > math.ceil(size.depth / cellSize) then
    error(("%s has more characters than the field has cells: make terrain.cellSize smaller, or the "
      .. "field larger"):format(path), 0)
  end
end

--- A checked copy of a scenario's terrain replaces it.
---@param checked kessrel.Scenario
---@param SIDE kessrel.Check
function terrain.check(checked, SIDE)
  local given, letters = TERRAIN(checked.terrain, "terrain"), ""
  local cells = checked.field.width * checked.field.depth / (given.cellSize * given.cellSize)
  checked.terrain = given
  given.budget = given.budget or max(LEAST_BUDGET, math.ceil(cells / time.RATE))
  for index, hill in ipairs(given.hills) do
    if hill.top >= hill.radius then
      data.refuse(("terrain.hills[%d].top"):format(index), "below its radius, %s", hill.top,
        hill.radius)
    end
  end
  local text = table.concat(given.rows or {})
  for index, gate in ipairs(given.gates) do
    local path, letter = ("terrain.gates[%d]"):format(index), gate.letter
    gate.side = SIDE(gate.side or checked.sides[1].name, path .. ".side")
    local drawn = letter and letter:find("[A-Za-z]") and text:find(letter)
    if letter and (not drawn or letters:find(letter)) then
      data.refuse(path .. ".letter", "a letter of terrain.rows that no other gate has", letter)
    end
    letters = letters .. (letter or "")
  end
  if given.rows then
    checkRows(given.rows, "terrain.rows", "[^.#~" .. letters .. "]",
      '".", "#", "~" or the letter of a gate', checked)
  end
  if given.heights then
    checkRows(given.heights, "terrain.heights", "[^0-9]", "a digit", checked)
  end
end

-- Shapes -----------------------------------------------------------------------------------------

--- The box round a shape. Nothing is thinner than a cell, so that no wall has a hole.
---@param patch kessrel.Patch
---@return number left, number right, number near, number far
local function bounds(patch, cellSize)
  local half = max(patch.thickness or 0, cellSize) / 2
  local x, z, x2, z2 = patch.x, patch.z, patch.x2 or patch.x, patch.z2 or patch.z
  local wide = max((patch.width or 0) / 2, (patch.radius or 0) + half)
  local deep = max((patch.depth or 0) / 2, (patch.radius or 0) + half)
  return min(x, x2) - wide, max(x, x2) + wide, min(z, z2) - deep, max(z, z2) + deep
end

--- Whether a shape covers a point of its box.
---@param patch kessrel.Patch
local function covers(patch, x, z, cellSize)
  local dx, dz, half = x - patch.x, z - patch.z, max(patch.thickness or 0, cellSize) / 2
  if patch.x2 then
    local runX, runZ = patch.x2 - patch.x, patch.z2 - patch.z
    local along = min(max(0.0, (dx * runX + dz * runZ) / (runX * runX + runZ * runZ)), 1.0)
    dx, dz = dx - runX * along, dz - runZ * along
    return dx * dx + dz * dz <= half * half
  end
  if not patch.radius then return true end
  local distance = sqrt(dx * dx + dz * dz)
  if patch.thickness then return abs(distance - patch.radius) <= half end
  return distance <= max(patch.radius, 0.75 * cellSize)
end

--- The cells of the whole field, each way.
---@param checked kessrel.Setup
---@return integer width, integer depth
local function cellsOf(checked)
  local whole, cellSize = field.whole(checked), checked.scenario.terrain.cellSize
  return math.ceil(whole.width / cellSize), math.ceil(whole.depth / cellSize)
end

--- Refuses a terrain that would be too large at the setup's scale.
---@param checked kessrel.Setup
function terrain.checkSize(checked)
  local given, one, painted = checked.scenario.terrain, checked.scenario.field, 0
  if not given then return end
  local width, depth = cellsOf(checked)
  if max(width, depth) > MAX_SIDE or width * depth > MAX_CELLS then
    error(("the terrain has %d by %d cells, and may have %d each way and %d in all: make "
      .. "terrain.cellSize larger"):format(width, depth, MAX_SIDE, MAX_CELLS), 0)
  end
  for _, patches in ipairs({ given.hills, given.slow, given.walls, given.gates }) do
    for _, patch in ipairs(patches) do
      local area = one.width * one.depth
      if not patch.letter then
        local left, right, near, far = bounds(patch, given.cellSize)
        area = min(right - left, one.width) * min(far - near, one.depth)
      end
      painted = painted + math.ceil(area / given.cellSize / given.cellSize) * checked.scale
    end
  end
  if painted > MAX_PAINTED then
    data.refuse("the cells in the boxes round the terrain's shapes", "at most %s", painted,
      MAX_PAINTED)
  end
end

-- Painting ---------------------------------------------------------------------------------------

---@alias kessrel.PatchPainter
---| fun(patch: kessrel.Patch, paint: fun(cell: integer, x: number, z: number))

--- A function that visits each cell whose centre a shape covers, on one copy of the field.
---@param battle kessrel.Battle
---@param map kessrel.Map
---@param tile integer
---@return kessrel.PatchPainter
local function brushFor(battle, map, tile)
  local size, one = map.cellSize, battle.scenario.field
  local midX, midZ = field.tileCentre(battle, tile)
  local originX, originZ = (0.5 - map.width / 2) * size - midX, (0.5 - map.depth / 2) * size - midZ
  local function from(edge, origin, extent)
    return math.ceil((min(max(-extent / 2, edge), extent / 2) - origin) / size)
  end
  return function(patch, paint)
    local left, right, near, far = bounds(patch, size)
    local lastColumn = min(from(right, originX, one.width), map.width) - 1
    for row = from(near, originZ, one.depth), min(from(far, originZ, one.depth), map.depth) - 1 do
      for column = from(left, originX, one.width), lastColumn do
        local x, z = originX + column * size, originZ + row * size
        if covers(patch, x, z, size) then paint(row * map.width + column, x, z) end
      end
    end
  end
end

--- Rows of text are stretched over the field, with the first in the north.
---@param rows string[]
---@return string
local function characterAt(rows, one, x, z)
  local row = rows[min(max(1, math.ceil((0.5 - z / one.depth) * #rows)), #rows)]
  local at = min(max(0, math.floor((0.5 + x / one.width) * #row)), #row - 1) + 1
  return row:sub(at, at)
end

--- Rows of digits as a map of their own, which gives the heights between them.
---@param given kessrel.Terrain
---@return kessrel.Map?
local function reliefOf(given)
  local rows = given.heights
  if not rows then return nil end
  local relief = nav.map({ width = #rows[1], depth = #rows })
  for index, row in ipairs(rows) do
    for at = 1, #row do
      relief.height[(#rows - index) * #row + at - 1] = (row:byte(at) - ("0"):byte()) * given.rise
    end
  end
  return relief
end

--- A hill is level within its `top`, and falls smoothly from there to its `radius`.
local function heightOf(hill, x, z)
  local dx, dz = x - hill.x, z - hill.z
  local up = min(max(0.0, (hill.radius - sqrt(dx * dx + dz * dz)) / (hill.radius - hill.top)), 1.0)
  return hill.height * up * up * (3 - 2 * up)
end

---@class kessrel.GatePlan
---@field given kessrel.Patch
---@field cells integer[]

--- Paints the battle's terrain, with every gate shut, on each copy of its field.
---@param battle kessrel.Battle
---@return kessrel.Map, kessrel.GatePlan[]
function terrain.paint(battle)
  local given, one = assert(battle.scenario.terrain), battle.scenario.field
  local width, depth = cellsOf(battle.inner.setup)
  local map, gates = nav.map({ width = width, depth = depth, cellSize = given.cellSize }), {}
  local cost, height, relief = map.cost, map.height, reliefOf(given)
  local everywhere = { x = 0, z = 0, width = one.width, depth = one.depth }
  for tile = 0, battle.scale - 1 do
    local brush = brushFor(battle, map, tile)
    if relief then
      brush(everywhere, function(cell, x, z)
        height[cell] = relief:heightAt(x / one.width * relief.width, z / one.depth * relief.depth)
      end)
    end
    if given.rows then
      brush(everywhere, function(cell, x, z)
        cost[cell] = COSTS[characterAt(given.rows, one, x, z)] or WALL
      end)
    end
    for _, hill in ipairs(given.hills) do
      brush(hill, function(cell, x, z) height[cell] = height[cell] + heightOf(hill, x, z) end)
    end
    for _, patch in ipairs(given.slow) do
      brush(patch, function(cell) cost[cell] = cost[cell] == WALL and WALL or patch.cost end)
    end
    for _, wall in ipairs(given.walls) do brush(wall, function(cell) cost[cell] = WALL end) end
    for _, gate in ipairs(given.gates) do
      local cells = {}
      brush(gate.letter and everywhere or gate, function(cell, x, z)
        if gate.letter and characterAt(given.rows, one, x, z) ~= gate.letter then return end
        cells[#cells + 1], cost[cell] = cell, WALL
      end)
      gates[#gates + 1] = { given = gate, cells = cells }
    end
  end
  return map, gates
end

return terrain
