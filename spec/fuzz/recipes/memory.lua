-- Buffers, views and maths.
local buffer = require("game.sim.buffer")
local simMath = require("game.sim.math")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R = recipes.of
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local number, size, aType, text = pick.number, pick.size, pick.aType, pick.text
local length = pick.length

recipes.makes({ buffer = "buffer.create", view = "view.new", records = "view.records",
  record = "records:__index" })
recipes.caps({ ["buffer.create"] = 1 << 16, ["view.new"] = 1 << 14 })

local function place(bits)
  local b = a("buffer")
  return b, below(buffer.len(b) * (bits or 1))
end

for name in pairs(buffer) do
  R["buffer." .. name] = function()
    local b, offset = place()
    return b, offset, number()
  end
end
R["buffer.create"], R["buffer.fromstring"] = function() return size() * 8 end, text
R["buffer.copy"] = function()
  local to, at = place()
  return to, at, a("buffer"), maybe(below(8)), maybe(below(16))
end
R["buffer.writestring"] = function() return a("buffer"), below(8), text(), maybe(below(8)) end
R["buffer.readbits"] = function()
  local b, offset = place(8)
  return b, offset, below(33), number()
end
R["buffer.writebits"] = R["buffer.readbits"]

R["view.new"] = function() return aType(), size(), maybe(number()) end
R["view.of"] = function()
  local b, stride = a("buffer"), oneOf(4, 8, 9, 32)
  return b, aType(), below(12), stride, oneOf(64, below(buffer.len(b) // stride))
end
R["view.fill"] = function()
  local v = a("view")
  local first, count = pick.range(length(v))
  return v, number(), maybe(first), maybe(count)
end
R["view.records"] = function() return { x = a("view"), z = maybe(a("list")) } end
R["records:__index"] = function(records) return below(length(records)) end
R["record:__index"] = function() return "x", number() end
R["record:__newindex"] = R["record:__index"]
R["view.copy"] = function()
  local to, from = a("view"), a("view")
  local first, count = pick.range(length(from))
  return to, from, maybe(below(length(to) - count + 1)), maybe(first), maybe(count)
end
for _, kind in ipairs({ "view", "list", "values" }) do
  R[kind .. ":__index"] = function(v) return below(length(v)), number() end
  R[kind .. ":__newindex"] = R[kind .. ":__index"]
end
for name in pairs(simMath) do R["math." .. name] = function() return number(), number() end end
R["math.random"] = function() return number(), number(), number(), pick.maybe(number()) end
