-- Prints the instructions that read and write memory, but for GATHER.
--
-- An access whose offset is the same all through a run is fixed: the library has checked its bounds
-- for the whole range. Any other is checked where it stands.

local Body = require("game.sim.kernel.native.body")
local masks = require("game.sim.kernel.native.masks")
local ramps = require("game.sim.kernel.native.ramps")
local records = require("game.sim.kernel.native.records")

local memory = {}

local SIZES = { i8 = 1, u8 = 1, i16 = 2, u16 = 2, i32 = 4, u32 = 4, f32 = 4, i64 = 8, f64 = 8 }

--- One access as the C code sees it. The strings are C expressions.
---@class kessrel.native.Port
---@field access kessrel.native.Access
---@field port string
---@field first string the port of the first access with the same elements
---@field stride string
---@field step string from one lane to the next
---@field policed string
---@field count string
---@field enabled? string unless it always is

---@param body kessrel.native.Body
---@param number integer
---@return kessrel.native.Port
function memory.portOf(body, number)
  local access, granted = body.program.accesses[number], body.granted and body.granted[number + 1]
  local port = ("frame->ports[%d]"):format(number)
  local kind = ("elements %d %s %d"):format(access.memory, access.type, access.role)
  body.shared[kind] = body.shared[kind] or number
  local first = ("frame->ports[%d]"):format(body.shared[kind])
  local stride = granted and ("INT64_C(%d)"):format(granted.stride)
    or body:once("int64_t", "%s.span.stride", first)
  local peer = granted and granted.peer > 0 and granted.peer - 1 or body.shared[kind]
  return {
    access = access, port = "&" .. port, first = "&" .. first, stride = stride,
    step = access.scale == 0 and "0" or ("%d * %s"):format(access.scale, stride),
    policed = granted and granted.free and "false" or body:once("bool", "%s.policed", port),
    count = body:once("uint64_t", "(uint64_t)frame->ports[%d].span.count", peer),
    enabled = body.program.constants["m" .. access.enabled] ~= true
      and body:once("bool", "%s.enabled", port) or nil,
  }
end

--- Elements of 4 bytes are read as words, a half_f, and any others as lanes.
---@param type kessrel.Type
---@return string
function memory.holderOf(type) return SIZES[type] == 4 and "half_f" or "wu" end

---@param type kessrel.Type
---@return string
function memory.suffixOf(type) return SIZES[type] == 4 and "words" or type end

---@param type kessrel.Type
---@param address string
---@param step string
---@return string
function memory.reading(type, address, step)
  return ("wide_load_%s(%s, %s)"):format(memory.suffixOf(type), address, step)
end

--- The value of the elements that an expression reads.
---@param body kessrel.native.Body
---@param read string
---@param type kessrel.Type
---@param uniform? boolean
---@return kessrel.native.Value
function memory.valueOf(body, read, type, uniform)
  local value = body:value(memory.holderOf(type), read, uniform)
  if SIZES[type] == 4 then
    local words = value.c
    value = body:call("wu", "wide_widen_words", value, "KS_" .. type:upper())
    if type == "f32" then value.words, value.exact = words, true end
  end
  value.bits = not type:find("^f") and math.min(64, 8 * SIZES[type] + 1) or nil
  if uniform then value.ramp = ramps.test(body, value, 0) end
  return value
end

--- With no address, the access is a field of a record.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param address string?
---@param uniform? boolean
---@return kessrel.native.Value
local function load(body, p, address, uniform)
  local read = address and memory.reading(p.access.type, address, p.step)
    or body:read(records.register(body, body.fields[p.access.number])).c
  return memory.valueOf(body, read, p.access.type, uniform)
end

--- A value as the words that a store of `type` writes.
---@param body kessrel.native.Body
---@param value kessrel.native.Value
---@param type kessrel.Type
---@return string
local function wordsOf(body, value, type)
  if type ~= "f32" then return body:let("half_f", "(half_f)wide_low_halves((wi)%s)", value.c).c end
  if value.constant and value.words then return value.words end
  return body:let("half_f", "wide_one_nan_words(%s)",
    value.words or ("wide_narrow((wd)%s)"):format(value.c)).c
end

--- Lanes outside `live` get their own bytes back, as on the lanes.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param address string?
---@param value kessrel.native.Value
---@param live kessrel.native.Value
local function store(body, p, address, value, live)
  local type, size = p.access.type, SIZES[p.access.type]
  if size == 4 then
    local words = wordsOf(body, value, type)
    if not address then return records.store(body, body.fields[p.access.number], words, live) end
    if live ~= masks.ALL then
      words = ("wide_pick_words(%s, %s, wide_load_words(%s, %s))"):format(live.c, words, address,
        p.step)
    end
    return body:say("wide_store_words(%s, %s, %s);", address, p.step, words)
  end
  local bits = type == "f64" and ("(wu)wide_one_nan((wd)%s)"):format(value.c) or value.c
  if live ~= masks.ALL then
    bits = ("wide_SELECT(%s, %s, wide_load_%s(%s, %s))"):format(live.c, bits, type, address, p.step)
  end
  body:say("wide_store_bits(%s, %s, %d, %s);", address, p.step, size, bits)
end

--- The statement that goes lane by lane, and faults as the lanes would.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param indices string
---@param values string
---@param into? string
---@return string
function memory.apart(body, at, p, live, indices, values, into)
  local touch = ("%swide_touch(frame, %d, %d, i, %s, %s, %s);"):format(into and into .. " = " or "",
    p.access.number, at.pc, live.c, indices, values)
  if body.mayLeave then return touch .. " if (UNLIKELY(frame->fault.status)) LEAVE;" end
  return ("%s %s &= wide_sound(frame, i);"):format(touch, body:loosenAlive())
end

--- Prints a direct access: `whole(address)` if all lanes may be touched, else `slow(indices)`.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param whole fun(address: string?)
---@param slow fun(indices: string): string
local function direct(body, at, p, whole, slow)
  if body.fields[p.access.number] then return whole(nil) end
  if at.kinds:find("w") then body.mayLeave = false end
  local test, otherwise = p.enabled, "}"
  local address
  if records.isFixed(body.program, at) then
    address = ("PLACE(%s, i, %s)"):format(body:once("uintptr_t", "wide_origin(%s)", p.port), p.step)
  else
    local value = body:read(at.names[at.kinds:find("[rw]") + 1])
    local offset = value.uniform and value.ramp and value.ramp.base or value.c .. "[0]"
    local find = ("wide_find(%s, %d, %s, %s, i, %s)"):format(p.port, p.access.scale, p.stride,
      p.policed, offset)
    address = body:declare("unsigned char *", test and ("%s ? %s : NULL"):format(test,
      find) or find)
    test = ("LIKELY(%s)"):format(address)
    otherwise = ("} else { %s }"):format(slow(("wide_indices(i) * %s + %s"):format(
      Body.integer(p.access.scale), offset)))
  end
  if not test then return whole(address) end
  body:open()
  whole(address)
  body:place(("if (%s) {"):format(test), body:close(), otherwise)
end

---@type kessrel.native.Printer
function memory.LOAD(body, at)
  local hoisted = body.scope.known[at]
  if hoisted then return body:write(at.names[1], hoisted) end
  local p, live, outer = memory.portOf(body, at.operand[2]), body:live(at.names[4]), body.scope
  local value = body:value("wu", "{0}")
  direct(body, at, p, function(address)
    local loaded = load(body, p, address, body.scope == outer and p.access.scale == 0)
    if body.scope == outer then value = loaded else body:assign(value.c, loaded.c) end
  end, function(indices) return memory.apart(body, at, p, live, indices, value.c, value.c) end)
  body:write(at.names[1], value)
end

--- Makes a fixed LOAD now, ahead of a loop that stores nothing.
---@type kessrel.native.Printer
function memory.hoist(body, at)
  if at.op ~= "LOAD" or not records.isFixed(body.program, at) then return end
  local p = memory.portOf(body, at.operand[2])
  if p.enabled or body.scope.known[at] then return end
  direct(body, at, p, function(address)
    body.scope.known[at] = load(body, p, address, p.access.scale == 0)
  end, error)
end

---@type kessrel.native.Printer
function memory.STORE(body, at)
  local p, value, live = memory.portOf(body, at.operand[1]), body:read(at.names[3]),
    body:live(at.names[4])
  direct(body, at, p, function(address) store(body, p, address, value, live) end,
    function(indices) return memory.apart(body, at, p, live, indices, value.c) end)
end

---@param meaning string what joins the product to the old value
---@return kessrel.native.Printer
local function update(meaning)
  return function(body, at)
    local p, live = memory.portOf(body, at.operand[1]), body:live(at.names[5])
    local form = ("wide_%s(%s, %s, %%s)"):format(meaning, body:read(at.names[3]).c,
      body:read(at.names[4]).c)
    direct(body, at, p, function(address)
      store(body, p, address, body:let("wu", form, load(body, p, address).c), live)
    end, function(indices)
      local old = ("wide_peek(frame, %d, %s, %s)"):format(p.access.number, live.c, indices)
      return memory.apart(body, at, p, live, indices, form:format(old))
    end)
  end
end

memory.STOREADD, memory.STORESUB = update("MULADD"), update("SUBPROD")

---@type kessrel.native.Printer
function memory.SCATTER(body, at)
  local p, live = memory.portOf(body, at.operand[1]), body:live(at.names[4])
  local indices, values = body:read(at.names[2]), body:read(at.names[3])
  body.mayLeave = false
  body:say("%s", memory.apart(body, at, p, live, indices.c, values.c))
end

return memory
