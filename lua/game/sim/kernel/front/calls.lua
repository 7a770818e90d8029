-- Calling a value. A Lua function is inlined, and a C function is replaced by what it does.

local arguments = require("game.sim.kernel.front.arguments")
local builtins = require("game.sim.kernel.front.builtins")
local cases = require("game.sim.kernel.front.cases")
local library = require("game.sim.kernel.front.library")
local raw = require("game.sim.kernel.front.raw")
local reader = require("game.sim.kernel.reader")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")
local walk = require("game.sim.kernel.front.walk")

-- Other modules' Lua for their C functions; or `true` for a Lua function whose lines are not the
-- user's concern.
local twins = require("game.sim.core").lasting("kernel twins")

local calls = {}

local MAX_DEPTH, MAX_ARGUMENTS = 64, 1024

--- A recursion that has not ended. If inputs decide that, they are compiled in, and it may yet.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param name string
local function refuseDepth(g, frame, name)
  local first, above = nil, frame.parent
  while above do first, above = above.proto == frame.proto and above or first, above.parent end
  if not first then site.tooMany(g.site, MAX_DEPTH, "levels of calls") end
  ---@cast first -nil
  for place = first.tests + 1, #g.uniformTests do g.bindings:pin(g, g.uniformTests[place], true) end
  g:refuse(("call %s, which is recursive and which no constant ends within %d levels"):format(name,
    MAX_DEPTH), "write it as a loop")
end

---@param g kessrel.Context
---@param callee kessrel.Object|kessrel.Made
---@param given kessrel.List
---@param name string
---@param hidden? boolean
---@return kessrel.List
function calls.inline(g, callee, given, name, hidden)
  local parent, class = g.frame, callee.class
  local proto = class and class.proto or reader.of(callee.now)
  if proto.variadic and given.size then
    return arguments.byCount(g, given,
      function(exact) return calls.inline(g, callee, exact, name, hidden) end)
  end
  local frame = {
    proto = proto, binding = (class or callee).binding, closure = class and callee, parent = parent,
    caller = parent and g.site, hidden = hidden, depth = parent and parent.depth + 1 or 0,
    key = parent and ("%s/%d:%d"):format(parent.key, g.pc, callee.id) or "",
    tests = #g.uniformTests,
  }
  if frame.depth > MAX_DEPTH then refuseDepth(g, frame, name) end
  g:spend(2)
  return walk.call(g, frame, given)
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param given kessrel.List
---@param name string
---@return kessrel.List
local function callHandler(g, object, given, name)
  local self = value.object(g, object)
  return raw.dispatch(g, raw.metamethod(g, self, "__call"), g.ALL, function(handler)
    local longer = { self, count = given.count + 1 }
    longer.size = given.size and g:op("IADD", given.size, g:int(1))
    if longer.count > MAX_DEPTH and handler.refs and handler.refs[1].kind ~= "function" then
      site.tooMany(g.site, MAX_DEPTH, "tables in a __call chain")
    end
    return calls.call(g, value.named(handler, name), table.move(given, 1, given.count, 2, longer))
  end, function() g:refuse(("call %s, a %s"):format(name, object.kind), "call a function") end)
end

--- This is `g:call`.
---@param g kessrel.Context
---@param callee kessrel.Value
---@param given kessrel.List
---@return kessrel.List
function calls.call(g, callee, given)
  local v = value.expect(g, callee, value.REF, value.REF, "call")
  if not v then return { count = 0 } end
  if given.count > MAX_ARGUMENTS then site.tooMany(g.site, MAX_ARGUMENTS, "arguments in a call") end
  g:spend(given.count // 4)
  return cases.byObject(g, v, function(object)
    local name = v.name or object.binding and object.binding.name or "a function"
    if object.kind ~= "function" then return callHandler(g, object, given, name) end
    if object.loop then g:refuse("call what g:near gives", "write it in the for statement") end
    if object.class then return calls.inline(g, object, given, name) end
    local fn, bindings = object.now, g.bindings
    local twin = twins[fn] or library.twins[fn]
    if twin and twin ~= true then object = bindings:objectOf(g, bindings:root(g, twin)) end
    if not twin and builtins.takes(object) then return builtins.call(g, object, given, name) end
    return calls.inline(g, object, given, name, twin ~= nil)
  end)
end

return calls
