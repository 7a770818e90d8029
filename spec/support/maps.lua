-- Generated maps, a simple Dijkstra, and a walker, for the specs of game.sim.nav.
local nav = require("game.sim.nav")

local maps = {}

-- A map whose cell at (column, row) costs cost(column, row).
function maps.of(width, depth, cellSize, cost)
  local map = nav.map({ width = width, depth = depth, cellSize = cellSize })
  for cell = 0, width * depth - 1 do map.cost[cell] = cost(cell % width, cell // width) end
  return map
end

-- `#` is a wall and a digit is a cost. The first row has the least z.
function maps.drawn(rows)
  return maps.of(#rows[1], #rows, 1, function(column, row)
    local letter = rows[row + 1]:sub(column + 1, column + 1)
    return letter == "#" and 0 or tonumber(letter) or 1
  end)
end

local random = math.random

local KINDS = {
  function() return function() return random(100) <= 4 and 0 or 1 end end,
  function() return function() return random(100) <= 30 and 0 or 1 end end,
  function() return function() return random(0, 9) end end,
  function() return function() return ({ 1, 1, 1, 255, 0 })[random(5)] end end,
  function() -- rooms, with doors one cell wide
    return function(c, r) return (c % 7 == 3 or r % 6 == 2) and random(4) > 1 and 0 or 1 end
  end,
  function() -- patches of marsh
    return function(c, r) return random(40) == 1 and 0 or 1 + (c // 5 * 7 + r // 4 * 3) % 4 end
  end,
}

-- A map of some kind and size, and a few goals on it.
function maps.generated(seed)
  math.randomseed(seed)
  local map = maps.of(random(40), random(40), ({ 1, 2, 0.3, 7 })[random(4)],
    KINDS[seed % #KINDS + 1]())
  local goals = {}
  for k = 1, random(3) do goals[k] = random(0, #map.cost - 1) end
  return map, goals
end

-- The distance of each cell that has a way.
function maps.dijkstra(map, goals)
  local function cost(c, r)
    local on = c >= 0 and r >= 0 and c < map.width and r < map.depth
    return on and map.cost[r * map.width + c] or 0
  end
  local settled, open = {}, {}
  for _, goal in ipairs(goals) do open[goal] = map.cost[goal] > 0 and 0 or nil end
  while next(open) do
    local best = next(open)
    for cell, distance in pairs(open) do best = distance < open[best] and cell or best end
    settled[best], open[best] = open[best], nil
    local c, r = best % map.width, best // map.width
    for step = 0, 8 do
      local dc, dr = step % 3 - 1, step // 3 - 1
      local other = best + dr * map.width + dc
      if cost(c + dc, r + dr) * cost(c + dc, r) * cost(c, r + dr) > 0 and not settled[other] then
        local metres = math.sqrt(dc * dc + dr * dr) * map.cellSize
        open[other] = math.min(open[other] or math.huge,
          settled[best] + metres * (cost(c, r) + cost(c + dc, r + dr)) / 2)
      end
    end
  end
  return settled
end

function maps.f32(x) return (string.unpack("f", string.pack("f", x))) end

-- The metres that a walker spends on its way to a goal, at most `limit`, with positions in f32.
function maps.walk(flow, x, z, step, limit)
  local map, spent = flow.map, 0
  while spent <= limit do
    local dx, dz = flow:direction(x, z)
    if dx == 0 and dz == 0 then return flow:distance(x, z) == 0 and spent or math.huge end
    x, z = map:slide(x, z, dx * step, dz * step)
    x, z, spent = maps.f32(x), maps.f32(z), spent + step
    assert(map.cost[map:cell(x, z)] > 0, "a walker is in a wall")
  end
  return math.huge
end

-- All that a flow says of each centre.
function maps.field(flow)
  local said = {}
  for cell = 0, #flow.map.cost - 1 do
    local x, z = flow.map:centre(cell)
    said[cell + 1] = string.pack("ddd", flow:distance(x, z), flow:direction(x, z))
  end
  return table.concat(said)
end

return maps
