-- Builds a mesh out of tubes: each is a row of rings, joined by flat faces and closed at its ends.

local direction = require("game.sim.crowd.camera").direction

---@class kessrel.Ring: kessrel.Vertex
---@field r? number its radius; a point if absent
---@field wide? number its radius from side to side, if that differs

---@class kessrel.Tubes
---@field mesh kessrel.Mesh
local Model = {}
Model.__index = Model

--- The ring's own x and y, for a tube that runs from `from` to `to`.
local function frame(from, to)
  local along = assert(direction({ to[1] - from[1], to[2] - from[2], to[3] - from[3] }))
  local x, y, z = along[1], along[2], along[3]
  local side = direction({ 1 - x * x, -x * y, -x * z }) or { 0, 0, 1 }
  return side, { y * side[3] - z * side[2], z * side[1] - x * side[3], x * side[2] - y * side[1] }
end

local function corners(ring, sides, side, up)
  local list, radius = {}, ring.r or 0
  for k = 1, sides do
    local angle = 2 * math.pi * (k - 0.5) / sides - math.pi / 2
    local across, over = math.cos(angle) * (ring.wide or radius), math.sin(angle) * radius
    local corner = { gait = ring.gait, strike = ring.strike }
    for axis = 1, 3 do corner[axis] = ring[axis] + side[axis] * across + up[axis] * over end
    list[k] = corner
  end
  return list
end

---@param color number[]
---@param ... kessrel.Vertex a flat, convex face, anticlockwise
function Model:face(color, ...)
  local face, vertices = { ... }, self.mesh.vertices
  for k = 3, #face do
    for _, v in ipairs({ face[1], face[k - 1], face[k] }) do
      table.insert(vertices, { v[1], v[2], v[3], color = color, gait = v.gait, strike = v.strike })
    end
  end
end

--- A ring's colour holds from that ring on. With `open`, the first end has no cap.
---@param sides integer
---@param rings kessrel.Ring[]|{open: boolean?}
function Model:tube(sides, rings)
  local color, below = assert(rings[1].color), {}
  for index, ring in ipairs(rings) do
    local last = rings[index - 1]
    local above = corners(ring, sides, frame(last or ring, rings[index + 1] or ring))
    for k = 1, #below do
      local next = k % sides + 1
      if last.r then self:face(color, below[k], below[next], above[next]) end
      if ring.r then self:face(color, below[k], above[next], above[k]) end
    end
    color, below = ring.color or color, above
    if ring.r and index == #rings then
      self:face(color, table.unpack(above))
    elseif ring.r and index == 1 and not rings.open then
      local reversed = {}
      for k = 1, sides do reversed[k] = above[sides + 1 - k] end
      self:face(color, table.unpack(reversed))
    end
  end
end

--- Calls `part` for each side of the body, with 1 and then -1.
---@param part fun(side: integer)
function Model.both(part)
  part(1)
  part(-1)
end

--- The mesh that `build` makes.
---@param build fun(model: kessrel.Tubes)
---@return kessrel.Mesh
function Model.make(build)
  local model = setmetatable({ mesh = { vertices = {} } }, Model)
  build(model)
  return model.mesh
end

return Model
