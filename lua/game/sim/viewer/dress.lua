-- How a battle's units look: a shape or a model for each caste, and a colour for each side.

local K = require("game.shared")
local crowd = require("game.sim.crowd")
local view = require("game.sim.view")

local STATE = K.UNIT_STATE
local COLORS = { 0x4080ff, 0xf04830, 0xf8d030, 0x48c858, 0xb868f0, 0x40d8d8, 0xff9030, 0xf0f0f0 }
local LEAST_RADIUS = 0.9 -- to the pointer

--- For each state, what artists call its clip, the best first.
local CLIP_WORDS = {
  [STATE.IDLE] = { "idle", "stand", "survey" },
  [STATE.MOVING] = { "walk", "run", "move", "" },
  [STATE.ATTACKING] = { "attack", "strike", "punch", "bite" },
  [STATE.DYING] = { "fall", "death", "die" },
  [STATE.ROUTING] = { "flee", "run" },
}

---@class kessrel.Dress
---@field crowd kessrel.Crowd
---@field colors integer[] by a side's number
---@field tint? kessrel.View by slot; nil if each side has castes of its own, which tell it
---@field radius kessrel.View by slot, for picking
local dress = {}

-- In a Turkish locale, string.lower gives an I no ASCII letter.
local function lower(text)
  return (text:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end))
end

---@param model kessrel.Model
---@param words string[]
---@return string?
local function findClip(model, words)
  for _, word in ipairs(words) do
    for _, clip in ipairs(model.clips) do
      if lower(clip.name):find(word, 1, true) then return clip.name end
    end
  end
end

---@param model kessrel.Model
local function clipsOf(model)
  local clips = {}
  for state, words in pairs(CLIP_WORDS) do clips[state] = findClip(model, words) end
  local dying = clips[STATE.DYING]
  clips[STATE.DYING] = dying and { dying, loop = false, fade = true }
  return clips
end

--- Whether the shapes alone would not tell the sides apart, or the scenario asks for colours.
---@param scenario kessrel.Scenario
local function needsColors(scenario)
  local needed = #scenario.sides > 2
  for _, side in ipairs(scenario.sides) do needed = needed or side.color ~= nil end
  for _, wave in ipairs({ scenario, table.unpack(scenario.waves) }) do
    for _, army in ipairs(wave.armies) do
      needed = needed or army.side ~= scenario.castes[army.caste].side
    end
  end
  return needed
end

--- Turns a mesh's colours to greys, since a tint multiplies them.
---@param mesh kessrel.Mesh
local function bleach(mesh)
  for _, vertex in ipairs(mesh.vertices) do
    local grey = 0.3 + 0.7 * math.max(table.unpack(assert(vertex.color or mesh.color)))
    vertex.color = { grey, grey, grey }
  end
end

--- A new caste is drawn as the built-in one that it is like.
---@param battle kessrel.Battle
---@param models table<string, kessrel.Model>
---@return kessrel.Dress
function dress.new(battle, models)
  local capacity, scenario = battle.units.capacity, battle.scenario
  local self = { crowd = crowd.new(battle.units), colors = {}, radius = view.new("f32", capacity),
    tint = needsColors(scenario) and view.new("u32", capacity) or nil }
  for number, side in ipairs(scenario.sides) do
    self.colors[number] = math.max(side.color or COLORS[number], 1) -- a tint of 0 is none
  end
  for _, caste in ipairs(battle.castes) do
    local model, like = models[caste.name], battle.castes[scenario.castes[caste.name].like or false]
    if caste.count > 0 then
      view.fill(self.radius, math.max(caste.stats.radius, LEAST_RADIUS), caste.first, caste.count)
      if model then
        self.crowd:setMesh(caste.kind, model)
        self.crowd:setClips(caste.kind, clipsOf(model))
      elseif like or self.tint then
        local levels = { crowd.shape((like or caste).kind) }
        for _, mesh in ipairs(self.tint and levels or {}) do bleach(mesh) end
        self.crowd:setMesh(caste.kind, table.unpack(levels))
      end
    end
  end
  return self
end

return dress
