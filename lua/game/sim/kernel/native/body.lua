-- One C function as it is being written, and the value that each register has at that point. Every
-- value gets a name of its own.

local masks = require("game.sim.kernel.native.masks")

--- Where `holds`, lane k is `base + slope * k`, counted through all the vectors of a step. Both
--- strings are scalar C expressions.
---@class kessrel.native.Ramp
---@field base string
---@field slope integer
---@field holds string

--- A value equals `from` outside the mask `unless`, and `yes` inside it.
---@class kessrel.native.Choice
---@field unless kessrel.native.Value
---@field from kessrel.native.Value
---@field yes? kessrel.native.Value

---@class kessrel.native.Value
---@field c string a C expression that costs nothing: a wu, or a wide_mask
---@field constant? integer|boolean its bits, or whether a mask has all lanes or none
---@field uniform? boolean it is the same on every lane of every vector
---@field steady? boolean and all through the run
---@field words? string a half_f of it, rounded to f32
---@field exact? boolean those words lose nothing
---@field bits? integer it is an integer that fits so many, with its sign
---@field slope? number a guess at how much it grows from one lane to the next
---@field ramp? kessrel.native.Ramp
---@field keeps? kessrel.native.Choice
---@field sum? {root: kessrel.native.Value, offset: integer} it is that value and a constant
---@field test? string a bool that says whether a uniform mask has all lanes
---@field both? kessrel.native.Value[] the two masks whose common lanes it has
---@field within? kessrel.native.Value[] masks that have all of this one's lanes
---@field without? kessrel.native.Value a mask that has none of them
---@field scope? kessrel.native.Scope where its name is declared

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
---@field fields table<integer, kessrel.native.Field> by access
---@field stored table the windows of records that it writes, in order and each with its flag
---@field count integer
---@field mayLeave boolean the vectors can still be left to the lanes: nothing has been stored
---@field mayFault boolean
local Body = {}
Body.__index = Body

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
    fields = {}, stored = {},
    scope = newScope(), count = 0, mayLeave = segment.whole or false, mayFault = false,
  }, Body)
end

---@param bits integer
---@return string
function Body.integer(bits) return ("UINT64_C(0x%x)"):format(bits) end

--- The C type of a register. "alive" counts as one: the lanes that have not faulted or deferred.
---@param name string
---@return string
function Body.typeOf(name)
  return name:find("^v") and "wu" or name:find("^w") and "half_f" or "wide_mask"
end

---@param line kessrel.native.Line
function Body:add(line) table.insert(self.scope.lines, line) end

--- A statement for each vector.
---@param format string
function Body:say(format, ...) self:add({ text = format:format(...) }) end

--- A statement for all the vectors.
---@param format string
function Body:sayOnce(format, ...) self:add({ text = format:format(...), shared = true }) end

--- Names what an expression gives at this point.
---@param type string
---@param expression string?
---@param shared? boolean
---@param lines? kessrel.native.Line[]
---@return string
function Body:declare(type, expression, shared, lines)
  self.count = self.count + 1
  local name = "t" .. self.count
  local text = ("%s %s%s;"):format(type, name, expression and " = " .. expression or "")
  table.insert(lines or self.scope.lines, { text = text, name = name, shared = shared })
  return name
end

--- A value with a new name.
---@param type string
---@param expression string
---@param uniform? boolean
---@return kessrel.native.Value
function Body:value(type, expression, uniform)
  return { c = self:declare(type, expression, uniform), uniform = uniform, scope = self.scope }
end

---@param name string
---@param expression string
---@param shared? boolean
function Body:assign(name, expression, shared)
  self:add({ text = ("%s = %s;"):format(name, expression), name = name, shared = shared })
end

--- The value of an expression that reads no memory.
---@param type string
---@param format string
---@return kessrel.native.Value
function Body:let(type, format, ...)
  local expression, known = format:format(...), self.scope.known
  known[expression] = known[expression] or self:value(type, expression)
  return known[expression]
end

--- The same for an expression that all the vectors share.
---@param type string
---@param format string
---@return string
function Body:letOnce(type, format, ...)
  local expression, known = format:format(...), self.scope.known
  known[expression] = known[expression] or self:value(type, expression, true)
  return known[expression].c
end

--- The value of a function of values, and of C expressions that are the same all through the run.
---@param type string
---@param name string
---@param ... kessrel.native.Value|string
---@return kessrel.native.Value
function Body:call(type, name, ...)
  ---@type table, boolean?, boolean?
  local arguments, uniform, steady = { ... }, true, true
  for place, argument in ipairs(arguments) do
    if argument.c then
      arguments[place] = argument.c
      uniform, steady = uniform and argument.uniform, steady and argument.steady
    end
  end
  local expression, known = ("%s(%s)"):format(name, table.concat(arguments, ", ")), self.scope.known
  known[expression] = known[expression] or self:value(type, expression, uniform)
  known[expression].steady = steady
  return known[expression]
end

--- Names an expression that is worked out once, before the loop.
---@param type string
---@param format string
---@return string
function Body:once(type, format, ...)
  local expression = format:format(...)
  self.shared[expression] = self.shared[expression]
    or self:declare(type, expression, true, self.setup)
  return self.shared[expression]
end

--- The bits that an integer needs, with its sign.
---@param n integer
---@return integer
local function bitsOf(n)
  local bits = 1
  while (n < 0 and ~n or n) >> bits - 1 ~= 0 do bits = bits + 1 end
  return bits
end

---@param bits integer|boolean
---@return kessrel.native.Value
function Body:constant(bits)
  if type(bits) == "boolean" then return bits and masks.ALL or masks.NONE end
  local c = ("wide_u(%s)"):format(Body.integer(bits))
  if not self.shared[c] then
    local value = { c = c, constant = bits, uniform = true, steady = true, bits = bitsOf(bits) }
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
  if name == "alive" and whole then return masks.ALL end
  if program.constants[name] ~= nil then return self:constant(program.constants[name]) end
  local isMask, varies = Body.typeOf(name) == "wide_mask", name == "alive" or program.varies[name]
  if varies and whole then return self:constant(not isMask and 0) end
  local bits = isMask and self:once("uint64_t",
    name == "alive" and "frame->alive" or "frame->masks[%s]", number)
  if not varies then
    local c = bits and self:once("wide_mask", "wide_spread(%s)", bits)
      or self:once("wu", "wide_u(frame->registers[%s][0])", number)
    return { c = c, uniform = true, steady = true }
  end
  local from = bits and ("wide_spread(%s >> lane)"):format(bits)
    or ("WIDE_AT(wu, registers[%s] + lane)"):format(number)
  return { c = self:declare(Body.typeOf(name), from, false, self.entry) }
end

--- A register's value, without saying that it is needed.
---@param name string
---@return kessrel.native.Value
function Body:peek(name)
  ---@type kessrel.native.Scope?
  local scope = self.scope
  while scope do
    if scope.values[name] then return scope.values[name] end
    scope = scope.outer
  end
  self.shared[name] = self.shared[name] or self:incoming(name)
  return self.shared[name]
end

---@param name string
---@return kessrel.native.Value
function Body:read(name)
  ---@type kessrel.native.Scope?
  local scope = self.scope
  while scope and not scope.values[name] do scope.needs[name], scope = true, scope.outer end
  return self:peek(name)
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

--- A block that each vector has to itself, or a `shared` one that they go through together.
---@param opening string
---@param scope kessrel.native.Scope
---@param closing string
---@param shared? boolean
function Body:place(opening, scope, closing, shared)
  self:add({ text = opening, inner = scope.lines, closing = closing, shared = shared })
end

--- The lanes of a mask register that are alive.
---@param name string
---@return kessrel.native.Value
function Body:live(name) return masks.BOTH(self, self:read(name), self:read("alive")) end

--- Ahead of code that may fault: a new variable for the lanes that are alive.
---@return string
function Body:loosenAlive()
  local before = self:read("alive")
  local alive = self:value("wide_mask", before.c)
  alive.within, self.mayFault = { before }, true
  self:write("alive", alive)
  return alive.c
end

return Body
