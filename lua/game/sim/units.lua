-- The unit table: where every unit's 32 bytes are and which blocks are free. It has no rules.
-- C has the calls that touch bytes; this file adds the options, names, views and the upload.

local K = require("game.shared")
local core = require("game.sim.core")
local data = require("game.sim.data")
local gpu = require("game.sim.gpu")
local view = require("game.sim.view")

local VARIANTS = 8
local FILES, RANKS, SPACING = 20, 5, 1.2
local F32_OVERFLOW = 2 ^ 128 - 2 ^ 103 -- the least number that rounds to an infinite f32
local NO_METHOD = "'%s' is no method: call it with a dot, not a colon"

---@class kessrel.Offsets
---@field count integer places in one group
---@field variants? integer how many groups x and z hold, if more than one
---@field x kessrel.View
---@field z kessrel.View

---@class kessrel.UnitFields
---@field x kessrel.View
---@field y kessrel.View
---@field z kessrel.View
---@field heading kessrel.View
---@field kind kessrel.View
---@field state kessrel.View
---@field stateTime kessrel.View
---@field seed kessrel.View

---@class kessrel.UnitOptions
---@field name? string keeps the table, and its GPU buffer, under this name
---@field castes? kessrel.Caste[] in slot order; K.CASTES if absent

---@type table<string, {units: kessrel.Units, layout: string}>
local named = core.lasting("unit tables")

--- A C function's twin in Lua, which the kernel compiler inlines in its place.
local twins = setmetatable(core.lasting("kernel twins"), { __mode = "k" })

local MAX_SLOTS, MAX_CASTES = core.units.MAX_SLOTS, core.units.MAX_CASTES
local SLOTS, SPACINGS = data.integer(1, MAX_SLOTS), data.number(1e-6, 1e6)

local CASTE = data.record({
  kind = data.integer(1, core.units.MAX_KIND),
  blocks = data.integer(0, MAX_SLOTS),
  size = SLOTS,
  spacing = data.optional(SPACINGS, 1),
})

local OPTIONS = data.record({
  name = data.optional(function(name, path)
    if type(name) == "string" and name ~= "" then return name end
    data.refuse(path, "a string that is not empty", name)
  end),
  castes = data.optional(function(given, path)
    if type(given) ~= "table" or #given < 1 or #given > MAX_CASTES then
      data.refuse(path, "a list of 1 to %s castes", given, MAX_CASTES)
    end
    local castes, slots, seen = {}, 0, {}
    for index = 1, #given do
      local caste = CASTE(given[index], ("%s[%d]"):format(path, index))
      if seen[caste.kind] then error(("castes has kind %d twice"):format(caste.kind), 0) end
      castes[index], seen[caste.kind], slots = caste, true, slots + caste.blocks * caste.size
    end
    SLOTS(slots, "the slots of all castes")
    return castes
  end, K.CASTES),
})

--- A caste's offset tables: each variant from 0, and `all`.
---@param caste kessrel.Caste
---@return table<integer|"all", kessrel.Offsets>
local function computeScatter(caste)
  local views = { core.units.scatter(caste.kind, caste.size, caste.spacing, VARIANTS) }
  local tables = { all = { count = caste.size, variants = VARIANTS, x = views[1], z = views[2] } }
  for variant = 0, VARIANTS - 1 do
    tables[variant] = { count = caste.size, x = views[2 * variant + 3], z = views[2 * variant + 4] }
  end
  return tables
end

---@type table<string, kessrel.Offsets>
local formations = setmetatable({}, { __mode = "v" })

---@param files any
---@param ranks any
---@param spacing any
---@return integer, integer, number
local function checkFormation(files, ranks, spacing)
  files = SLOTS(files, "files")
  ranks = data.integer(1, math.floor(MAX_SLOTS / files))(ranks, "ranks")
  return files, ranks, data.optional(SPACINGS, SPACING)(spacing, "spacing")
end

--- The same table comes again for as long as anything holds it.
---@param files integer
---@param ranks integer
---@param spacing number
---@return kessrel.Offsets
local function formation(files, ranks, spacing)
  local key = string.pack("jjd", files, ranks, spacing)
  local places = formations[key]
  if not places then
    local x, z = core.units.formation(files, ranks, spacing)
    places = { count = files * ranks, x = x, z = z }
    formations[key] = places
  end
  return places
end

local regiment = formation(FILES, RANKS, SPACING)

---@param U kessrel.Units
local function addKernelTwins(U)
  local fields = U.fields
  local x, y, z, heading, kind = fields.x, fields.y, fields.z, fields.heading, fields.kind
  local state, stateTime, seed = fields.state, fields.stateTime, fields.seed
  local LAST, tointeger, modf = core.units.MAX_STATE, math.tointeger, math.modf

  twins[U.setState] = function(slot, new, time)
    if not (new >= 0 and new <= LAST and new % 1 == 0) then
      error("U.setState: state must be an integer from 0 to 255")
    end
    if time == nil then
      time = 0
    elseif not (time > -F32_OVERFLOW and time < F32_OVERFLOW) then
      error("U.setState: stateTime must be finite as an f32")
    end
    state[slot], stateTime[slot] = new + 0.0, time
  end

  twins[U.read] = function(slot)
    return x[slot], y[slot], z[slot], heading[slot], tointeger((modf(kind[slot]))) or 0,
      tointeger((modf(state[slot]))) or 0, stateTime[slot], seed[slot]
  end
end

local new

---@param name string?
---@param castes kessrel.Caste[]
---@return kessrel.Units
local function create(name, castes)
  local numbers, byKind, scatters = {}, {}, {}
  for _, caste in ipairs(castes) do
    table.move({ caste.kind, caste.blocks, caste.size }, 1, 3, #numbers + 1, numbers)
    byKind[caste.kind] = caste
  end

  ---@class kessrel.Units
  ---@field mem kessrel.Buffer
  ---@field capacity integer
  ---@field holder? table a token of the battle that is using it
  ---@field fields kessrel.UnitFields
  ---@field write fun(i: integer, x, y, z, heading, kind: integer, state: integer, stateTime, seed)
  ---@field read fun(i: integer): number, number, number, number, integer, integer, number, number
  ---@field setState fun(i: integer, state: integer, stateTime?: number)
  ---@field clearRange fun(first: integer, count: integer)
  ---@field countLive fun(first?: integer, count?: integer): integer
  ---@field range fun(kind: integer): first: integer, count: integer
  ---@field blockSize fun(kind: integer): integer
  ---@field allocBlock fun(kind: integer): first: integer?, message: string?
  ---@field freeBlock fun(kind: integer, first: integer)
  ---@field freeBlocks fun(kind: integer): integer
  ---@field reset fun()
  ---@field snapshot fun(): string
  ---@field restore fun(text: string)
  local U = core.units.create(table.unpack(numbers))
  U.name, U.new, U.castes = name, new, castes

  local fields = {}
  for index, field in ipairs(K.UNIT_FIELDS) do
    fields[field] = view.of(U.mem, "f32", (index - 1) * 4, K.UNIT_STRIDE, U.capacity)
  end
  U.fields = fields

  --- A pack's places: one of its eight variants, or with no variant all eight in a row.
  ---@param kind integer
  ---@param variant? integer
  ---@return kessrel.Offsets
  function U.scatter(kind, variant)
    local caste = byKind[kind]
    if rawequal(kind, U) then
      error(NO_METHOD:format("scatter"), 2)
    elseif not caste then
      error("U.scatter: kind must be the kind of one of the table's castes", 2)
    elseif variant ~= nil and not (math.type(variant) and math.tointeger(variant)) then
      error("U.scatter: variant must be an integer", 2)
    end
    scatters[kind] = scatters[kind] or computeScatter(caste)
    return scatters[kind][variant and variant % VARIANTS or "all"]
  end

  --- A regiment's places, the front rank (largest z) first. With no arguments it is 20 by 5.
  ---@param files? integer
  ---@param ranks? integer
  ---@param spacing? number 1.2 m if absent
  ---@return kessrel.Offsets
  function U.formation(files, ranks, spacing)
    if ranks == nil and spacing == nil and (files == nil or files == U) then return regiment end
    if rawequal(files, U) then error(NO_METHOD:format("formation"), 2) end
    local ok, wide, deep, apart = pcall(checkFormation, files, ranks, spacing)
    if not ok then error("U.formation: " .. tostring(wide), 2) end
    return formation(wide, deep, apart)
  end

  local mem, size = U.mem, U.capacity * K.UNIT_STRIDE
  ---@type kessrel.GpuBuffer?
  local ssbo

  --- The table's GPU buffer, which is made if there is none, or if it went with its context.
  ---@return kessrel.GpuBuffer
  local function ensure()
    if not (ssbo and ssbo:valid()) then ssbo = gpu.buffer(name, size, K.UNIT_STRIDE) end
    return ssbo
  end
  U.ensure = ensure

  --- Copies the whole table to its GPU buffer.
  function U.upload() ensure():upload(mem) end

  --- A new buffer with what the GPU holds.
  ---@return kessrel.Buffer
  function U.download() return ensure():download() end

  addKernelTwins(U)
  return U
end

--- Makes another table, or attaches to the one that already has this name.
---@param options? kessrel.UnitOptions
---@return kessrel.Units
function new(options)
  if type(options) == "table" and rawget(options, "new") then error(NO_METHOD:format("new"), 2) end
  local ok, given = pcall(OPTIONS, options == nil and {} or options, "options")
  if not ok then error("U.new: " .. tostring(given), 2) end
  local name, castes = given.name, given.castes
  if not name then return create(nil, castes) end

  local layout = ""
  for _, caste in ipairs(castes) do
    layout = layout .. string.pack("jjjd", caste.kind, caste.blocks, caste.size, caste.spacing)
  end
  named[name] = named[name] or { units = create(name, castes), layout = layout }
  if named[name].layout ~= layout then
    error(("U.new: name %q is a live table with another layout of castes"):format(name), 2)
  end
  return named[name].units
end

return new({ name = K.UNIT_BUFFER })
