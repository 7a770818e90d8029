-- What the simulation and the shaders agree on. Plain data, defined here and nowhere else.

---@class kessrel.Caste
---@field kind integer what its units hold in their `kind` field, from 1 to 255
---@field blocks integer how many packs or regiments it has room for
---@field size integer the slots in one block
---@field spacing? number the least distance between two places of a pack, in metres (1)

---@class kessrel.shared
local K = {}

K.UNIT_BUFFER = "kessrel.units"
K.UNIT_BINDING = 0
K.UNIT_STRIDE = 32

--- The record's eight f32 fields, in order: two vec4s to a shader.
K.UNIT_FIELDS = { "x", "y", "z", "heading", "kind", "state", "stateTime", "seed" }

---@class kessrel.UnitKinds
K.UNIT_KIND = { SOLDIER = 1, SKITTER = 2, BRUTE = 3, TITAN = 4 }
---@class kessrel.UnitStates
K.UNIT_STATE = { EMPTY = 0, IDLE = 1, MOVING = 2, ATTACKING = 3, DYING = 4, ROUTING = 5 }

--- Seconds from a unit's death until its slot is freed.
K.DYING_TIME = 1.2

--- The castes of the default table, in slot order.
---@type kessrel.Caste[]
K.CASTES = {
  { kind = K.UNIT_KIND.SOLDIER, blocks = 30, size = 100, spacing = 1.2 },
  { kind = K.UNIT_KIND.SKITTER, blocks = 160, size = 40, spacing = 0.9 },
  { kind = K.UNIT_KIND.BRUTE, blocks = 120, size = 10, spacing = 2.2 },
  { kind = K.UNIT_KIND.TITAN, blocks = 8, size = 1, spacing = 8 },
}

return K
