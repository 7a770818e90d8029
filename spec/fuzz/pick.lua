-- The random values that recipes are made of.
local K = require("game.shared")
local pool = require("spec.fuzz.pool")
local recipes = require("spec.fuzz.book")
local wild = require("spec.fuzz.wild")

local random = math.random

local function a(kind) return recipes.obtain(kind) end
local function oneOf(...) return (select(random(select("#", ...)), ...)) end
local function maybe(value) return oneOf(value, nil) end
local function below(limit) return random(0, math.max(limit - 1, 0)) end
local function number() return oneOf(random(-3, 9), random() * 20 - 10, random(0, 1), random(0)) end
local function size() return oneOf(below(4), below(70), 64, 64, 257, below(3000)) end
local function aType() return oneOf("i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64") end
local function text() return ("ab\0\xFF"):rep(below(6)) end
local function listOf(count, make)
  local list = {}
  for index = 1, count do list[index] = make(index) end
  return list
end

local function length(object) -- 0 if it is stale
  local ok, count = pcall(function() return #object end)
  return ok and count or 0
end

local function range(limit)
  local first = oneOf(0, below(limit + 1))
  return first, oneOf(limit - first, below(limit - first + 1))
end

-- Text that `source` returned, perhaps damaged under a checksum that `seal` makes good again.
local function saved(source, own, seal)
  local saving = random(2) == 1 and pool.pick(source) or own
  return seal and random(2) == 1 and seal(wild.damaged(saving)) or saving
end

local function castes()
  return listOf(4, function(kind)
    return { kind = kind, blocks = random(3), size = K.CASTES[kind].size }
  end)
end

return { a = a, oneOf = oneOf, maybe = maybe, below = below, number = number, size = size,
  aType = aType, text = text, listOf = listOf, length = length, range = range, saved = saved,
  castes = castes }
