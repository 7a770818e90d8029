-- States. The reader also has a fuzzer of its own, in spec/state/reader_spec.lua.
local pick = require("spec.fuzz.pick")
local pool = require("spec.fuzz.pool")
local recipes = require("spec.fuzz.book")
local states = require("spec.support.states")
local wild = require("spec.fuzz.wild")

local R, random = recipes.of, math.random
local a, oneOf, maybe = pick.a, pick.oneOf, pick.maybe

recipes.makes({ state = "state.new" })

local function plain(depth)
  local data = {}
  for k = 1, random(0, 5) do
    data[oneOf(k, k, pick.text(), pick.number(), true)] =
      depth < 3 and random(3) == 1 and plain(depth + 1) or oneOf(pick.number(), pick.text(), false)
  end
  return data
end

-- A save of this state or another, perhaps with one part damaged under good checksums.
local function saved(s)
  local ok, text = pcall(s.save, s)
  text = (not ok or random(3) == 1) and pool.pick("state:save") or text
  if not text:find("^KESSREL") or random(3) > 1 then return text end
  local parts = states.split(text)
  local part = parts[pick.below(#parts) + 1]
  if part then part.body = wild.damaged(part.body) end
  return states.join(parts)
end

R["state.new"] = function()
  local world = oneOf(a("world"), states.play(states.game(), random(9)).world)
  return { data = plain(1), units = maybe(a("units")), world = maybe(world),
    bytes = maybe(a("buffer")), view = maybe(a("view")), list = maybe(a("list")),
    map = maybe(a("nav.map")), flow = maybe(a("nav.flow")) }
end
R["state.write"] = function() return recipes.scratch, pick.text() end
R["state:restore"] = function(s) return saved(s), maybe({ partial = random(2) == 1 }) end
R["state:diff"] = function(s) return saved(s), maybe(pick.below(9)) end
