-- Prints the instructions that read and write memory.
--
-- An access whose offset is the same all through a run is fixed: the library has checked its bounds
-- for the whole range. Any other is checked where it stands.

local Body = require("game.sim.kernel.native.body")

local memory = {}

local SIZES = { i8 = 1, u8 = 1, i16 = 2, u16 = 2, i32 = 4, u32 = 4, f32 = 4, i64 = 8, f64 = 8 }

---@alias kessrel.native.Printer fun(body: kessrel.native.Body, at: kessrel.native.Instruction)

--- One access as the C code sees it. The strings are C expressions.
---@class kessrel.native.Port
---@field access kessrel.native.Access
---@field port string
---@field stride string
---@field step string from one lane to the next
---@field policed string
---@field count string
---@field enabled? string unless it always is

---@param body kessrel.native.Body
---@param number integer
---@return kessrel.native.Port
local function portOf(body, number)
  local access, granted = body.program.accesses[number], body.granted and body.granted[number + 1]
  local port = ("frame->ports[%d]"):format(number)
  local stride = granted and ("INT64_C(%d)"):format(granted.stride)
    or body:once("int64_t", "%s.span.stride", port)
  local peer = granted and granted.peer > 0 and granted.peer - 1 or number
  return {
    access = access, port = "&" .. port, stride = stride,
    step = access.scale == 0 and "0" or ("%d * %s"):format(access.scale, stride),
    policed = granted and granted.free and "false" or body:once("bool", "%s.policed", port),
    count = body:once("uint64_t", "(uint64_t)frame->ports[%d].span.count", peer),
    enabled = body.program.constants["m" .. access.enabled] ~= true
      and body:once("bool", "%s.enabled", port) or nil,
  }
end

--- Whether an instruction's access is direct, at the offset that the access claims.
---@param program kessrel.native.Listing
---@param at kessrel.native.Instruction
---@return boolean
function memory.isFixed(program, at)
  local place = assert(at.kinds:find("[rw]"))
  local access, offset = program.accesses[at.operand[place]], at.names[place + 1]
  return at.op ~= "GATHER" and at.op ~= "SCATTER" and access.modulus == 0
    and offset == "v" .. access.low and not program.varies[offset]
end

---@param body kessrel.native.Body
---@param words string
---@param type kessrel.Type
---@return kessrel.native.Value
local function widened(body, words, type)
  local value = body:let("wu", "wide_widen_words(%s, KS_%s)", words, type:upper())
  if type == "f32" then value.words, value.exact = words, true end
  return value
end

---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param address string
---@return kessrel.native.Value
local function load(body, p, address)
  local type = p.access.type
  if SIZES[type] == 4 and p.step ~= "0" then
    return widened(body, body:declare("half_f", ("wide_load_words(%s, %s)"):format(address,
      p.step)),
      type)
  end
  return { c = body:declare("wu", ("wide_load_%s(%s, %s)"):format(type, address, p.step)) }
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
---@param address string
---@param value kessrel.native.Value
---@param live kessrel.native.Value
local function store(body, p, address, value, live)
  local type, size = p.access.type, SIZES[p.access.type]
  if size == 4 then
    local words = wordsOf(body, value, type)
    if live ~= Body.ALL then
      words = ("wide_pick_words(%s, %s, wide_load_words(%s, %s))"):format(live.c, words, address,
        p.step)
    end
    return body:say("wide_store_words(%s, %s, %s);", address, p.step, words)
  end
  local bits = type == "f64" and ("(wu)wide_one_nan((wd)%s)"):format(value.c) or value.c
  if live ~= Body.ALL then
    bits = ("wide_pick(%s, %s, wide_load_%s(%s, %s))"):format(live.c, bits, type, address, p.step)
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
local function apart(body, at, p, live, indices, values, into)
  local touch = ("%swide_touch(frame, %d, %d, i, %s, %s, %s);"):format(into and into .. " = " or "",
    p.access.number, at.pc, live.c, indices, values)
  if body.mayLeave then return touch .. " if (UNLIKELY(frame->fault.status)) LEAVE;" end
  return ("%s %s &= wide_sound(frame, i);"):format(touch, body:loosenAlive())
end

--- Prints a direct access: `whole(address)` if all lanes may be touched, else `slow(indices)`.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param whole fun(address: string)
---@param slow fun(indices: string): string
local function direct(body, at, p, whole, slow)
  local test, otherwise, address = p.enabled, "}"
  if memory.isFixed(body.program, at) then
    address = ("PLACE(%s, %s)"):format(body:once("uintptr_t", "wide_origin(%s)", p.port), p.step)
  else
    local offset = body:read(at.names[at.kinds:find("[rw]") + 1]).c .. "[0]"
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
  local p, live, outer = portOf(body, at.operand[2]), body:live(at.names[4]), body.scope
  local value = { c = body:declare("wu", "{0}") }
  direct(body, at, p, function(address)
    local loaded = load(body, p, address)
    if body.scope == outer then value = loaded else body:assign(value.c, loaded.c) end
  end, function(indices) return apart(body, at, p, live, indices, value.c, value.c) end)
  body:write(at.names[1], value)
end

---@type kessrel.native.Printer
function memory.STORE(body, at)
  local p, value, live = portOf(body, at.operand[1]), body:read(at.names[3]), body:live(at.names[4])
  body.mayLeave = false
  direct(body, at, p, function(address) store(body, p, address, value, live) end,
    function(indices) return apart(body, at, p, live, indices, value.c) end)
end

---@param meaning string what joins the product to the old value
---@return kessrel.native.Printer
local function update(meaning)
  return function(body, at)
    local p, live = portOf(body, at.operand[1]), body:live(at.names[5])
    local form = ("wide_%s(%s, %s, %%s)"):format(meaning, body:read(at.names[3]).c,
      body:read(at.names[4]).c)
    body.mayLeave = false
    direct(body, at, p, function(address)
      store(body, p, address, body:let("wu", form, load(body, p, address).c), live)
    end, function(indices)
      local old = ("wide_peek(frame, %d, %s, %s)"):format(p.access.number, live.c, indices)
      return apart(body, at, p, live, indices, form:format(old))
    end)
  end
end

memory.STOREADD, memory.STORESUB = update("MULADD"), update("SUBPROD")

---@type kessrel.native.Printer
function memory.SCATTER(body, at)
  local p, live = portOf(body, at.operand[1]), body:live(at.names[4])
  local indices, values = body:read(at.names[2]), body:read(at.names[3])
  body.mayLeave = false
  body:say("%s", apart(body, at, p, live, indices.c, values.c))
end

--- Faults the lanes of `live` that are not `inside`, unless that has been done.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param indices kessrel.native.Value
---@param inside kessrel.native.Value
local function checkBounds(body, at, p, live, indices, inside)
  local known, key = body.scope.known, "checked " .. inside.c
  if known[key] and Body.implies(live, known[key]) then return end
  known[key] = live
  body:say("if (UNLIKELY(wide_any_except(%s, %s))) { %s }", live.c, inside.c,
    body.mayLeave and "LEAVE;" or apart(body, at, p, live, indices.c, indices.c))
end

--- Unless the run writes there too, lanes that are masked off read any element, so that gathers
--- with one index share its check and its addresses.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param indices kessrel.native.Value
---@return kessrel.native.Value
local function gather(body, at, p, live, indices)
  local type = p.access.type
  local inside = body:let("wi", "wide_below(%s, %s)", indices.c, p.count)
  checkBounds(body, at, p, live, indices, inside)
  local places = body:let("wide_places", "wide_place(%s & (wu)%s)", indices.c, inside.c)
  local from = ("(%s, %s, %s)"):format(body:once("const unsigned char *", "wide_elements(%s)",
    p.port), p.stride, places.c)
  if SIZES[type] == 4 then
    return widened(body, body:declare("half_f", "wide_gather_words" .. from), type)
  end
  return { c = body:declare("wu", "wide_gather_" .. type .. from) }
end

---@type kessrel.native.Printer
function memory.GATHER(body, at)
  local p, indices, live = portOf(body, at.operand[2]), body:read(at.names[3]),
    body:live(at.names[4])
  if p.policed == "false" and not p.enabled then
    return body:write(at.names[1], gather(body, at, p, live, indices))
  end
  local value = { c = body:declare("wu", "{0}") }
  local slow = apart(body, at, p, live, indices.c, value.c, value.c)
  local test = ("!%s"):format(p.policed) .. (p.enabled and " && " .. p.enabled or "")
  local inside = body:let("wi", "wide_below(%s, %s)", indices.c, p.count)
  body:open()
  body.scope.known["checked " .. inside.c] = live
  body:assign(value.c, gather(body, at, p, live, indices).c)
  body:place(("if (LIKELY(%s && !wide_any_except(%s, %s))) {"):format(test, live.c, inside.c),
    body:close(), ("} else { %s }"):format(slow))
  body:write(at.names[1], value)
end

return memory
