-- Trees round the edge of the field, which give its size to the eye. They are a crowd like any
-- other, on a small table of their own.

local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local random = require("game.sim.math").random

local COPSES, TREES = 30, 12
local SHORT, TALL = 11, 12 -- kinds
local BARK, NEEDLES, TIPS = { 0.36, 0.25, 0.16 }, { 0.15, 0.32, 0.19 }, { 0.22, 0.42, 0.22 }

---@param height number
---@return kessrel.Mesh near, kessrel.Mesh far
local function fir(height)
  local function cone(mesh, sides, from, to, radius, color)
    local function rim(corner)
      local angle, reach = 2 * math.pi * corner / sides, radius * height
      return { reach * math.sin(angle), from * height, reach * math.cos(angle), color = color }
    end
    for corner = 1, sides do
      table.move({ rim(corner), rim(corner + 1), { 0, to * height, 0, color = color } }, 1, 3,
        #mesh.vertices + 1, mesh.vertices)
    end
  end
  local near, far = { vertices = {} }, { vertices = {} }
  cone(near, 4, 0, 0.6, 0.045, BARK)
  for tier = 0, 2 do
    local color = tier == 2 and TIPS or NEEDLES
    cone(near, 6, 0.14 + 0.23 * tier, 0.6 + 0.2 * tier, 0.27 - 0.06 * tier, color)
  end
  cone(far, 4, 0, 1, 0.3, NEEDLES)
  return near, far
end

--- Gives the trees' crowd, and their table, which is yet to be uploaded.
---@param field {width: number, depth: number}
---@return kessrel.Crowd, kessrel.Units
return function(field)
  local half = COPSES * TREES // 2
  local trees = U.new({ castes = { { kind = SHORT, blocks = 1, size = half },
    { kind = TALL, blocks = 1, size = half } } })
  for slot = 0, trees.capacity - 1 do
    -- A copse lies on a ray from the centre, a little past where that leaves the field.
    local copse = slot % COPSES
    local angle = 2 * math.pi * (copse + random(1, copse, 0)) / COPSES
    local dx, dz = math.sin(angle), math.cos(angle)
    local edge = math.max(math.abs(dx), math.abs(dz))
    local x = dx / edge * (field.width / 2 + 22) + 38 * (random(2, slot, 0) - 0.5)
    local z = dz / edge * (field.depth / 2 + 22) + 38 * (random(3, slot, 0) - 0.5)
    local kind = slot < half and SHORT or TALL
    trees.write(slot, x, 0, z, slot, kind, K.UNIT_STATE.IDLE, 0, random(4, slot, 0))
  end

  local woods = crowd.new(trees)
  for kind, height in pairs({ [SHORT] = 8, [TALL] = 12 }) do
    local near, far = fir(height)
    woods:setMesh(kind, near, far)
  end
  return woods, trees
end
