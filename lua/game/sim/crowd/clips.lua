-- A script's choice of a clip for each state, checked and packed as the `Clip`s of
-- shaders/crowd_caste.glsl.

local K = require("game.shared")
local check = require("game.sim.gpu.check")

local STATE, MAX_STATE = K.UNIT_STATE, 255
local LOOPS, SEEDED, FADES, ACTS = 1, 2, 4, 8 -- as in shaders/crowd_pose.comp
local KEYS = { true, loop = true, speed = true, fade = true }
local REST = { first = 0, span = 0, pace = 0, flags = 0 }

---@class kessrel.ClipChoice
---@field [1] string the clip's name
---@field loop? boolean false to play it once and hold its last frame
---@field speed? number 2 plays it twice as fast
---@field fade? boolean true to fade the unit away, to nothing at K.DYING_TIME

local clips = { STRIDE = 16 }

---@param path string
---@param model kessrel.Shape
---@param name any
---@return kessrel.BakedClip
local function find(path, model, name)
  if type(name) ~= "string" then check.refuse(path, "a clip's name", name) end
  local names = {}
  for index, clip in ipairs(model.clips) do
    if clip.name == name then return clip end
    names[index] = clip.name
  end
  error(("%s: %s has no clip %q; it has %s"):format(path, model.path, name,
    names[1] and table.concat(names, ", ") or "none"), check.caller())
end

local function flag(path, value, default)
  if value == nil then return default end
  if type(value) ~= "boolean" then check.refuse(path, "a boolean", value) end
  return value
end

---@param model kessrel.Shape
---@param state integer
---@param choice any
local function checkChoice(model, state, choice)
  local path = ("crowd:setClips: clips[%d]"):format(state)
  if type(choice) ~= "table" then choice = { choice } end
  check.keys(path, choice, KEYS)
  local clip, speed = find(path, model, choice[1]), choice.speed
  speed = speed == nil and 1 or check.number(path .. ".speed", speed, 0, 1000)
  local flags = flag(path .. ".fade", choice.fade, false) and ACTS | FADES or ACTS
  if flag(path .. ".loop", choice.loop, true) then
    -- A game times its blows by stateTime, so an attack starts at its first frame.
    flags = flags | LOOPS | (state == STATE.ATTACKING and 0 or SEEDED)
  end
  local pace = speed / math.max(clip.seconds, 1e-6)
  return { first = clip.first, span = clip.frames - 1, pace = pace, flags = flags }
end

--- A `Clip` for each state from 0 to 255.
---@param model kessrel.Shape
---@param byState any
---@return string
function clips.pack(model, byState)
  if type(byState) ~= "table" then check.refuse("crowd:setClips: clips", "a table", byState) end
  local chosen, packed = {}, {}
  for key, choice in pairs(byState) do
    local state = check.integer("crowd:setClips: a state", key, 1, MAX_STATE)
    chosen[state] = checkChoice(model, state, choice)
  end
  chosen[STATE.ROUTING] = chosen[STATE.ROUTING] or chosen[STATE.MOVING]
  local idle = chosen[STATE.IDLE] or REST
  for state = 0, MAX_STATE do
    local clip = chosen[state] or idle
    local own, falling = chosen[state], state == STATE.DYING
    packed[state + 1] = string.pack("<fffI4", clip.first, (own or not falling) and clip.span or 0,
      clip.pace, own and clip.flags or clip.flags & ~(ACTS | FADES))
  end
  return table.concat(packed)
end

return clips
