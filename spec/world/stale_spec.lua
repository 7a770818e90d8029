local State = require("game.sim.state")
local camera = require("game.sim.camera")
local grid = require("game.sim.grid")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local nav = require("game.sim.nav")
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local C, raises = worlds.C, helpers.raises

local ADVICE = "; get it from a new w:query"
local SPAWNED = "an entity was spawned in its archetype" .. ADVICE
local DELETED = "an entity of its archetype was deleted" .. ADVICE
local ENTERED = "an entity entered its archetype by gaining or losing a component" .. ADVICE
local LEFT = "an entity left its archetype by gaining or losing a component" .. ADVICE
local RESTORED = "its world was restored" .. ADVICE

local PLAIN = { [C.Position] = {}, [C.Name] = "a" }

-- `own` is in the archetype whose views are kept, and `enemy` is one tag away from it.
local CHANGES = {
  { "spawn", SPAWNED, function(w) w:spawn(PLAIN) end },
  { "spawnMany", SPAWNED, function(w) w:spawnMany(3, PLAIN) end },
  { "delete", DELETED, function(w, own) w:delete(own) end },
  { "deleteMany", DELETED, function(w, own) w:deleteMany({ own }) end },
  { "set", LEFT, function(w, own) w:set(own, C.Enemy) end },
  { "setMany", LEFT, function(w, own) w:setMany({ own }, C.Enemy) end },
  { "remove", ENTERED, function(w, _, enemy) w:remove(enemy, C.Enemy) end },
  { "removeMany", ENTERED, function(w, _, enemy) w:removeMany({ enemy }, C.Enemy) end },
  { "restore", RESTORED, function(w) w:restore(w:snapshot()) end },
}

local function populated()
  local w = worlds.new(16)
  local own, enemy = w:spawn(PLAIN), w:spawn(PLAIN)
  w:set(enemy, C.Enemy)
  return w, worlds.firstChunk(w, w:without(C.Enemy)), own, enemy
end

describe("a stale chunk or view of a world", function()
  for _, case in ipairs(CHANGES) do
    local name, why, change = table.unpack(case)
    it("gives the cause after " .. name, function()
      local w, chunk, own, enemy = populated()
      local kept = { chunk:column(C.Position).x, chunk:column(C.Name), chunk:entities() }
      change(w, own, enemy)
      raises("this chunk is stale: " .. why, chunk.entities, chunk)
      for _, v in ipairs(kept) do
        raises("this view is stale: " .. why, function() return v[0] end)
      end
    end)
  end

  it("gives the cause in each module that takes a view", function()
    local w, chunk = populated()
    local x, g = chunk:column(C.Position).x, grid.new(1)
    local zero = kernel.new(function(i, v) v[i] = 0 end)
    local flow = nav.map({ width = 2, depth = 2 }):flow()
    local eye = camera.new({ width = 64, height = 48 })
    zero:run(0, 1, x)
    w:spawn(PLAIN)
    raises("a kernel cannot use v, a stale view; " .. SPAWNED, zero.run, zero, 0, 1, x)
    raises("v is stale: " .. SPAWNED, view.fill, x, 0)
    raises("fields.x must be a view, got a stale one: " .. SPAWNED, view.records, { x = x })
    raises("x is stale: " .. SPAWNED, g.build, g, x, x, 0, 1)
    raises("goals is stale: " .. SPAWNED, flow.solve, flow, x)
    raises('part "x" is stale: ' .. SPAWNED, State.new, { x = x })
    local message = raises("camera:pick: z is stale: " .. SPAWNED, function()
      eye:pick({ x = 0, z = x }, 0, 0)
    end)
    assert.matches("^spec/world/stale_spec.lua:", message)
  end)
end)
