-- Area damage over the unit table: tuning in plain tables, a total by kernel.add, and the deaths in
-- a list.
--
--   make && LUA_PATH='lua/?.lua;lua/?/init.lua' LUA_CPATH='build/?.so' lua5.4 examples/blasts.lua

local K = require("game.shared")
local U = require("game.sim.units")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local KIND, STATE = K.UNIT_KIND, K.UNIT_STATE
local ARMOUR = { [KIND.BRUTE] = 0.5 }
local blasts = {
  { x = 0, z = 0, radius = 12, damage = 260 },
  { x = 25, z = 10, radius = 18, damage = 180 },
}

local x, z, kind, state = U.fields.x, U.fields.z, U.fields.kind, U.fields.state
local health, dealt = view.new("f32", U.capacity), view.new("f64", #blasts)
local deaths = kernel.list("i32", U.capacity)

local explode = kernel.new(function(i)
  if state[i] == STATE.EMPTY or state[i] == STATE.DYING then return end
  local left = health[i]
  for number, blast in ipairs(blasts) do
    local distance = math.sqrt((x[i] - blast.x) ^ 2 + (z[i] - blast.z) ^ 2)
    if distance < blast.radius then
      local harm = blast.damage * (1 - distance / blast.radius) * (1 - (ARMOUR[kind[i]] or 0))
      left = left - harm
      kernel.add(dealt, number - 1, harm)
    end
  end
  health[i] = left
  if left <= 0 then
    U.setState(i, STATE.DYING)
    kernel.append(deaths, i)
  end
end)

for pack = 0, 15 do
  local caste = pack % 3 == 0 and KIND.BRUTE or KIND.SKITTER
  local first, places = assert(U.allocBlock(caste)), U.scatter(caste, pack)
  for place = 0, places.count - 1 do
    U.write(first + place, pack % 4 * 12 + places.x[place], 0, pack // 4 * 12 + places.z[place], 0,
      caste, STATE.IDLE, 0, 0)
    health[first + place] = 100
  end
end

explode:run(0, U.capacity)
print(("%d of %d units fell; the blasts dealt %.0f and %.0f"):format(#deaths, U.countLive(),
  dealt[0], dealt[1]))
