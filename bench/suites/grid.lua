-- The grid on crowds like Battle's: packs of 40 that stand 0.9 m apart, in random slot order, on a
-- field that they half cover.

local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local random = require("game.sim.math").random
local units = require("game.sim.units")
local view = require("game.sim.view")

local PACK, SPACING, CELL, BODY, SIGHT = 40, 0.9, 2, 0.5, 10
local SMALL, MIDDLE, LARGE = 10000, 100000, 1000000

---@param count integer
---@return kessrel.UnitFields
local function crowd(count)
  local packs = count // PACK
  local U = units.new({ castes = { { kind = 1, blocks = packs, size = PACK, spacing = SPACING } } })
  local across, plots = math.ceil(math.sqrt(packs)), {}
  for pack = 0, packs - 1 do
    local other = math.floor(random(1, pack, 0) * (pack + 1))
    plots[pack] = plots[other]
    plots[other] = pack
  end
  for pack = 0, packs - 1 do
    local places = U.scatter(1, pack)
    local x = plots[pack] % across * 9 + random(1, pack, 1) * 3
    local z = plots[pack] // across * 9 + random(1, pack, 2) * 3
    for place = 0, PACK - 1 do
      U.write(pack * PACK + place, x + places.x[place], 0, z + places.z[place], 0, 1, 1, 0, BODY)
    end
  end
  return U.fields
end

--- Peers that give nanoseconds a unit. `tick` is a build, a separation and an eighth's search.
---@param fields kessrel.UnitFields
---@return table<string, fun(): number>
local function peers(fields)
  local x, z, size, count = fields.x, fields.z, fields.seed, #fields.x
  local g, found, hits = grid.new(CELL), view.new("i32", count), view.new("i32", 100000)
  local pushX, pushZ = view.new("f32", count), view.new("f32", count)
  local jobs = {}
  function jobs.build() g:build(x, z, 0, count, fields.state, size) end
  function jobs.separation() g:separation(x, z, 0, count, size, pushX, pushZ) end
  function jobs.nearest() g:nearest(x, z, 0, count, SIGHT, found) end
  function jobs.unbounded() g:nearest(x, z, 0, count, math.huge, found) end
  function jobs.within()
    for first = 0, count - 1, 100 do g:within(x, z, first, 100, 2, hits) end
  end
  function jobs.tick()
    jobs.build()
    jobs.separation()
    g:nearest(x, z, 0, count // 8, SIGHT, found)
  end
  jobs.tick()
  local timed, repeats = {}, math.max(1, 300000 // count)
  for name, job in pairs(jobs) do
    timed[name] = measure.timed(repeats * count, function()
      for _ = 1, repeats do job() end
    end)
  end
  return timed
end

--- The peer, run with a setting of the kernels' changed.
local function with(set, value, usual, peer)
  return function()
    set(value)
    local time = peer()
    set(usual)
    return time
  end
end

--- The tick of a crowd that `change` has rearranged.
local function rearranged(count, change)
  local fields = crowd(count)
  change(fields)
  return peers(fields).tick
end

local function pileUp(fields)
  view.fill(fields.x, 0)
  view.fill(fields.z, 0)
end

local all, middle = peers(crowd(SMALL)), peers(crowd(MIDDLE))
all.middle, all.large = middle.tick, peers(crowd(LARGE)).tick
all.threaded = with(kernel.setThreads, 2, 1, middle.tick)
all.portable = with(kernel.setMode, "portable", "best", all.tick)
all.pile, all.smallPile = rearranged(SMALL, pileUp), rearranged(SMALL // 10, pileUp)
all.stray = rearranged(SMALL, function(fields) fields.x[0], fields.z[0] = 1e9, 1e9 end)
all.apart = rearranged(SMALL, function(fields)
  for i = 0, SMALL // 10 - 1 do fields.x[i], fields.z[i] = fields.x[i] + 1e5, fields.z[i] - 1e5 end
end)
local rounds = measure.inTurn(all, 7)

local function time(name, peer) measure.report(name, rounds.time(peer), "ns/unit") end
local function ratio(name, over, under, target)
  measure.report(name, rounds.ratio(over, under), "x", target)
end

time("build, 10,000 units", "build")
time("separation", "separation")
time("nearest within 10 m", "nearest")
time("nearest with no bound", "unbounded")
time("all within 2 m", "within")
time("a tick: build, separation and nearest for an eighth", "tick")
ratio("a tick on portable lanes", "portable", "tick")
ratio("a tick with one unit a million km away", "stray", "tick", { most = 1.5 })
ratio("a tick with a tenth of the units 100 km away", "apart", "tick")
ratio("per unit, 100,000 against 10,000", "middle", "tick", { most = 1.5 })
ratio("per unit, a million against 10,000", "large", "tick", { most = 2 })
ratio("two threads against one, 100,000 units", "middle", "threaded", { least = 1.5 })
ratio("per unit on one spot, 10,000 against 1,000", "pile", "smallPile", { most = 1.5 })
