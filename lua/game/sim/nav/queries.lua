-- What a unit asks of a map or a flow. It is plain Lua over views, so that a kernel inlines it, and
-- it keeps to Lua 5.1, so that the benchmarks can give this very file to LuaJIT.
--
-- Here `u` and `v` are x and z in cells, from the map's corner.

local abs, floor, max, min, sqrt = math.abs, math.floor, math.max, math.min, math.sqrt
local HUGE, type = math.huge, type

-- How far a walker keeps from a wall, in cells: more than an f32 rounds by on the largest map.
local MARGIN = 1 / 1024
local GRAZE = 1e-4 -- the metres by which a line may dip into the ground, for rounding's sake
local PARTS, SHIFT = 8, 65536 -- how csrc/nav/search.h packs an aim

---@class kessrel.FlowField
---@field distances kessrel.View
---@field aims kessrel.View
---@field origin integer the element of cell 0
---@field stride integer from a row's elements to the next's
---@field straight number the distance across one open cell
---@field noWay integer

---@class kessrel.MapQueries
local Map = {}

---@class kessrel.FlowQueries
local Flow = {}

local function arePoint(x, z) return type(x) == "number" and type(z) == "number" end
local function isMap(map) return type(map) == "table" and map.cellSize end
local function isFlow(flow) return type(flow) == "table" and flow.field end

--- Neither a NaN nor an infinity gives 0.
local function areFinite(a, b) return arePoint(a, b) and (a - a) + (b - b) == 0 end

local function toCells(map, x, z)
  return x / map.cellSize + map.width * 0.5, z / map.cellSize + map.depth * 0.5
end

local function toMetres(map, u, v)
  return (u - map.width * 0.5) * map.cellSize, (v - map.depth * 0.5) * map.cellSize
end

local function isOn(map, u, v) return u >= 0 and v >= 0 and u < map.width and v < map.depth end

--- Whether (x, z) is on the map, and where. `message` is for a NaN or what is no number.
local function locate(map, x, z, message)
  if not arePoint(x, z) then error(message, 3) end
  local u, v = toCells(map, x, z)
  if isOn(map, u, v) then return true, u, v end
  if u ~= u or v ~= v then error(message, 3) end
  return false, u, v
end

---@param self kessrel.Map
---@param x number
---@param z number
---@return integer cell or -1 off the map
function Map.cell(self, x, z)
  if not isMap(self) then error("map:cell needs a map: call it with a colon", 2) end
  local on, u, v = locate(self, x, z, "map:cell: x and z must be numbers, and not NaN")
  if not on then return -1 end
  return floor(v) * self.width + floor(u)
end

---@param self kessrel.Map
---@param cell integer
---@return number x, number z
function Map.centre(self, cell)
  if not isMap(self) then error("map:centre needs a map: call it with a colon", 2) end
  local width = self.width
  if not (type(cell) == "number" and cell >= 0 and cell < width * self.depth
    and cell == floor(cell)) then
    error("map:centre: cell must be an integer from 0 to below width * depth", 2)
  end
  local row = floor(cell / width)
  return toMetres(self, cell - row * width + 0.5, row + 0.5)
end

-- Heights ----------------------------------------------------------------------------------------

--- The nearest place between the first of `count` centres and the last, counted from the first.
local function amongCentres(u, count) return min(max(0.0, u - 0.5), count - 1.0) end

--- The heights of the four centres from this one, as h + a * hA + b * hB + a * b * hAB.
local function patch(map, column, row)
  local height, near = map.height, row * map.width + column
  local right = column + 1 < map.width and 1 or 0
  local far = row + 1 < map.depth and near + map.width or near
  local h, nextColumn, nextRow = height[near], height[near + right], height[far]
  return h, nextColumn - h, nextRow - h, (height[far + right] - nextRow) - (nextColumn - h)
end

--- Bilinear between the centres. Beyond the outermost, it stays as it is there.
---@param self kessrel.Map
---@param x number
---@param z number
---@return number
function Map.heightAt(self, x, z)
  if not isMap(self) then error("map:heightAt needs a map: call it with a colon", 2) end
  local _, u, v = locate(self, x, z, "map:heightAt: x and z must be numbers, and not NaN")
  u, v = amongCentres(u, self.width), amongCentres(v, self.depth)
  local column, row = floor(u), floor(v)
  local h, hA, hB, hAB = patch(self, column, row)
  local a, b = u - column, v - row
  return h + a * hA + b * (hB + a * hAB)
end

--- The first of `count` lines of centres that a line from u meets, and the step to the next.
local function firstLine(u, du, count)
  if du > 0 then return floor(min(max(-1.0, u - 0.5), count)) + 1, 1 end
  return -floor(-min(max(0.0, u - 0.5), count)) - 1, -1
end

--- How far along the line that is, from 0 to 1.
local function timeOf(line, u, du, count)
  if du == 0 or line < 0 or line >= count then return 1.0 end
  return min(1.0, (line + 0.5 - u) / du)
end

--- Whether a piece of a line, within one patch, clears it. Its height above the ground is a
--- parabola, so only its ends and the parabola's lowest point matter.
local function clears(map, u1, y1, v1, u2, y2, v2)
  u1, v1 = amongCentres(u1, map.width), amongCentres(v1, map.depth)
  u2, v2 = amongCentres(u2, map.width), amongCentres(v2, map.depth)
  local column, row = floor((u1 + u2) * 0.5), floor((v1 + v2) * 0.5)
  local h, hA, hB, hAB = patch(map, column, row)
  local a, b, da, db = u1 - column, v1 - row, u2 - u1, v2 - v1
  local above = y1 - (h + a * hA + b * (hB + a * hAB)) + GRAZE
  local slope, bend = y2 - y1 - (da * (hA + b * hAB) + db * (hB + a * hAB)), -da * db * hAB
  if above < 0 or above + slope + bend < 0 then return false end
  return not (slope < 0 and -slope < 2 * bend and slope * slope > 4 * bend * above)
end

--- Whether no point of the line is under `heightAt`. A wall hides nothing unless it has height.
---@param self kessrel.Map
---@param x1 number
---@param y1 number
---@param z1 number
---@param x2 number
---@param y2 number
---@param z2 number
---@return boolean
function Map.sees(self, x1, y1, z1, x2, y2, z2)
  if not isMap(self) then error("map:sees needs a map: call it with a colon", 2) end
  if not (areFinite(x1, z1) and areFinite(x2, z2) and areFinite(y1, y2)) then
    error("map:sees: the six coordinates must be finite numbers, and not NaN", 2)
  end
  local width, depth = self.width, self.depth
  local u, v = toCells(self, x1, z1)
  local du, dv = toCells(self, x2, z2)
  du, dv = du - u, dv - v
  local dy, from = y2 * 1.0 - y1, 0.0
  local column, stepU = firstLine(u, du, width + 0.0)
  local row, stepV = firstLine(v, dv, depth + 0.0)
  repeat
    local atColumn, atRow = timeOf(column, u, du, width), timeOf(row, v, dv, depth)
    local to = min(atColumn, atRow)
    if not clears(self, u + du * from, y1 + dy * from, v + dv * from, u + du * to, y1 + dy * to,
      v + dv * to) then
      return false
    end
    if atColumn <= atRow then column = column + stepU else row = row + stepV end
    from = to
  until to >= 1
  return true
end

-- Walls ------------------------------------------------------------------------------------------

local function isOpen(map, column, row)
  return isOn(map, column, row) and map.cost[row * map.width + column] ~= 0
end

--- The nearest place in that cell that keeps the margin.
local function inside(u, column) return min(max(column + MARGIN, u), column + (1 - MARGIN)) end

-- A walker in a wall looks along these for a way out.
local RAYS_U, RAYS_V = { 1, -1, 0, 0, 1, -1, 1, -1 }, { 0, 0, 1, -1, 1, 1, -1, -1 }

--- The open cell that is nearest to (u, v), of those in line with its own; or else its own.
local function wayOut(map, u, v, column, row)
  local bestColumn, bestRow, least = column, row, HUGE
  local away, furthest = 1, max(map.width, map.depth)
  while away < furthest and (away - 1) * (away - 1) < least do
    local ray = 1
    repeat
      local c, r = column + RAYS_U[ray] * away, row + RAYS_V[ray] * away
      local du, dv = inside(u, c) - u, inside(v, r) - v
      if du * du + dv * dv < least and isOpen(map, c, r) then
        bestColumn, bestRow, least = c, r, du * du + dv * dv
      end
      ray = ray + 1
    until ray > 8
    away = away + 1
  end
  return bestColumn, bestRow
end

--- When a step from u by du to `to` leaves that column, from 0 to 1, and by which side.
local function leaving(column, u, du, to)
  local side = to >= column + 1 and 1 or to < column and -1 or 0
  if side == 0 then return HUGE, 0 end
  return min(1.0, (column + max(side, 0) - u) / du), side
end

--- Follows a step from cell to cell, by their sides alone, so that it cannot pass a corner between
--- two walls. A wall takes what is left of the step's part toward it. Gives the end and its cell.
local function trace(map, column, row, u, v, toU, toV)
  local du, dv = toU - u, toV - v
  while true do
    local atColumn, sideU = leaving(column, u, du, toU)
    local atRow, sideV = leaving(row, v, dv, toV)
    if sideU == 0 and sideV == 0 then return toU, toV, column, row end
    if atColumn <= atRow then sideV = 0 else sideU = 0 end
    if isOpen(map, column + sideU, row + sideV) then
      column, row = column + sideU, row + sideV
    elseif sideU ~= 0 then
      toU = inside(toU, column)
    else
      toV = inside(toV, row)
    end
  end
end

--- Moves a point of an open cell out of the margin of any wall beside it or at its corner.
local function keepClear(map, u, v, column, row)
  local clearU, clearV = inside(u, column), inside(v, row)
  local sideU = u > clearU and 1 or u < clearU and -1 or 0
  local sideV = v > clearV and 1 or v < clearV and -1 or 0
  if sideU ~= 0 and not isOpen(map, column + sideU, row) then u, sideU = clearU, 0 end
  if sideV ~= 0 and not isOpen(map, column, row + sideV) then v, sideV = clearV, 0 end
  if sideU ~= 0 and sideV ~= 0 and not isOpen(map, column + sideU, row + sideV) then
    return clearU, clearV
  end
  return u, v
end

--- A step that meets a wall, or is long, or starts where no walker should be.
local function slideWithCare(map, x, z, dx, dz)
  local u, v = toCells(map, x, z)
  local freeU, freeV = toCells(map, x + dx, z + dz)
  local toU, toV = freeU, freeV
  if not isOn(map, u, v) then
    u, v = min(max(MARGIN, u), map.width - MARGIN), min(max(MARGIN, v), map.depth - MARGIN)
    toU, toV = u, v
  end
  local column, row = floor(u), floor(v)
  if map.cost[row * map.width + column] == 0 then
    column, row = wayOut(map, u, v, column, row)
    toU, toV = inside(u, column), inside(v, row)
  end
  toU, toV, column, row = trace(map, column, row, u, v, toU, toV)
  toU, toV = keepClear(map, toU, toV, column, row)
  -- What no wall has touched stays the exact sum.
  local toX, toZ = toMetres(map, toU, toV)
  return toU == freeU and x + dx or toX, toV == freeV and z + dz or toZ
end

--- Where a step ends. It slides along walls and the map's edge, and never crosses one. From off the
--- map or inside a wall, it goes to open ground instead.
---@param self kessrel.Map
---@param x number
---@param z number
---@param dx number
---@param dz number
---@return number x, number z
function Map.slide(self, x, z, dx, dz)
  if not isMap(self) then error("map:slide needs a map: call it with a colon", 2) end
  if not (arePoint(x, z) and arePoint(dx, dz)) then
    error("map:slide: x, z, dx and dz must be finite numbers", 2)
  end
  x, z = x * 1.0, z * 1.0
  -- Most steps, with the margin round them, lie within two cells each way that are all open.
  local width, perMetre = self.width, 1 / self.cellSize
  local u, v = (x + dx * 0.5) * perMetre + width * 0.5, (z + dz * 0.5) * perMetre + self.depth * 0.5
  local halfU, halfV = abs(dx) * (0.5 * perMetre) + MARGIN, abs(dz) * (0.5 * perMetre) + MARGIN
  local left, right, near, far = u - halfU, u + halfU, v - halfV, v + halfV
  if halfU < 0.5 and halfV < 0.5 and left >= 0 and near >= 0 and right < width
    and far < self.depth then
    local cost = self.cost
    left, right, near, far = floor(left), floor(right), floor(near) * width, floor(far) * width
    if cost[near + left] ~= 0 and (near + left == far + right
      or cost[near + right] ~= 0 and cost[far + left] ~= 0 and cost[far + right] ~= 0) then
      return x + dx, z + dz
    end
  end
  if not (areFinite(x, z) and areFinite(dx, dz)) then
    error("map:slide: x, z, dx and dz must be finite numbers, and not NaN", 2)
  end
  return slideWithCare(self, x, z, dx, dz)
end

-- Flows ------------------------------------------------------------------------------------------

local function elementOf(field, u, v) return floor(v) * field.stride + floor(u) + field.origin end

--- In metres, each times its cost, from the centre of that cell to the nearest goal.
---@param self kessrel.Flow
---@param x number
---@param z number
---@return number distance math.huge if there is no way
function Flow.distance(self, x, z)
  if not isFlow(self) then error("flow:distance needs a flow: call it with a colon", 2) end
  local map, field = self.map, self.field
  local on, u, v = locate(map, x, z, "flow:distance: x and z must be numbers, and not NaN")
  if not on then return HUGE end
  local element = elementOf(field, u, v)
  local distance = element < #field.distances and field.distances[element] or field.noWay
  return distance < field.noWay and distance / field.straight * map.cellSize or HUGE
end

--- The unit vector to walk along.
---@param self kessrel.Flow
---@param x number
---@param z number
---@return number dx, number dz 0, 0 at a goal or with no way
function Flow.direction(self, x, z)
  if not isFlow(self) then error("flow:direction needs a flow: call it with a colon", 2) end
  local field = self.field
  local on, u, v = locate(self.map, x, z, "flow:direction: x and z must be numbers, and not NaN")
  if not on then return 0.0, 0.0 end
  local element = elementOf(field, u, v)
  local aim = element < #field.aims and field.aims[element] or 0
  if aim == 0 then return 0.0, 0.0 end
  local low = aim % SHIFT
  local du, dv = low * (1 / PARTS) - u, (aim - low) * (1 / (PARTS * SHIFT)) - v
  -- The one aim that lies in its own cell is that cell's lowest corner, and the way leads on.
  if du == 0 and dv == 0 then du, dv = -1.0, -1.0 end
  local scale = 1 / sqrt(du * du + dv * dv)
  return du * scale, dv * scale
end

return { map = Map, flow = Flow }
