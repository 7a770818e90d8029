-- The workloads of the nav suite, and their LuaJIT peers.
--
--   lua5.4 bench/nav.lua solve [SIDE] | walk NATIVE        luajit bench/nav.lua solve | walk lua5.4
--
-- It prints the best time, in nanoseconds a cell or a unit, and a checksum.

local task, option = arg[1], arg[2]
local side = task == "solve" and tonumber(option) or 512
local ffi = rawget(_G, "jit") and require("ffi")
local floor = math.floor
local CORRIDOR, UNITS, TICKS, STRIDE = 32, 50000, 40, 0.05

local seed = 1
local function random()
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
end

--- A maze with corridors of 32 cells and walls of one, like the Moving AI benchmarks' maze512-32.
local function carve(cost)
  local pitch = CORRIDOR + 1
  local rooms = math.ceil(side / pitch)
  local function open(c, r, width, depth)
    for row = r, math.min(r + depth, side) - 1 do
      for column = c, math.min(c + width, side) - 1 do cost[row * side + column] = 1 end
    end
  end
  local seen, path = { [0] = true }, { 0 }
  while #path > 0 do
    local room, ways = path[#path], {}
    local c, r = room % rooms, floor(room / rooms)
    for _, step in ipairs({ { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }) do
      local nextC, nextR = c + step[1], r + step[2]
      local within = nextC >= 0 and nextR >= 0 and nextC < rooms and nextR < rooms
      if within and not seen[nextR * rooms + nextC] then ways[#ways + 1] = step end
    end
    local step = ways[floor(random() * #ways) + 1]
    if step then
      open(math.min(c, c + step[1]) * pitch + 1, math.min(r, r + step[2]) * pitch + 1,
        CORRIDOR + math.abs(step[1]) * pitch, CORRIDOR + math.abs(step[2]) * pitch)
      room = room + step[2] * rooms + step[1]
      seen[room], path[#path + 1] = true, room
    else
      path[#path] = nil
    end
  end
end

local function best(rounds, count, body)
  local least = math.huge
  for _ = 1, rounds do
    local start = os.clock()
    body()
    least = math.min(least, os.clock() - start)
  end
  return least / count * 1e9
end

--- Dijkstra with a binary heap, on FFI arrays with a border of walls. It finds distances alone.
local function heapSolver(cost, goal)
  local stride = side + 1
  local count = stride * (side + 2) + 1
  local padded, distance = ffi.new("uint8_t[?]", count), ffi.new("double[?]", count)
  local keys, cells = ffi.new("double[?]", count * 4), ffi.new("int32_t[?]", count * 4)
  local function at(cell) return (floor(cell / side) + 1) * stride + cell % side + 1 end
  for cell = 0, side * side - 1 do padded[at(cell)] = cost[cell] end
  local size, DIAGONAL = 0, math.sqrt(0.5)
  local function offer(cell, key)
    if key >= distance[cell] then return end
    distance[cell], size = key, size + 1
    local hole = size
    while hole > 1 and keys[floor(hole / 2)] > key do
      local parent = floor(hole / 2)
      keys[hole], cells[hole], hole = keys[parent], cells[parent], parent
    end
    keys[hole], cells[hole] = key, cell
  end
  local function pop()
    local key, cell, hole = keys[size], cells[size], 1
    size = size - 1
    while hole * 2 <= size do
      local child = hole * 2
      if keys[child + 1] < keys[child] then child = child + 1 end
      if keys[child] >= key then break end
      keys[hole], cells[hole], hole = keys[child], cells[child], child
    end
    keys[hole], cells[hole] = key, cell
  end
  local function corner(cell, d, own)
    if padded[cell] > 0 then offer(cell, d + (own + padded[cell]) * DIAGONAL) end
  end
  return function()
    for k = 0, count - 1 do distance[k] = math.huge end
    offer(at(goal), 0)
    while size > 0 do
      local d, cell = keys[1], cells[1]
      pop()
      if d == distance[cell] then
        local own, east, west = padded[cell], padded[cell + 1], padded[cell - 1]
        local north, south = padded[cell + stride], padded[cell - stride]
        if east > 0 then offer(cell + 1, d + (own + east) * 0.5) end
        if west > 0 then offer(cell - 1, d + (own + west) * 0.5) end
        if north > 0 then
          offer(cell + stride, d + (own + north) * 0.5)
          if east > 0 then corner(cell + stride + 1, d, own) end
          if west > 0 then corner(cell + stride - 1, d, own) end
        end
        if south > 0 then
          offer(cell - stride, d + (own + south) * 0.5)
          if east > 0 then corner(cell - stride + 1, d, own) end
          if west > 0 then corner(cell - stride - 1, d, own) end
        end
      end
    end
  end, function(cell) return distance[at(cell)] end
end

local GOAL, cells = side + 1, side * side
local map, flow, new
if ffi then
  local queries = dofile("lua/game/sim/nav/queries.lua")
  map = { width = side, depth = side, cellSize = 1, cost = ffi.new("uint8_t[?]", cells) }
  setmetatable(map, { __index = queries.map })
  flow = setmetatable({ map = map }, { __index = queries.flow })
  function new(count) return ffi.new("float[?]", count) end
else
  local view = require("game.sim.view")
  map = require("game.sim.nav").map({ width = side, depth = side })
  flow = map:flow()
  view.fill(map.cost, 0)
  function new(count) return view.new("f32", count) end
end
carve(map.cost)

if task == "solve" then
  local solve, distance = function() flow:solve({ GOAL }) end,
    function(cell) return flow:distance(map:centre(cell)) end
  if ffi then solve, distance = heapSolver(map.cost, GOAL) end
  print(best(side > 1024 and 3 or 8, cells, solve), ("%.4f"):format(distance(cells - 2 * side - 2)))
  return
end

-- LuaJIT has no solver of ours, so it reads the aims that the other side prints.
if ffi then
  local pipe = assert(io.popen(option .. " bench/nav.lua aims"))
  local origin, stride, count = pipe:read("*n", "*n", "*n")
  local aims = ffi.new("uint32_t[?]", count)
  for k = 0, count - 1 do aims[k] = pipe:read("*n") end
  pipe:close()
  ffi.cdef("typedef struct { int32_t count; uint32_t *at; } list;")
  flow.field = { origin = origin, stride = stride, keep = aims, aims = ffi.metatype("list", {
    __len = function(list) return list.count end,
    __index = function(list, k) return list.at[k] end,
  })(count, aims) }
else
  flow:solve({ GOAL })
end
if task == "aims" then
  io.write(flow.field.origin, " ", flow.field.stride, " ", #flow.field.aims, "\n")
  for _, aim in pairs(flow.field.aims) do io.write(aim, "\n") end
  return
end

local x, z = new(UNITS), new(UNITS)
for i = 0, UNITS - 1 do
  repeat
    x[i], z[i] = (random() - 0.5) * side, (random() - 0.5) * side
  until map.cost[map:cell(x[i], z[i])] > 0
end

local function step(i)
  local px, pz = x[i], z[i]
  local dx, dz = flow:direction(px, pz)
  x[i], z[i] = map:slide(px, pz, dx * STRIDE, dz * STRIDE)
end

local tick = function()
  for i = 0, UNITS - 1 do step(i) end
end
if not ffi then
  local kernel = require("game.sim.kernel")
  kernel.setNative(option)
  local walk = kernel.new(step)
  tick = function() walk:run(0, UNITS) end
end
local time, sum = best(TICKS, UNITS, tick), 0
for i = 0, UNITS - 1 do sum = sum + x[i] + 3 * z[i] end
print(time, ("%.4f"):format(sum))
