local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local worlds = require("spec.support.worlds")

local C = worlds.C

local function step(i, x, z, vx, vz, dt)
  x[i] = x[i] + vx[i] * dt
  z[i] = z[i] + vz[i] * dt
end

-- Three archetypes that move, of sizes that fill no whole block of lanes, and three that do not.
local function populated()
  local w = worlds.new(1000)
  for n = 1, 700 do
    w:spawn({
      [C.Position] = { x = n, z = -n / 3 },
      [C.Velocity] = n % 7 > 0 and { x = n / 7, z = 1 } or nil,
      [C.Enemy] = n % 3 == 0 or nil,
      [C.Health] = n % 3 == 1 and n or nil,
    })
  end
  return w
end

local function system(w, k)
  for chunk in w:query(C.Position, C.Velocity) do
    local p, v = chunk:column(C.Position), chunk:column(C.Velocity)
    k:run(0, #chunk, p.x, p.z, v.x, v.z, 0.1)
  end
end

describe("a kernel over a world", function()
  it("leaves in every archetype the bytes that the plain loop does", function()
    local w, plain = populated(), populated()
    local before = w:snapshot()
    system(w, kernel.new(step))
    system(plain, { run = function(_, first, count, ...)
      for i = first, first + count - 1 do step(i, ...) end
    end })
    assert.are_not.equal(before, w:snapshot())
    assert.equal(plain:snapshot(), w:snapshot())
  end)

  it("is not compiled again for another archetype, and makes no garbage", function()
    local w, k = populated(), kernel.new(step)
    assert.equal(0, helpers.garbage(function() system(w, k) end))
    -- A compile makes garbage, so a first run on other columns that makes none did not compile.
    local other = populated()
    system(other, { run = function() end })
    collectgarbage("stop")
    local before = collectgarbage("count")
    system(other, k)
    local after = collectgarbage("count")
    collectgarbage("restart")
    assert.equal(before, after)
  end)

  it("lists entities for the world to delete", function()
    local w, doomed = populated(), kernel.list("i64", 1400)
    local cull = kernel.new(function(i, x, entities)
      if x[i] > 100 then kernel.append(doomed, entities[i]) end
      if x[i] > 600 then kernel.append(doomed, entities[i]) end
    end)
    for chunk in w:query(C.Position) do
      cull:run(0, #chunk, chunk:column(C.Position).x, chunk:entities())
    end
    assert.same({ 700, 600, 100 }, { #doomed, w:deleteMany(doomed), w:count() })
    for e in w:each() do assert.is_true(w:get(e, C.Position).x <= 100) end
  end)

  it("refuses a stale column, and a write to the entities", function()
    local w = populated()
    local chunk = worlds.firstChunk(w)
    local x, zero = chunk:column(C.Position).x, kernel.new(function(i, v) v[i] = 0 end)
    zero:run(0, #chunk, x)
    helpers.raises("read-only", zero.run, zero, 0, 1, chunk:entities())
    w:delete(chunk:entities()[0])
    helpers.raises("stale", zero.run, zero, 0, 1, x)
  end)

  it("runs examples/particles.lua, in which no spark is lost", function()
    local status, output, errors = helpers.run(helpers.LUA .. " examples/particles.lua")
    assert.same({ 0, "" }, { status, errors })
    local flying, landed = output:match("5 s: (%d+) sparks in the air, (%d+) landed\n$")
    assert.equal(300 * 200, flying + landed)
    -- Thrown at 8 m/s on average, a spark flies for 2 * 8 / 9.8 seconds.
    assert.near(2 * 8 / 9.8 * 60 * 200, tonumber(flying), 500)
  end)
end)
