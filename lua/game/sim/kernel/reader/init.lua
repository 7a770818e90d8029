-- The reader turns a Lua function into statements on registers, which are the same for every
-- version of Lua. Nothing behind it knows a dump's format, an opcode or where a loop keeps its
-- state.

local dump = require("game.sim.kernel.reader.dump")
local flow = require("game.sim.kernel.reader.flow")
local site = require("game.sim.kernel.ir.site")

local reader = { needs = flow.needs }

-- core.so loads only into the Lua that it was built for, which is one of these.
local format = require("game.sim.kernel.reader." .. (_VERSION == "Lua 5.4" and "lua54" or "lua55"))

local MAX_STATEMENTS = 100000

--- A register, counted from 0; or a constant; or an upvalue, counted from 1.
---@alias kessrel.Operand integer|{value: any, upvalue: integer?}

--- Its operands x, y and z are its array part. "The list" is `count` registers from `first`. A
--- negative `count` takes all that the last call or `...` gave, and a negative `results` sets all.
---@class kessrel.Statement
---@field op kessrel.Action
---@field [integer] kessrel.Operand
---@field to? integer the first register that it sets
---@field results? integer how many it sets, if that is not one
---@field first? integer
---@field count? integer
---@field base? integer the registers from here lose their values
---@field operator? string named as its metamethod is, or "not", or "true" for a test of truth
---@field event? {operator: string, [integer]: kessrel.Operand} as it was written, if otherwise
---@field target? integer
---@field otherwise? integer
---@field expected? boolean
---@field last? integer the last statement of a `for` loop's body, which starts at the next
---@field again? integer where that loop decides on another trip
---@field offset? integer
---@field proto? kessrel.Proto
---@field refusal? string[] a construct that has no statement, and what to write in its place

---@alias kessrel.Action
---| "nothing"
---| "move"       # to = x
---| "clear"      # to... = nil
---| "setUpvalue" # the upvalue x = y
---| "get"        # to = x[y]
---| "method"     # to, to + 1 = x[y], x
---| "set"        # x[y] = z
---| "table"      # to = {}
---| "items"      # x[offset + 1], ... = the list
---| "unary"      # to = operator x
---| "binary"     # to = x operator y
---| "concat"     # to = the list, joined
---| "closure"    # to = a function of `proto`
---| "close"      # the variables from `first` end their scope
---| "guard"      # x is a <close> variable
---| "varargs"    # to... = ...
---| "call"       # to... = x(the list)
---| "return"     # the list
---| "jump"       # to `target`, after to = x if it has those
---| "branch"     # likewise if `x operator y` is `expected`, and else to `otherwise`
---| "count"      # for to = x, y, z; and then to `target`
---| "iterate"    # for to... in the list; and then to `target`
---| "repeat"     # a `for` loop's end: back to `target`, or on to `otherwise`

--- Where a function that is made inside another finds one of its upvalues.
---@class kessrel.Capture
---@field register? integer of the function that makes it
---@field upvalue? integer or else an upvalue of that function
---@field outer? integer which of the outermost function's upvalues it is, if it is one
---@field boxed? boolean it can be assigned after it is captured
---@field itself? boolean it is the very function, as in `local function`

--- One function. Statements count from 1.
---@class kessrel.Proto
---@field code kessrel.Statement[]
---@field parameters integer
---@field variadic boolean
---@field registers integer
---@field captures kessrel.Capture[]
---@field children kessrel.Proto[]
---@field lines integer[] empty if the function is stripped
---@field file string its name in messages
---@field source string as debug.getinfo gives it
---@field live integer[] the registers that each statement may still need; see `needs`
---@field loopEnd table<integer, integer> by the start of each loop that is no `for`
---@field boxes table<integer, integer> for each register that is captured in a box, the box's

---@type table<function, kessrel.Proto>
local known = setmetatable({}, { __mode = "k" })

--- Gives nothing if the function has more than `most` instructions.
---@param text string from string.dump
---@param most integer
---@return kessrel.Proto?
function reader.undump(text, most) return dump.read(format, text, most) end

---@param proto kessrel.Proto
local function checkRefusals(proto)
  for pc, at in ipairs(proto.code) do
    if at.refusal then site.refuse({ proto = proto, pc = pc }, at.refusal[1], at.refusal[2]) end
  end
  for _, child in ipairs(proto.children) do checkRefusals(child) end
end

--- Refuses a function that is too long to read quickly, or that statements cannot express.
---@param fn function
---@return kessrel.Proto
function reader.of(fn)
  if not known[fn] then
    local info, proto = debug.getinfo(fn, "S"), reader.undump(string.dump(fn), MAX_STATEMENTS)
    if not proto then
      local unread = { file = info.short_src, lines = { info.linedefined } } --[[@as any]]
      site.tooMany({ proto = unread, pc = 1 }, MAX_STATEMENTS,
        "bytecode instructions in one function")
    end
    ---@cast proto -nil
    flow.analyse(proto, info)
    checkRefusals(proto)
    known[fn] = proto
  end
  return known[fn]
end

---@param operand kessrel.Operand
---@return string
local function spell(operand)
  if math.type(operand) then return "r" .. operand end
  ---@cast operand -integer
  if operand.upvalue then return "up" .. operand.upvalue end
  return type(operand.value) == "string" and ("%q"):format(operand.value) or tostring(operand.value)
end

--- The statements as text, a line each.
---@param proto kessrel.Proto
---@return string
function reader.print(proto)
  local lines = {}
  for pc, at in ipairs(proto.code) do
    local words = { at.op }
    words[#words + 1] = at.operator and (at.expected == false and "not " or "") .. at.operator
    for _, operand in ipairs(at) do words[#words + 1] = spell(operand) end
    if at.count and at.count ~= 0 then
      local last = at.count < 0 and "" or spell(at.first + at.count - 1)
      words[#words + 1] = ("(%s..%s)"):format(spell(at.first), last)
    end
    words[#words + 1] = at.target and "-> " .. at.target
    local result = at.to and spell(at.to) .. " = " or ""
    if at.op ~= "nothing" then
      lines[#lines + 1] = ("%4d  %s%s\n"):format(pc, result, table.concat(words, " "))
    end
  end
  return table.concat(lines)
end

return reader
