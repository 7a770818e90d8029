-- Seeded crowds, and the grid's queries by brute force in Lua's doubles.
local random = require("game.sim.math").random
local view = require("game.sim.view")

local neighbours = {}

function neighbours.viewOf(type, values)
  local v = view.new(type, #values)
  for index, value in ipairs(values) do v[index - 1] = value end
  return v
end

function neighbours.values(v, count)
  local values = {}
  for index = 1, count or #v do values[index] = v[index - 1] end
  return values
end

-- A function that gives the next number from `low` to `high`.
function neighbours.dice(seed)
  local drawn = 0
  return function(low, high)
    drawn = drawn + 1
    return low + (high - low) * random(seed, drawn, 0)
  end
end

-- `place(i)` gives the position of slot i.
function neighbours.crowd(type, count, place)
  local x, z = view.new(type, count), view.new(type, count)
  for i = 0, count - 1 do x[i], z[i] = place(i) end
  return x, z
end

local function finite(x, z) return x * 0 == z * 0 end

-- The points that a build keeps, by ascending slot.
function neighbours.entries(x, z, first, count, mask, size)
  local entries = {}
  for slot = first, first + count - 1 do
    if (not mask or mask[slot] ~= 0) and finite(x[slot], z[slot]) then
      local body = type(size) == "userdata" and size[slot] or size or 0
      entries[#entries + 1] = { slot = slot, x = x[slot] + 0.0, z = z[slot] + 0.0, size = body }
    end
  end
  return entries
end

-- The slots in a circle, but for `asker`, and the nearest of them or -1.
function neighbours.circle(entries, asker, x, z, radius)
  local slots, nearest, least = {}, -1, nil
  if not (finite(x, z) and radius >= 0) then return slots, nearest end
  for _, entry in ipairs(entries) do
    local dx, dz = entry.x - x, entry.z - z
    local squared = dx * dx + dz * dz
    if squared <= radius * (radius + 0.0) and entry.slot ~= asker then
      slots[#slots + 1] = entry.slot
      if not least or squared < least then nearest, least = entry.slot, squared end
    end
  end
  return slots, nearest
end

-- The push on an asker, and how far f32 arithmetic may be from it. A body on the asker's own spot
-- pushes in a direction of the grid's choosing, so it only widens that margin.
function neighbours.push(entries, asker, x, z, radius)
  local pushX, pushZ, margin = 0, 0, 0
  if not (finite(x, z) and radius >= 0) then return 0, 0, 0 end
  for _, entry in ipairs(entries) do
    local dx, dz, contact = x - entry.x, z - entry.z, radius + entry.size
    local distance = math.sqrt(dx * dx + dz * dz)
    if distance <= contact * 1.00001 and entry.slot ~= asker then
      margin = margin + contact * (distance < 2e-15 and 1.00001 or 1e-5)
      if distance >= 2e-15 and distance < contact then
        local share = (contact - distance) / distance
        pushX, pushZ = pushX + dx * share, pushZ + dz * share
      end
    end
  end
  return pushX, pushZ, margin
end

return neighbours
