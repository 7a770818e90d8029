-- Kernels. Each takes two views, a number, a list, a buffer, a table and a grid.
local K = require("game.shared")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local kernel = require("game.sim.kernel")
local simMath = require("game.sim.math")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, below, number = pick.a, pick.oneOf, pick.below, pick.number
local length, range = pick.length, pick.range

recipes.makes({ list = "kernel.list", kernel = "kernel.new" })
recipes.caps({ ["kernel.list"] = 1 << 14, ["kernel:run"] = 20000 })

local BODIES = {
  function(i, to, from, n) to[i] = from[i] * n + i end,
  function(i, to, from, n) to[i] = from[n + i // 2] // n % 7 end,
  function(i, to, from) to[i] = from[from[i]] end,
  function(i, to, from, n) kernel.add(to, from[i] // 1 % 5, n) end,
  function(i, to, from, n) kernel.set(to, from[i], n) end,
  function(i, to, from, n) (i % 2 == 0 and kernel.min or kernel.max)(to, n, from[i]) end,
  function(i, to, from, n, _, _, _, g)
    for j, dx in g:near(from[i], i, n) do
      to[i] = j + dx
      if dx > 0 then break end
    end
  end,
  function(i, _, from, n, list) if from[i] < n then kernel.append(list, i) end end,
  function(i, to, _, n, _, b) to[i] = buffer.readi16(b, i * n) << n end,
  function(i, _, from, _, _, b) buffer.writef32(b, i * 8 + 1, simMath.sin(from[i])) end,
  function(i, to, from, _, _, _, stats) to[i] = (stats[from[i]] or stats.other) + #stats end,
  function(i, to, from, _, _, b, stats) to[i] = stats == K and buffer.len(b) or from[#from - 1] end,
  function(i, to, from, n) for c = 0, 2 do to[i * 3 + c] = math.max(from[i], n) end end,
  function(i, _, _, n) if U.fields.x[i] < n then U.setState(i, 4) end end,
}

R["kernel.new"] = function() return BODIES[random(#BODIES)] end
R["kernel:explain"] = function()
  local stats = { 2, 0.5, other = number() }
  return a("view"), a("view"), number(), a("list"), a("buffer"),
    oneOf(stats, stats, setmetatable({}, { __index = stats })), a("grid")
end
R["kernel:run"] = function()
  local to, from, n, list, b, stats, g = R["kernel:explain"]()
  local first, count = range(math.min(length(to), length(from)) // oneOf(1, 1, 3))
  return first, count, to, from, n, list, b, stats, g
end
R["kernel.setThreads"] = function() return random(3) end
R["kernel.setMode"] = function() return oneOf("plain", "portable", "best") end
R["kernel.setNative"] = function() return oneOf("auto", "never", "require") end
R["kernel.bake"] = function() return recipes.scratch end
R["kernel.list"] = R["view.new"]
R["kernel.append"] = function() return a("list"), number() end
R["kernel.add"] = function() return a("view"), below(8), number() end
for _, name in ipairs({ "set", "min", "max" }) do R["kernel." .. name] = R["kernel.add"] end
R["kernel.profile"] = function() return ({ true, false })[random(3)] end
