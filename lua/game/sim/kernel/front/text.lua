-- Strings that are built from a unit's values. The lanes never build one: they say its parts, and
-- speech.lua puts those together after the run. So it can only be printed, or raised.

local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local number = require("game.sim.kernel.front.number")
local raw = require("game.sim.kernel.front.raw")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")

local text = {}

local INT, FLOAT, NIL, REF = value.INT, value.FLOAT, value.NIL, value.REF
local MAX_NESTING, MAX_CHOICES, LONGEST = 64, 64, 1 << 16

--- The Lua value of one that is the same on every lane and in every run, and whether it is so.
---@param v kessrel.Value
---@return any, boolean
local function constantOf(v)
  if v.only == REF then return value.text(v), value.text(v) ~= nil end
  if v.only == INT or v.only == FLOAT then
    local constant = (v.only == INT and v.int or v.float).value
    return constant, constant ~= nil
  end
  if v.only == NIL then return nil, true end
  return v.only == value.YES, v.only ~= nil
end

--- The string that `saying` makes of `parts`. If those are a few known strings, so is it.
---@param g kessrel.Context
---@param saying kessrel.Saying
---@param parts kessrel.Value[]
---@return kessrel.Value
local function build(g, saying, parts)
  local constants, choices, chosen, size = {}, 1, nil, 0
  for place, part in ipairs(parts) do
    local constant, known = constantOf(part)
    constants[place], size = constant, size + (type(constant) == "string" and #constant or 0)
    if not known then
      chosen, choices = place, choices * (part.only == REF and #part.refs or math.huge)
      for _, each in ipairs(part.refs or {}) do choices = each.class and math.huge or choices end
    end
  end
  if size > LONGEST then site.tooMany(g.site, LONGEST, "bytes in a string") end
  if not chosen then
    local format = saying.format
    return value.constant(g, format and format:format(table.unpack(constants, 1, #parts))
      or table.concat(constants))
  elseif choices <= MAX_CHOICES then
    return cases.byObject(g, parts[chosen], function(each)
      local fixed = table.move(parts, 1, #parts, 1, {})
      fixed[chosen] = value.object(g, each)
      return build(g, saying, fixed)
    end)
  end
  local name = ("%d parts %s"):format(#parts, saying.format and "in " .. saying.format or "joined")
  local made = heap.new(g, heap.class(g, name, { kind = "string", saying = saying }))
  for place, part in ipairs(parts) do heap.put(g, made, place, { value = part }) end
  return value.object(g, made)
end

--- `..` of numbers and strings. Any other lane faults.
---@param g kessrel.Context
---@param parts kessrel.Value[]
---@return kessrel.Value
function text.join(g, parts)
  for place, part in ipairs(parts) do
    parts[place] = cases.byKind(g, part, function(v)
      if v.only ~= REF then return number.of(g, v, "concatenate") end
      return cases.byObject(g, v, function(each)
        if each.kind ~= "string" then
          g:refuse("concatenate a " .. each.kind, "join the numbers that are in it")
        end
        return value.object(g, each)
      end)
    end)
  end
  return build(g, { count = #parts }, parts)
end

--- `v`, with each object that is no string replaced by what its __tostring gives.
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Value
function text.showable(g, v)
  if not v[REF] then return v end
  return cases.byKind(g, v, function(part)
    return part.only ~= REF and part or cases.byObject(g, part, function(each)
      local self = value.object(g, each)
      if each.kind == "string" then return self end
      return raw.dispatch(g, raw.metamethod(g, self, "__tostring"), g.ALL, function(handler)
        return text.join(g, { g:call(handler, { self, count = 1 })[1] or value.constant(g, nil) })
      end, function() g:refuse("show a " .. each.kind, "show the numbers that are in it") end)
    end)
  end)
end

--- `tostring(v)`
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Value
function text.of(g, v) return build(g, { count = 1, format = "%s" }, { text.showable(g, v) }) end

local NEEDS_INTEGER = { c = true, d = true, i = true, o = true, u = true, x = true, X = true }

--- Checks now all that string.format would, so that it cannot fail after the run.
---@param g kessrel.Context
---@param format string
---@param given kessrel.List the format is the first
---@return kessrel.Value
function text.format(g, format, given)
  local parts = {}
  for directive, letter in format:gmatch("(%%[-+ #0-9.]*(.?))") do
    if directive ~= "%%" then
      local part = given[#parts + 2]
      if not part or not pcall(string.format, directive, 1) then
        g:typeFault(g.ALL, part and ("invalid conversion '%s' to 'format'"):format(directive)
          or ("bad argument #%d to 'format' (no value)"):format(#parts + 2))
        return value.constant(g, "")
      elseif letter == "p" or letter == "q" and part[REF] then
        g:refuse("format with " .. directive, "use %s")
      elseif letter == "s" then
        part = text.showable(g, part)
        for _, each in ipairs(part[REF] and directive ~= "%s" and part.refs or {}) do
          if each.now and each.now:find("\0") then g:refuse("pad a string with a \\0", "use %s") end
        end
      elseif letter ~= "q" then
        part = number.of(g, part, "format")
        if NEEDS_INTEGER[letter] then part = value.int(g, number.bits(g, part)) end
      end
      parts[#parts + 1] = part
    end
  end
  return build(g, { count = #parts, format = format }, parts)
end

---@param g kessrel.Context
---@param saying kessrel.Saying
---@param bits? kessrel.Node
local function utter(g, saying, bits)
  if g.path ~= g.NONE then g:effect({ bits or g:int(0), op = "SAY", saying = saying }) end
end

--- Has each lane of the path say one value, which is showable.
---@param g kessrel.Context
---@param v kessrel.Value
---@param depth integer
local function say(g, v, depth)
  if depth == MAX_NESTING then site.tooMany(g.site, MAX_NESTING, "strings inside each other") end
  cases.byKind(g, v, function(part)
    local constant, known = constantOf(part)
    g:spend(1)
    if known then
      utter(g, { constant = constant })
    elseif part.only ~= REF then
      local whole = part.only == INT
      utter(g, { number = whole and "j" or "n" }, whole and part.int or part.float)
    else
      cases.byObject(g, part, function(each)
        local saying = each.class and each.class.saying or { constant = each.now }
        for place = 1, saying.count or 0 do say(g, heap.read(g, each, place), depth + 1) end
        utter(g, saying)
        return part
      end)
    end
    return part
  end)
end

--- Calls `fn` after the run, once for each lane of the path.
---@param g kessrel.Context
---@param fn function
---@param given kessrel.List
function text.print(g, fn, given)
  local shown = {}
  for place = 1, given.count do shown[place] = text.showable(g, given[place]) end
  for _, v in ipairs(shown) do say(g, v, 0) end
  utter(g, { count = given.count, call = fn })
end

--- Faults the lanes of the path with a message, or with `default` where that is nil.
---@param g kessrel.Context
---@param message kessrel.Value
---@param default string
function text.raise(g, message, default)
  cases.byKind(g, message, function(part)
    if part.only == NIL or value.text(part) then
      g:fault(g.ALL, value.text(part) or default)
      return part
    end
    for _, each in ipairs(part.only == REF and part.refs or { {} }) do
      if each.kind ~= "string" then
        g:refuse("raise an error that is no string", "write error(\"text \" .. value)")
      end
    end
    say(g, part, 0)
    g:fault(g.ALL, nil)
    return part
  end)
end

return text
