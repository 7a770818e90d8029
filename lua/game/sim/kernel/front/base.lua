-- Lua's basic functions, and those of `table` and `string` that a kernel can call. Each is given
-- the same number of arguments on every lane.

local arguments = require("game.sim.kernel.front.arguments")
local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local library = require("game.sim.kernel.front.library")
local number = require("game.sim.kernel.front.number")
local object = require("game.sim.kernel.front.object")
local operators = require("game.sim.kernel.front.operators")
local raw = require("game.sim.kernel.front.raw")
local site = require("game.sim.kernel.ir.site")
local tables = require("game.sim.kernel.front.tables")
local text = require("game.sim.kernel.front.text")
local value = require("game.sim.kernel.front.value")

local FLOAT, NIL, REF = value.FLOAT, value.NIL, value.REF
local any, present, constant = arguments.any, arguments.present, value.constant

local MAX_UNPACKED = 1024

---@type table<function, kessrel.Builtin>
local builtins = {}

local function one(v) return { v, count = 1 } end

--- `ofObject(object)` on the lanes that hold an object, and `ofScalar(part)` on the others.
local function byType(g, v, ofObject, ofScalar)
  return cases.byKind(g, v, function(part)
    return part.only == REF and cases.byObject(g, part, ofObject) or ofScalar(part)
  end)
end

builtins[type] = function(g, given)
  return byType(g, present(g, given, 1),
    function(each) return constant(g, each.memory and "userdata" or each.kind) end,
    function(part) return constant(g, value.TYPE_NAMES[part.only]) end)
end

builtins[tonumber] = function(g, given)
  if any(g, given, 2).only ~= NIL then
    g:refuse("give tonumber a base", "convert it before the run")
  end
  return byType(g, present(g, given, 1), function(each)
    if each.kind == "string" and each.class then
      g:refuse("read a number from a string that it builds", "use the number itself")
    end
    return constant(g, each.kind == "string" and tonumber(each.now) or nil)
  end, function(part) return part.only <= FLOAT and part or constant(g, nil) end)
end

builtins[tostring] = function(g, given) return text.of(g, present(g, given, 1)) end

builtins[string.format] = function(g, given)
  return arguments.object(g, given, "string", function(format)
    if format.class then g:refuse("build a format", "write it as a constant") end
    return one(text.format(g, format.now, given))
  end)
end

builtins[error] = function(g, given)
  local level = any(g, given, 2)
  for _ = 2, not g.frame.hidden and level.only == value.INT and level.int.value or 1 do
    if not g.site.caller then break end
    g.site = g.site.caller
  end
  text.raise(g, any(g, given, 1), "error")
end

builtins[assert] = function(g, given)
  return cases.split(g, operators.truth(g, present(g, given, 1)), function() return given end,
    function()
    text.raise(g, any(g, given, 2), "assertion failed!")
    return given
  end)
end

--- An argument that must be an integer, or `default` where it is nil.
local function integer(g, given, place, default)
  return number.bits(g, cases.byKind(g, any(g, given, place), function(part)
    return part.only == NIL and default and default() or arguments.number(g, given, place, part)
  end))
end

builtins[select] = function(g, given)
  local last = given.count - 1
  if (value.text(any(g, given, 1)) or ""):find("^#") then return constant(g, last) end
  local place = g:op("IMAX", g:op("IMIN", integer(g, given, 1), g:int(last + 1)), g:int(-last - 1))
  return cases.byInteger(g, place, function(n)
    if n == 0 or n < -last then
      g:typeFault(g.ALL, "bad argument #1 to 'select' (index out of range)")
      return { count = 0 }
    end
    n = n < 0 and last + 1 + n or n
    return table.move(given, n + 1, given.count, 1, { count = given.count - n })
  end, "select among so many values", "index a table")
end

builtins[table.pack] = function(g, given)
  local packed = tables.new(g)
  for place = 1, given.count do heap.write(g, packed, place, given[place]) end
  heap.write(g, packed, "n", constant(g, given.count))
  return value.object(g, packed)
end

builtins[table.unpack] = function(g, given)
  local list = any(g, given, 1)
  local function each(node, build)
    return cases.byInteger(g, node, build, "unpack a range that could be of any length",
      "read the entries one by one")
  end
  local first = integer(g, given, 2, function() return constant(g, 1) end)
  local last = integer(g, given, 3, function() return object.length(g, list) end)
  -- What a run may change is compiled in, as a list's length is the number of its registers.
  g.bindings:pin(g, last, true)
  return each(first, function(from)
    return each(last, function(to)
      if from <= to and not math.ult(to - from, MAX_UNPACKED) then
        site.tooMany(g.site, MAX_UNPACKED, "values from table.unpack")
      end
      local results = { count = from <= to and to - from + 1 or 0 }
      for place = 1, results.count do
        results[place] = object.get(g, list, constant(g, from + place - 1))
      end
      return results
    end)
  end)
end

builtins[rawequal] = function(g, given)
  return value.boolean(g, operators.rawEqual(g, present(g, given, 1), present(g, given, 2)))
end

builtins[rawget] = function(g, given)
  return arguments.object(g, given, "table",
    function(each) return one(raw.get(g, each, present(g, given, 2))) end)
end

builtins[rawset] = function(g, given)
  return arguments.object(g, given, "table", function(each)
    raw.set(g, each, present(g, given, 2), present(g, given, 3))
    return one(value.object(g, each))
  end)
end

builtins[rawlen] = function(g, given)
  local v = any(g, given, 1)
  return arguments.object(g, given, v.only == REF and v.refs[1].kind == "string" and "string"
    or "table", function(each) return one(raw.length(g, each)) end)
end

builtins[getmetatable] = function(g, given)
  return byType(g, present(g, given, 1), function(each)
    return raw.dispatch(g, raw.metamethod(g, value.object(g, each), "__metatable"), g.ALL,
      function(shown) return shown end, function() return raw.metatable(g, each) end)
  end, function(part)
    return g.bindings:value(g, g.bindings:typeMetatable(g, part.only))
  end)
end

builtins[setmetatable] = function(g, given)
  local metatable = present(g, given, 2)
  local function isTable(each) return each.kind == "table" end
  g:typeFault(g:invert(g:either(metatable[NIL] or g.NONE, cases.lanesWith(g, metatable, isTable))),
    "bad argument #2 to 'setmetatable' (nil or table expected)")
  return arguments.object(g, given, "table", function(each)
    ---@cast each kessrel.Made
    local self = value.object(g, each)
    if not each.class or each.class.isRow then
      g:refuse("set the metatable of a table from outside it", "do that before the run")
    end
    g:typeFault(g:invert(raw.metamethod(g, self, "__metatable")[NIL] or g.NONE),
      "cannot change a protected metatable")
    heap.write(g, each, heap.METATABLE, cases.filter(g, metatable, isTable))
    for _, name in ipairs({ "__gc", "__mode" }) do
      if raw.metamethod(g, self, name).only ~= NIL then
        g:refuse("make a table with a " .. name, "give it a metatable that has none")
      end
    end
    return one(self)
  end)
end

local function iteration(g, iterator, over, start)
  return { g.bindings:value(g, g.bindings:root(g, iterator)), over, constant(g, start), count = 3 }
end

builtins[ipairs] = function(g, given)
  for _, each in ipairs(given[1] and given[1][REF] and given[1].refs or {}) do
    if each.kind ~= "table" then
      g:refuse("call ipairs on a " .. each.kind, "views count from 0: write for k = 0, #v - 1")
    end
  end
  return iteration(g, ipairs({}), present(g, given, 1), 0)
end

builtins[pairs] = function(g, given)
  local v = value.expect(g, present(g, given, 1), REF, REF, "call pairs on")
  return v and cases.byObject(g, v, function(each)
    local self = value.object(g, each)
    if each.kind == "view" then return iteration(g, library.nextElement, self, nil) end
    return raw.dispatch(g, raw.metamethod(g, self, "__pairs"), g.ALL, function(handler)
      local results = g:call(handler, one(self))
      return { any(g, results, 1), any(g, results, 2), any(g, results, 3), count = 3 }
    end, function()
      g:refuse(("call pairs on a %s, as its order differs between processes"):format(each.kind),
        "keep the keys in an array, and use ipairs or a numeric for")
    end)
  end)
end

return builtins
