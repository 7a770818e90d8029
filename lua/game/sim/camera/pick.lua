-- What lies under the pointer: a point of the ground, and units.

local check = require("game.sim.gpu.check")
local kernel = require("game.sim.kernel")
local lens = require("game.sim.camera.lens")
local rows = require("game.sim.draw.rows")

local LEAST_REACH = 6.0 -- pixels: a unit far away can still be clicked

local pick = {}

--- Narrows a stretch of the ray to where one coordinate is within `half` of 0.
local function clip(near, far, from, direction, half)
  if direction == 0 then return near, math.abs(from) <= half and far or -1 end
  local a, b = (-half - from) / direction, (half - from) / direction
  return math.max(near, math.min(a, b)), math.min(far, math.max(a, b))
end

---@param map kessrel.Map
local function isUnder(map, eye, dx, dy, dz, range)
  return eye[2] + dy * range <= map:heightAt(eye[1] + dx * range, eye[3] + dz * range)
end

--- How far along a ray the ground is: the map's heights, and level 0 round them. Nil in the sky.
---@param map kessrel.Map?
---@param eye number[]
---@return number?
function pick.ground(map, eye, dx, dy, dz)
  local level = eye[2] * dy < 0 and -eye[2] / dy or nil
  if not map then return level end
  local near, far = clip(0, math.huge, eye[1], dx, map.width * map.cellSize / 2)
  near, far = clip(near, far, eye[3], dz, map.depth * map.cellSize / 2)
  if near > far or level and level < near then return level end

  -- Half a cell at a time, and then by halves.
  far = math.min(far, 1e10)
  local steps = math.ceil((far - near) * math.sqrt(dx * dx + dz * dz) * 2 / map.cellSize) + 1
  local above = near
  for step = 1, steps do
    local below = near + (far - near) * step / steps
    if isUnder(map, eye, dx, dy, dz, below) then
      while below - above > 1e-9 * (below + 1) do
        local middle = (above + below) / 2
        if isUnder(map, eye, dx, dy, dz, middle) then below = middle else above = middle end
      end
      return below
    end
    above = below
  end
  return level and level > far and level or nil
end

local THINGS = rows.shape({ "x", "y", "z", "radius" }, { y = rows.ON_GROUND, radius = 0.9 })
local ofTable = {}

local function at(column, i)
  if type(column) == "number" then return column end
  return column[i]
end

-- The pixel of a unit's middle, and how far ahead that is.
local function middleOf(seen, things, i)
  local x, y, z = at(things.x, i), at(things.y, i), at(things.z, i)
  if y == rows.ON_GROUND then y = seen.ground and seen.ground:heightAt(x, z) or 0.0 end
  return lens.project(seen, x, y + at(things.radius, i), z)
end

-- With `slack`, the box grows by each unit's own size on screen.
local function find(i, seen, things, box, slack, hits)
  if at(things.mask, i) == 0 then return end
  local radius = at(things.radius, i)
  local px, py, ahead = middleOf(seen, things, i)
  local dx = math.max(box.left - px, px - box.right, 0.0)
  local dy = math.max(box.top - py, py - box.bottom, 0.0)
  local reach = slack * math.max(radius * seen.focal / ahead, LEAST_REACH)
  if ahead > seen.near and dx * dx + dy * dy <= reach * reach then kernel.append(hits, i) end
end

local finder, box, hits, room = kernel.new(find), {}, kernel.list("i32", 1), 1

---@param call string
---@param seen kessrel.Lens
---@param given any
---@return kessrel.KernelList, table things
local function search(call, seen, given, slack)
  if type(given) ~= "table" then check.refuse(call .. ": units", "a unit table or rows", given) end
  local fields = given.fields
  if type(fields) == "table" then
    ofTable.x, ofTable.y, ofTable.z, ofTable.mask = fields.x, fields.y, fields.z, fields.state
    given = ofTable
  end
  local things, first, count = rows.read(call, THINGS, given)
  if count > room then hits, room = kernel.list("i32", count), count end
  hits:clear()
  finder:run(first, count, seen, things, box, slack, hits)
  return hits, things
end

--- The slot whose middle is nearest to the pixel, of those that reach it.
---@param seen kessrel.Lens
---@return integer?
function pick.unit(seen, given, px, py)
  box.left, box.right, box.top, box.bottom = px, px, py, py
  local found, things = search("camera:pick", seen, given, 1.0)
  local best, least = nil, math.huge
  for k = 0, #found - 1 do
    local i = found[k]
    local x, y = middleOf(seen, things, i)
    local squared = (x - px) ^ 2 + (y - py) ^ 2
    if squared < least then best, least = i, squared end
  end
  return best --[[@as integer?]]
end

--- The slots whose middles are in the box, in order.
---@param seen kessrel.Lens
---@return integer[]
function pick.box(seen, given, x1, y1, x2, y2)
  box.left, box.right = math.min(x1, x2), math.max(x1, x2)
  box.top, box.bottom = math.min(y1, y2), math.max(y1, y2)
  local found, slots = search("camera:pickBox", seen, given, 0.0), {}
  for k = 1, #found do slots[k] = found[k - 1] end
  return slots
end

return pick
