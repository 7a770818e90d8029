-- What the rules ask of a battle's map, beyond its own methods. Kernels call all of it.

local abs, floor, max, min = math.abs, math.floor, math.max, math.min

local ground = {}

--- The costs up to which `ground.room` lets a line pass.
ground.FIRM, ground.ANY = 1, 255

--- The cell at a point, or the nearest one to a point that is off the map.
---@param map kessrel.Map
---@return integer
function ground.cell(map, x, z)
  local u = min(max(0.0, x / map.cellSize + map.width * 0.5), map.width - 1.0)
  local v = min(max(0.0, z / map.cellSize + map.depth * 0.5), map.depth - 1.0)
  return floor(v) * map.width + floor(u)
end

---@param map kessrel.Map
---@return boolean
function ground.isOpen(map, x, z)
  local cell = map:cell(x, z)
  return cell >= 0 and map.cost[cell] ~= 0
end

--- Along one axis of a line: its first cell, the step to the next, the part of the line at which it
--- gets there, and the part that each further cell takes.
local function crossings(x, dx, cells, cellSize)
  local u, each = x / cellSize + cells * 0.5, cellSize / abs(dx)
  local first = u // 1
  if dx < 0 then return first, -1.0, (u - first) * each, each end
  return first, 1.0, (first + 1 - u) * each, each
end

--- The part of a straight line, from 0 to 1, that comes before a wall, the map's edge, or ground
--- that costs more than `most`.
---@param map kessrel.Map
---@param most integer
---@return number
function ground.room(map, x, z, dx, dz, most)
  local width, depth = map.width, map.depth
  local column, stepU, atU, eachU = crossings(x, dx, width, map.cellSize)
  local row, stepV, atV, eachV = crossings(z, dz, depth, map.cellSize)
  local at = min(atU, atV)
  while at < 1 do
    if atU <= atV then
      column, atU = column + stepU, atU + eachU
    else
      row, atV = row + stepV, atV + eachV
    end
    if not (column >= 0 and row >= 0 and column < width and row < depth) then return at end
    local cost = map.cost[row * width + column]
    if cost == 0 or cost > most then return at end
    at = min(atU, atV)
  end
  return 1.0
end

--- Whether no wall lies on a straight line. With no map, none does.
---@param map kessrel.Map?
---@return boolean
function ground.isClear(map, x, z, dx, dz)
  return not map or ground.room(map, x, z, dx, dz, ground.ANY) == 1
end

--- The part of its speed that is left to a walker who goes along the unit vector (dx, dz).
---@param map kessrel.Map
---@param y number the height at (x, z)
---@param climb number
---@return number
function ground.pace(map, x, y, z, dx, dz, climb)
  local slope = max(0.0, map:heightAt(x + dx, z + dz) - y)
  return 1 / (max(map.cost[ground.cell(map, x, z)], 1) * (1 + climb * slope))
end

--- A number cut to the 24 bits of an f32, by Veltkamp's split. A position that was rounded only as
--- it was stored could cross into a wall.
local function single(x)
  local scaled = x * (2 ^ 29 + 1)
  return scaled - (scaled - x)
end

--- Where a unit's step ends: up to half a cell along each axis in turn, if its body has room.
---@param map kessrel.Map
---@return number x, number z
function ground.step(map, x, z, dx, dz, radius)
  local half = map.cellSize * 0.5
  local body = min(radius, 0.9 * half)
  local newX, newZ = single(x + max(-half, min(dx, half))), single(z + max(-half, min(dz, half)))
  if not ground.isOpen(map, newX + (dx < 0 and -body or body), z) then newX = x end
  if not ground.isOpen(map, newX, newZ + (dz < 0 and -body or body)) then newZ = z end
  return newX, newZ
end

return ground
