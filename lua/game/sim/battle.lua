-- The battle: every rule of movement, targeting, damage and waves, stepped at a fixed 60 Hz.

local K = require("game.shared")
local buffer = require("game.sim.buffer")
local hash = require("game.sim.core").hash
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local KIND, STATE, DT = K.UNIT_KIND, K.UNIT_STATE, 1 / 60
local X, Z, HEADING, UNIT_STATE, STATE_TIME = 0, 8, 12, 20, 24
local readf32, writef32 = buffer.readf32, buffer.writef32

local CASTES = {
  [KIND.SOLDIER] = { health = 30, speed = 2, reach = 2, damage = 8, cooldown = 1 },
  [KIND.SKITTER] = { health = 10, speed = 5, reach = 1, damage = 4, cooldown = 1 },
  [KIND.BRUTE] = { health = 60, speed = 3, reach = 2, damage = 12, cooldown = 1.5 },
  [KIND.TITAN] = { health = 2000, speed = 2, reach = 5, damage = 60, cooldown = 2 },
}

--- A wave is packs by kind, released `distance` metres from the line every `period` ticks.
local SCENARIOS = {
  siege = { waves = 4, period = 900, distance = 100, packs = { 0, 40, 30, 2 } },
  full = { waves = 1, period = 1, distance = 10, packs = { 0, 160, 120, 8 } },
}

---@class kessrel.Battle
---@field [string] any
local Battle = {}
Battle.__index = Battle

local function enlist(battle, kind, x, z, heading, places)
  local U = battle.units
  local first = assert(U.allocBlock(kind))
  for place = 0, places.count - 1 do
    local slot = first + place
    U.write(slot, x + places.x[place], 0, z + places.z[place], heading, kind, STATE.IDLE, 0,
      simMath.random(battle.seed, battle.tick, slot))
    battle.health[slot] = CASTES[kind].health
  end
  table.insert(battle.groups, { kind = kind, first = first, count = places.count, x = x, z = z })
end

local function releaseWave(battle)
  local U, scenario = battle.units, battle.scenario
  battle.wave = battle.wave + 1
  for kind = KIND.SKITTER, KIND.TITAN do
    for pack = 1, math.min(scenario.packs[kind], U.freeBlocks(kind)) do
      local x = (simMath.random(battle.seed, battle.tick + kind, pack) - 0.5) * 400
      enlist(battle, kind, x, scenario.distance + pack % 4 * 8, math.pi, U.scatter(kind, pack))
    end
  end
end

local function fighting(state) return state ~= STATE.EMPTY and state ~= STATE.DYING end

--- Finds each group's fighters, and gives back the block of a pack that is empty.
local function muster(battle)
  local U, groups, soldiers, swarm = battle.units, battle.groups, 0, 0
  for index = #groups, 1, -1 do
    local group, alive = groups[index], 0
    for slot = group.first, group.first + group.count - 1 do
      if fighting(U.fields.state[slot]) then
        alive = alive + 1
        group[alive], group.x, group.z = slot, U.fields.x[slot], U.fields.z[slot]
      end
    end
    group.alive = alive
    if group.kind == KIND.SOLDIER then soldiers = soldiers + alive else swarm = swarm + alive end
    if U.countLive(group.first, group.count) == 0 then
      U.freeBlock(group.kind, table.remove(groups, index).first)
    end
  end
  if soldiers == 0 then battle.outcome = "defeat" end
  if swarm == 0 and battle.wave == battle.scenario.waves then battle.outcome = "victory" end
end

--- The group picks the nearest enemy group, and each of its units a target in that.
local function pickTargets(battle, group)
  local enemy, least = nil, math.huge
  for _, other in ipairs(battle.groups) do
    if other.alive > 0 and (other.kind == KIND.SOLDIER) ~= (group.kind == KIND.SOLDIER) then
      local distance = (other.x - group.x) ^ 2 + (other.z - group.z) ^ 2
      if distance < least then enemy, least = other, distance end
    end
  end
  for slot = group.first, group.first + group.count - 1 do
    battle.target[slot] = enemy and enemy[slot % enemy.alive + 1] or -1
  end
end

local function act(battle, slot, caste)
  local U, at = battle.units, slot * K.UNIT_STRIDE
  local mem = U.mem
  local state, time = readf32(mem, at + UNIT_STATE), readf32(mem, at + STATE_TIME) + DT
  if state == STATE.EMPTY then return end
  writef32(mem, at + STATE_TIME, time)
  if state == STATE.DYING then
    if time >= K.DYING_TIME then U.clearRange(slot, 1) end
    return
  end
  local target = battle.target[slot]
  local there = target * K.UNIT_STRIDE
  if target < 0 or not fighting(readf32(mem, there + UNIT_STATE)) then return end
  local x, z = readf32(mem, at + X), readf32(mem, at + Z)
  local dx, dz = readf32(mem, there + X) - x, readf32(mem, there + Z) - z
  local distance = math.sqrt(dx * dx + dz * dz)
  writef32(mem, at + HEADING, simMath.atan(dx, dz))
  if distance > caste.reach then
    if state ~= STATE.MOVING then U.setState(slot, STATE.MOVING) end
    writef32(mem, at + X, x + dx / distance * caste.speed * DT)
    writef32(mem, at + Z, z + dz / distance * caste.speed * DT)
  elseif state ~= STATE.ATTACKING or time >= caste.cooldown then
    U.setState(slot, STATE.ATTACKING)
    battle.health[target] = battle.health[target] - caste.damage
    if battle.health[target] <= 0 then
      U.setState(target, STATE.DYING)
      battle.deaths = battle.deaths + 1
    end
  end
end

---@param options {scenario: string?, seed: integer?, units: kessrel.Units?}
---@return kessrel.Battle
function Battle.new(options)
  local U = options.units or require("game.sim.units")
  local scenario = SCENARIOS[options.scenario or "siege"] or error("no such scenario", 0)
  local columns = buffer.create(U.capacity * 8)
  local battle = setmetatable({
    units = U, scenario = scenario, seed = options.seed or 1, columns = columns,
    health = view.of(columns, "f32", 0, 8, U.capacity),
    target = view.of(columns, "i32", 4, 8, U.capacity),
    tick = 0, wave = 0, deaths = 0, groups = {},
  }, Battle)
  U.reset()
  for index = 0, U.freeBlocks(KIND.SOLDIER) - 1 do
    enlist(battle, KIND.SOLDIER, (index % 15 - 7) * 27, index // 15 * -10, 0, U.formation())
  end
  return battle
end

function Battle:step()
  local due = self.tick % self.scenario.period == 0 and self.wave < self.scenario.waves
  if due then releaseWave(self) end
  if self.tick % 30 == 0 then
    muster(self)
    for _, group in ipairs(self.groups) do pickTargets(self, group) end
  end
  for _, group in ipairs(self.groups) do
    for slot = group.first, group.first + group.count - 1 do act(self, slot, CASTES[group.kind]) end
  end
  self.tick = self.tick + 1
end

---@return string
function Battle:hash() return ("%016x"):format(hash.of(self.units.mem, self.columns)) end

return Battle
