-- A battle's time: ticks, and the turns that spread slow work over several of them.

local time = {}

--- Ticks in a second, and seconds in a tick.
time.RATE = 60
time.DT = 1 / time.RATE

--- Groups take turns to think: each counts its units, picks its targets and tests its morale once
--- in this many ticks, which are this many seconds.
time.TURNS = 8
time.TURN_TIME = time.TURNS * time.DT

---@param seconds number
---@return integer
function time.ticks(seconds) return math.floor(seconds * time.RATE + 0.5) end

--- One of some equal parts of a caste: its groups, and their slots. A part is a run of slots, not
--- every eighth one, because kernels skip work 64 neighbouring slots at a time.
---@param caste kessrel.BattleCaste
---@param part integer from 0
---@param parts integer
---@return integer firstGroup, integer groups, integer first, integer count
function time.part(caste, part, parts)
  local fours = (caste.groups + 3) // 4 -- baked kernels take four indices at a time
  local before = fours * part // parts * 4
  local groups = math.min(fours * (part + 1) // parts * 4, caste.groups) - before
  return caste.firstGroup + before, groups, caste.first + before * caste.size, groups * caste.size
end

--- The part of a caste whose turn it is.
---@param caste kessrel.BattleCaste
---@param tick integer
---@return integer firstGroup, integer groups, integer first, integer count
function time.turn(caste, tick) return time.part(caste, tick % time.TURNS, time.TURNS) end

--- The groups whose turn it is, for a rule that takes no notice of their castes.
---@param groups integer how many there are
---@param tick integer
---@return integer first, integer count
function time.share(groups, tick)
  local each = (groups + 4 * time.TURNS - 1) // (4 * time.TURNS) * 4
  local first = math.min(tick % time.TURNS * each, groups)
  return first, math.min(each, groups - first)
end

return time
