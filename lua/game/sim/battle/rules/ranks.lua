-- Ranks: each unit has a place round its group's anchor, in a formation or in a pack's scatter. A
-- gap in a regiment is filled by the man behind it or, if there is none, by the man beside it who
-- stands further from the middle. So the living pack toward the front and centre.

local U = require("game.sim.units")
local kernel = require("game.sim.kernel")
local scenario = require("game.sim.battle.scenario")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")
local tuning = require("game.sim.battle.tuning")
local view = require("game.sim.view")
local waves = require("game.sim.battle.rules.waves")

local MAX_PLACES = 1 << 16

---@class kessrel.RanksRule: kessrel.BuiltInRule
local ranks = {
  name = "ranks",
  columns = {
    unit = { place = "u16" }, -- an index into its caste's places
    group = { files = "u16", firstPlace = "u16" }, -- its formation, which runs rank by rank
  },
  scratch = { unit = { taken = "u8" } }, -- by place in its block, not by slot: someone stands there
}

--- A run of a caste's places. A scatter has several variants, one after the other.
---@class kessrel.Formation
---@field first integer
---@field size integer
---@field files integer
---@field variants integer
---@field wide number how far its places lie to each side of the anchor,
---@field deep number and before or behind it

--- From a group's anchor to a place, for the sine and cosine of its heading.
---@return number x, number z
function ranks.offset(places, place, sin, cos)
  local across, ahead = places.x[place], places.z[place]
  return across * cos + ahead * sin, ahead * cos - across * sin
end

---@param caste kessrel.BattleCaste
---@param form kessrel.CasteForm
---@param asked {files: integer?, ranks: integer?}
---@return kessrel.Offsets
local function offsetsFor(caste, form, asked)
  local size, files = tuning.formation(form, asked)
  if caste.drilled or asked.files or asked.ranks then
    return U.formation(files, (size + files - 1) // files, form.spacing)
  end
  local row = { kind = caste.kind, blocks = 1, size = size, spacing = form.spacing }
  return U.new({ castes = { row } }).scatter(caste.kind)
end

--- Makes one table of a caste's places, with its own formation first and then its armies' others.
---@param battle kessrel.Battle
---@param caste kessrel.BattleCaste
local function layOut(battle, caste)
  local form, known, runs, total = battle.scenario.castes[caste.name], {}, {}, 0
  local function formationFor(asked)
    local size, files = tuning.formation(form, asked)
    local key = (caste.drilled or asked.files or asked.ranks) and size .. " by " .. files or "pack"
    if not known[key] then
      local offsets = offsetsFor(caste, form, asked)
      known[key] = { first = total, size = size, files = files, variants = offsets.variants or 1 }
      runs[known[key]], total = offsets, total + size * known[key].variants
    end
    if total <= MAX_PLACES then return known[key] end
    error(("the formations of %s have more than %d places"):format(caste.name, MAX_PLACES), 0)
  end
  formationFor({})
  scenario.eachArmy(battle.scenario, function(army)
    if army.caste == caste.name then battle.inner.formations[army] = formationFor(army) end
  end)

  local places = { x = view.new("f32", total), z = view.new("f32", total), formations = {} }
  for run, offsets in pairs(runs) do
    view.copy(places.x, offsets.x, run.first, 0, run.size * run.variants)
    view.copy(places.z, offsets.z, run.first, 0, run.size * run.variants)
    run.wide, run.deep = 0.0, 0.0
    for place = run.first, run.first + run.size * run.variants - 1 do
      run.wide = math.max(run.wide, math.abs(places.x[place]))
      run.deep = math.max(run.deep, math.abs(places.z[place]))
    end
    for variant = 0, run.variants - 1 do places.formations[run.first + variant * run.size] = run end
    local reach = run.wide + run.deep + caste.stats.radius
    battle.inner.broadest = math.max(battle.inner.broadest, reach)
  end
  battle.inner.places[caste] = places
end

function ranks.create(battle)
  battle.inner.places, battle.inner.formations, battle.inner.broadest = {}, {}, 0.0
  for _, caste in ipairs(battle.inner.fielded) do layOut(battle, caste) end
end

local offset = ranks.offset

local fallIn = kernel.new(function(i, unit, places, toPlace, x, z, sin, cos)
  local dx, dz = offset(places, i + toPlace, sin, cos)
  unit.place[i], unit.x[i], unit.z[i] = i + toPlace, x + dx, z + dz
end)

function ranks.enter(battle, arrival)
  local inner, heading = battle.inner, arrival.heading
  local formation = inner.formations[arrival.army]
  local roll = simMath.random(arrival.dice, -1, waves.ROLL.variant)
  local firstPlace = formation.first + math.floor(roll * formation.variants) * formation.size
  inner.group.files[arrival.id], inner.group.firstPlace[arrival.id] = formation.files, firstPlace
  fallIn:run(arrival.first, arrival.count, inner.unit, inner.places[arrival.caste],
    firstPlace - arrival.first, arrival.x, arrival.z, simMath.sin(heading), simMath.cos(heading))
end

local stand = kernel.new(function(i, unit, group)
  if unit.fighting[i] == 0 then return end
  local g = unit.group[i]
  kernel.add(unit.taken, group.first[g] + unit.place[i] - group.firstPlace[g], 1)
end)

local close = kernel.new(function(i, unit, group)
  if unit.fighting[i] == 0 then return end
  local g, taken = unit.group[i], unit.taken
  local first, files, size = group.first[g], group.files[g], group.size[g]
  if files == 0 then return end -- a script has put a unit where no group has been
  local place = unit.place[i] - group.firstPlace[g]
  local move = -files
  if place < files or taken[first + place - files] > 0 then
    local file = place % files
    move = file < files // 2 - 1 and 1 or file > files // 2 and -1 or 0
    local inward, behind = place + move, place + move + files
    if inward >= size or taken[first + inward] > 0 then return end
    if behind < size and taken[first + behind] > 0 then return end
  end
  unit.place[i] = unit.place[i] + move
end)

function ranks.step(battle)
  local unit, group = battle.inner.unit, battle.inner.group
  for _, caste in ipairs(battle.inner.fielded) do
    if caste.drilled then
      local _, _, first, count = time.turn(caste, battle.tick)
      view.fill(unit.taken, 0, first, count)
      stand:run(first, count, unit, group)
      close:run(first, count, unit, group)
    end
  end
end

return ranks
