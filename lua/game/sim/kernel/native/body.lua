-- The text of one C function as it is written, and the value that each register has at that point.
-- Every value gets a name of its own, and those that nothing reads are left out at the end.

---@class kessrel.native.Value
---@field c string a C expression that costs nothing: a wu, or a wi for a mask
---@field constant? integer|boolean its bits, or whether a mask has all lanes or none
---@field steady? boolean it is the same for every index of a run
---@field words? string a half_f of it, rounded to f32
---@field exact? boolean those words lose nothing
---@field within? kessrel.native.Value[] masks that have all of this one's lanes

---@class kessrel.native.Line
---@field text string
---@field name? string the line is needed only if this is

--- A block of C.
---@class kessrel.native.Scope
---@field outer? kessrel.native.Scope
---@field lines kessrel.native.Line[]
---@field values table<string, kessrel.native.Value> of the registers that it has written
---@field order string[] those registers
---@field needs table<string, true> the registers that it read before it wrote them
---@field known table<string, any> what has been worked out, here or in a block around this

---@class kessrel.native.Body
---@field program kessrel.native.Listing
---@field segment kessrel.native.Segment
---@field granted? kessrel.native.Granted[] what may be assumed of each access
---@field setup kessrel.native.Line[] before the loop over vectors
---@field entry kessrel.native.Line[] at the top of that loop
---@field scope kessrel.native.Scope
---@field shared table<string, any> what stands in `setup` and `entry`
---@field count integer
---@field mayLeave boolean a vector can still be left to the lanes: nothing of it has been stored
---@field mayFault boolean
local Body = {}
Body.__index = Body

Body.ALL = { c = "EVERY_LANE", constant = true, steady = true }
Body.NONE = { c = "NO_LANE", constant = false, steady = true }

---@param outer kessrel.native.Scope?
---@return kessrel.native.Scope
local function newScope(outer)
  local known = setmetatable({}, { __index = outer and outer.known })
  return { outer = outer, lines = {}, values = {}, order = {}, needs = {}, known = known }
end

---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]?
---@return kessrel.native.Body
function Body.new(program, segment, granted)
  return setmetatable({
    program = program, segment = segment, granted = granted, setup = {}, entry = {}, shared = {},
    scope = newScope(), count = 0, mayLeave = segment.whole or false, mayFault = false,
  }, Body)
end

---@param bits integer
---@return string
function Body.integer(bits) return ("UINT64_C(0x%x)"):format(bits) end

--- The C type of a register. "alive" counts as one: the lanes that have not faulted or deferred.
---@param name string
---@return string
function Body.typeOf(name) return name:find("^v") and "wu" or "wi" end

---@return string
function Body:fresh()
  self.count = self.count + 1
  return "t" .. self.count
end

---@param format string
function Body:say(format, ...) table.insert(self.scope.lines, { text = format:format(...) }) end

--- Names what an expression gives at this point.
---@param type string
---@param expression string
---@param lines? kessrel.native.Line[]
---@return string
function Body:declare(type, expression, lines)
  local name = self:fresh()
  table.insert(lines or self.scope.lines,
    { text = ("%s %s = %s;"):format(type, name, expression), name = name })
  return name
end

---@param name string
---@param expression string
function Body:assign(name, expression)
  table.insert(self.scope.lines, { text = ("%s = %s;"):format(name, expression), name = name })
end

--- The value of an expression that reads no memory.
---@param type string
---@param format string
---@return kessrel.native.Value
function Body:let(type, format, ...)
  local expression, known = format:format(...), self.scope.known
  known[expression] = known[expression] or { c = self:declare(type, expression) }
  return known[expression]
end

--- Names an expression that is worked out once, before the loop.
---@param type string
---@param format string
---@return string
function Body:once(type, format, ...)
  local expression = format:format(...)
  self.shared[expression] = self.shared[expression] or self:declare(type, expression, self.setup)
  return self.shared[expression]
end

---@param bits integer|boolean
---@return kessrel.native.Value
function Body:constant(bits)
  if type(bits) == "boolean" then return bits and Body.ALL or Body.NONE end
  local c = ("wide_u(%s)"):format(Body.integer(bits))
  if not self.shared[c] then
    local value = { c = c, constant = bits, steady = true }
    local number = string.unpack("n", string.pack("j", bits))
    if math.abs(number) < 0x1p127 then
      local single = string.pack("f", number)
      value.words = ("(half_f)WIDE_ALL(half_i, (int32_t)0x%xU)"):format((("I4"):unpack(single)))
      value.exact = string.unpack("f", single) == number
    end
    self.shared[c] = value
  end
  return self.shared[c]
end

--- What a register holds as the segment starts.
---@param name string
---@return kessrel.native.Value
function Body:incoming(name)
  local program, whole, number = self.program, self.segment.whole, name:sub(2)
  if name == "alive" and whole then return Body.ALL end
  if program.constants[name] ~= nil then return self:constant(program.constants[name]) end
  local isMask, varies = Body.typeOf(name) == "wi", name == "alive" or program.varies[name]
  if varies and whole then return self:constant(not isMask and 0) end
  local bits = isMask and self:once("uint64_t",
    name == "alive" and "frame->alive" or "frame->masks[%s]", number)
  if not varies then
    local c = bits and self:once("wi", "wide_spread(%s)", bits)
      or self:once("wu", "wide_u(frame->registers[%s][0])", number)
    return { c = c, steady = true }
  end
  local from = bits and ("wide_spread(%s >> lane)"):format(bits)
    or ("WIDE_AT(wu, registers[%s] + lane)"):format(number)
  return { c = self:declare(Body.typeOf(name), from, self.entry) }
end

---@param name string
---@return kessrel.native.Value
function Body:read(name)
  ---@type kessrel.native.Scope?
  local scope = self.scope
  while scope do
    if scope.values[name] then return scope.values[name] end
    scope.needs[name], scope = true, scope.outer
  end
  self.shared[name] = self.shared[name] or self:incoming(name)
  return self.shared[name]
end

---@param name string
---@param value kessrel.native.Value
function Body:write(name, value)
  if not self.scope.values[name] then table.insert(self.scope.order, name) end
  self.scope.values[name] = value
end

function Body:open() self.scope = newScope(self.scope) end

--- Ends a block. Its lines are not part of the function until they are given to `place`.
---@return kessrel.native.Scope
function Body:close()
  local scope = self.scope
  self.scope = assert(scope.outer)
  return scope
end

---@param before string
---@param scope kessrel.native.Scope
---@param after string
function Body:place(before, scope, after)
  self:say("%s", before)
  for _, line in ipairs(scope.lines) do
    line.text = "  " .. line.text
    table.insert(self.scope.lines, line)
  end
  self:say("%s", after)
end

--- Whether `mask` is known to have no lane that `other` lacks.
---@param mask kessrel.native.Value
---@param other kessrel.native.Value
---@return boolean
function Body.implies(mask, other)
  local due, seen = { mask }, {}
  for _, each in ipairs(due) do
    if each == other then return true end
    for _, wider in ipairs(each.within or {}) do
      if not seen[wider] then seen[wider], due[#due + 1] = true, wider end
    end
  end
  return other == Body.ALL or mask == Body.NONE
end

---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return kessrel.native.Value
function Body:both(a, b)
  if Body.implies(a, b) then return a end
  if Body.implies(b, a) then return b end
  local value = self:let("wi", "wide_BOTH(%s, %s)", a.c, b.c)
  value.within, value.steady = { a, b }, a.steady and b.steady
  return value
end

--- The lanes of a mask register that are alive.
---@param name string
---@return kessrel.native.Value
function Body:live(name) return self:both(self:read(name), self:read("alive")) end

--- After code that may have faulted: a new variable for the lanes that are alive.
---@return string
function Body:loosenAlive()
  local before = self:read("alive")
  local name = self:declare("wi", before.c)
  self:write("alive", { c = name, within = { before } })
  self.mayFault = true
  return name
end

--- The lines that are needed, as text.
---@param parts kessrel.native.Line[][]
---@return string[] for each part
function Body.prune(parts)
  local byName, due, needed = {}, {}, {}
  for _, lines in ipairs(parts) do
    for _, line in ipairs(lines) do
      if line.name then byName[line.name] = byName[line.name] or {} end
      table.insert(line.name and byName[line.name] or due, line)
    end
  end
  for _, line in ipairs(due) do
    for name in line.text:gmatch("%f[%w_]t%d+") do
      if not needed[name] then table.move(byName[name], 1, #byName[name], #due + 1, due) end
      needed[name] = true
    end
  end
  local texts = {}
  for place, lines in ipairs(parts) do
    local kept = {}
    for _, line in ipairs(lines) do
      if not line.name or needed[line.name] then kept[#kept + 1] = line.text .. "\n" end
    end
    texts[place] = table.concat(kept)
  end
  return texts
end

return Body
