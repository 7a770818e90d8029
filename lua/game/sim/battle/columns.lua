-- What the rules keep beside the unit table: a column of numbers for each unit, each group (a
-- regiment or a pack) and each caste. To give a rule more state, add a line here.

local buffer = require("game.sim.buffer")
local view = require("game.sim.view")

local columns = {}

--- In the hash and in a save, in this order. A change here is a change of the save format.
local SAVED = {
  { "unit", "health", "f32" },
  { "unit", "cooldown", "f32" }, -- seconds until it can strike again
  { "unit", "target", "i32" }, -- an enemy's slot, or -1
  { "unit", "place", "u16" }, -- an index into its caste's formation or scatter

  { "group", "used", "u8" }, -- 1 while it holds its block
  { "group", "alive", "i32" }, -- at its last muster: units that fight,
  { "group", "engaged", "i32" }, -- those of them in a melee,
  { "group", "x", "f32" }, -- and their centre
  { "group", "z", "f32" },
  { "group", "anchorX", "f32" }, -- the point that its places are laid out around
  { "group", "anchorZ", "f32" },
  { "group", "heading", "f32" },
  { "group", "velocityX", "f32" },
  { "group", "velocityZ", "f32" },
  { "group", "order", "u8" },
  { "group", "goalX", "f32" },
  { "group", "goalZ", "f32" },
  { "group", "goalHeading", "f32" },
  { "group", "quarry", "i32" }, -- the group that it was ordered to attack, or -1
  { "group", "enemy", "i32" }, -- its quarry, or else the nearest enemy group, or -1
  { "group", "morale", "f32" },
  { "group", "routing", "u8" },
  { "group", "reload", "f32" }, -- seconds until it can shoot again

  { "caste", "armies", "i64" }, -- how many of its waves' armies are on their way,
  { "caste", "groups", "i64" }, -- and how many groups of the next one
}

--- Passed from rule to rule within a tick. Nothing here may carry over to the next.
local SCRATCH = {
  { "unit", "fighting", "u8" }, -- 1 unless it is dying or the slot is empty
  { "unit", "toX", "f32" }, -- from it to its target
  { "unit", "toZ", "f32" },
  { "unit", "gap", "f32" }, -- from its edge to its target's; infinite with no target
  { "unit", "pushX", "f32" }, -- how far its neighbours overlap it
  { "unit", "pushZ", "f32" },
  { "unit", "hurt", "f32" }, -- this tick's damage, before armour
  { "unit", "taken", "u8" }, -- by place, not by slot: whether someone stands there

  { "group", "fighters", "i32" }, -- the sums of a muster
  { "group", "strikers", "i32" },
  { "group", "dying", "i32" },
  { "group", "sumX", "f64" },
  { "group", "sumZ", "f64" },
  { "group", "losses", "i32" }, -- since the muster before
  { "group", "steady", "u8" }, -- 1 if it has fighters and is not routing
  { "group", "giant", "i32" }, -- the slot of a giant that is near, or -1
  { "group", "shaken", "u8" }, -- 1 if a giant frightened it
  { "group", "sin", "f32" }, -- of its heading
  { "group", "cos", "f32" },
  { "group", "facing", "f32" }, -- where its units look while they keep their places
  { "group", "leash", "f32" }, -- how far they may leave them to fight; negative to break off

  { "caste", "deaths", "i32" },
}

--- Set from the table and the scenario, and never changed by a rule.
local FIXED = {
  { "unit", "group", "i32" },
  { "unit", "radius", "f32" },
  { "unit", "bulk", "f32" }, -- its radius in its side's grid: 0 for a giant
  { "group", "first", "i32" },
}

---@alias kessrel.Columns table<string, kessrel.View>
---@alias kessrel.Counts {unit: integer, group: integer, caste: integer}

--- The bytes of one element, and of the whole column, which ends on a cache line.
---@param column string[]
---@param counts kessrel.Counts
---@return integer, integer
local function measure(column, counts)
  local size = tonumber(column[3]:sub(2)) // 8
  return size, (counts[column[1]] * size + 63) // 64 * 64
end

---@param list string[][]
---@param counts kessrel.Counts
---@return integer
local function bytes(list, counts)
  local total = 0
  for _, column in ipairs(list) do total = total + select(2, measure(column, counts)) end
  return total
end

---@param counts kessrel.Counts
---@return integer
function columns.savedBytes(counts) return bytes(SAVED, counts) end

--- The views by "unit", "group" and "caste", and the buffers under the saved and the scratch ones.
---@param counts kessrel.Counts
---@return table<string, kessrel.Columns>, kessrel.Buffer saved, kessrel.Buffer scratch
function columns.create(counts)
  local views = { unit = {}, group = {}, caste = {} }
  local function layOut(list)
    local memory, offset = buffer.create(bytes(list, counts)), 0
    for _, column in ipairs(list) do
      local owner, name, type = table.unpack(column)
      local size, length = measure(column, counts)
      views[owner][name] = view.of(memory, type, offset, size, counts[owner])
      offset = offset + length
    end
    return memory
  end
  layOut(FIXED)
  return views, layOut(SAVED), layOut(SCRATCH)
end

return columns
