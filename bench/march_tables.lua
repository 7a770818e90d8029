-- march.lua's pass as a skilled user of plain Lua 5.4 would write it: a table for each field, and
-- one flat loop. Tables hold doubles, so its checksum agrees with the others' only to a millionth.
--
--   lua5.4 march_tables.lua [heading|flat] [slots]
local variant, slots = ...
local N = tonumber(slots) or 10608

local function deploy()
  local s = 1
  local function random()
    s = s * 16807 % 2147483647
    return s / 2147483647
  end
  local x, z, heading, kind, state, time, seed, goalX, goalZ = {}, {}, {}, {}, {}, {}, {}, {}, {}
  for i = 1, N do
    local roll = random()
    x[i], z[i], heading[i], kind[i] = random() * 400, random() * 400, 0.0, 1 + random() * 4 // 1
    state[i], time[i], seed[i] = roll < 0.1 and 0 or roll < 0.13 and 4 or 2, random(), random()
    goalX[i], goalZ[i] = random() * 400, random() * 400
  end
  return { x, z, heading, kind, state, time, seed, goalX, goalZ }
end

local function pass(fields, dt)
  local xs, zs, heading, kind, states, time, seed, goalX, goalZ = table.unpack(fields)
  local sqrt, atan, turn = math.sqrt, math.atan, variant ~= "flat"
  for i = 1, N do
    local state = states[i]
    if state ~= 0 then
      local t = time[i] + dt
      if state == 4 then
        if t >= 1.2 then states[i], t = 0, 0.0 end
      else
        local x, z = xs[i], zs[i]
        local dx, dz = goalX[i] - x, goalZ[i] - z
        local distance = sqrt(dx * dx + dz * dz)
        if distance > 0.05 then
          local k = (kind[i] + 1.5) * (seed[i] * 0.2 + 0.9) * dt / distance
          if k > 1 then k = 1.0 end
          xs[i], zs[i] = x + dx * k, z + dz * k
          if turn then heading[i] = atan(dx, dz) end
        elseif state ~= 1 then
          states[i], t = 1, 0.0
        end
      end
      time[i] = t
    end
  end
end

local TICKS, best, fields = 30, math.huge, nil
for _ = 1, 5 do
  fields = deploy()
  local start = os.clock()
  for _ = 1, TICKS do pass(fields, 1 / 60) end
  best = math.min(best, os.clock() - start)
end

local sum = 0
for field = 1, 7 do
  for _, value in ipairs(fields[field]) do sum = sum + value end
end
print(string.format("%.2f %.3f", best / TICKS / N * 1e9, sum))
