-- Spoils a call's good arguments: wrong types, extreme numbers, other calls' results, damaged text,
-- and tables whose metamethods raise, yield, lie or call back into the library.
local buffer = require("game.sim.buffer")
local pool = require("spec.fuzz.pool")
local surface = require("spec.fuzz.surface")

local random = math.random

-- `intrude` makes a call from inside another. The session sets it.
local wild = { intrude = nil }

local NUMBERS = { 0, -1, 1, 2, -0.0, 0.5, -0.5, 1.5, 3.0, 0 / 0, 1 / 0, -1 / 0, 1e-320, 1e-38, 1e9,
  1e30, 3.5e38, -3.5e38, 1e308, -1e308, 2.0 ^ 63, -2.0 ^ 63, math.maxinteger, math.mininteger }
local STRINGS = { "", "\0", "%s%n%d", "12", "0x", "f32\0", "value", "f64", "x", "clear", "id",
  "__gc", "\u{FEFF}", "\xFF\xFE", ("long "):rep(300) }
local ODDITIES = { true, false, type, io.stdin, coroutine.create(type), function() end,
  buffer.address(buffer.create(0)) }
local KEYS = { 0, 1, 2, -1, 1.5, 255, 256, 1 << 40, true, "x", "name", "mask", "unknown", "\0" }

local function oneOf(list) return list[random(#list)] end

-- A call whose cost grows with a number gives `most`. It then gets none between that and the sizes
-- that every call refuses.
local function limited(value, most)
  local costly = most and math.type(value) and value > most and value <= 1 << 31
  return costly and most or value
end

local function number()
  local choice = random(4)
  if choice == 1 then return random(-2, 70) end
  if choice == 2 then return oneOf({ 1, 1, -1 }) * (1 << random(63)) + random(-1, 1) end
  return oneOf(NUMBERS)
end

local function damaged(text)
  local at = random(0, random(2) == 1 and math.min(#text, 200) or #text)
  local patch = oneOf({ "\0", "\1", "\xFF", "\xFF\xFF\xFF\x7F", "\0\0\0\x80", "\0\0\xC0\x7F",
    string.char(random(0, 255)) })
  local rest = oneOf({ at + #patch, at + #patch, at + #patch, at, at + 9, #text })
  return text:sub(1, at) .. patch .. text:sub(rest + 1)
end
wild.damaged = damaged

-- It passes for `model`, when it is not up to something else.
local function hostile(model, most)
  local function trick(honest)
    return function(_, ...)
      wild.intrude(random(3) == 1)
      local choice = random(16)
      if choice == 1 then error(oneOf({ "hostile", {}, false })) end
      if choice == 2 then return wild.value(most) end
      if choice == 3 and coroutine.isyieldable() then coroutine.yield() end
      if choice == 4 then collectgarbage("step") end
      return honest(...)
    end
  end
  local proxy = setmetatable({}, {
    __index = trick(function(key) return model[key] end),
    __newindex = trick(function() end),
    __len = trick(function() return #model end),
    __pairs = trick(function() return next, model end),
    __tostring = trick(function() return "hostile" end),
    __eq = trick(function() return true end),
    __call = trick(function() end),
    __name = oneOf({ "hostile", 7, "%s%n" }),
  })
  pool.label(proxy, "hostile(" .. pool.describe(model, 2) .. ")")
  return proxy
end

function wild.value(most)
  local choice = random(12)
  if choice <= 4 then return limited(number(), most) end
  if choice <= 8 then return limited(pool.pick(), most) end
  if choice == 9 then return oneOf(STRINGS) end
  if choice == 10 then return oneOf(ODDITIES) end
  if choice == 11 then return oneOf({ {}, { {} }, { 1, 2, 3 }, hostile({}, most) }) end
  return nil
end

-- The keys in an order that the seed fixes, which that of `next` is not.
local function sortedKeys(t)
  local keys = {}
  for key in next, t do keys[#keys + 1] = key end
  table.sort(keys, function(a, b) return pool.describe(a) < pool.describe(b) end)
  return keys
end

-- A value that is nearly `good`, or else anything.
local function spoil(good, most)
  if random(4) == 1 then return wild.value(most) end
  if type(good) == "number" then
    return limited(random(3) == 1 and good + oneOf({ -1, 1, 0.5, 0.0 }) or number(), most)
  elseif type(good) == "string" then
    return random(2) == 1 and damaged(good) or oneOf(STRINGS)
  elseif type(good) ~= "table" or getmetatable(good) or surface.kind(good) then
    return wild.value(most)
  end
  local copy, keys = {}, sortedKeys(good)
  for key, value in next, good do copy[key] = value end
  local key = random(5) > 1 and keys[random(#keys + 1)] or oneOf(KEYS)
  if random(4) == 1 then return hostile(copy, most) end
  copy[key] = spoil(copy[key], most)
  return copy
end

-- Changes a packed list of arguments in place.
function wild.spoilAll(arguments, most)
  local choice = random(12)
  if choice == 1 then
    arguments.n = random(0, arguments.n)
  elseif choice == 2 then
    arguments.n = arguments.n + random(0, 3)
    for index = 1, arguments.n do arguments[index] = wild.value(most) end
  else
    for _ = 1, choice > 10 and 2 or 1 do
      local index = random(arguments.n + (random(4) == 1 and 1 or 0) + 1) - 1
      index = index > 0 and index or math.max(arguments.n, 1)
      arguments[index], arguments.n = spoil(arguments[index], most), math.max(arguments.n, index)
    end
  end
end

return wild
