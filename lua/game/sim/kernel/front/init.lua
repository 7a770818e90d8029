-- The front end: a function and the values of one run in; the IR out, with the bindings that say
-- which values it holds for.

local Bindings = require("game.sim.kernel.front.bindings")
local Context = require("game.sim.kernel.front.context")
local footprint = require("game.sim.kernel.front.footprint")
local reader = require("game.sim.kernel.reader")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")
local walk = require("game.sim.kernel.front.walk")

local front = {}

--- Gives nothing if a number was pinned on the way, so that the walk is due again.
---@param g kessrel.Context
---@param fn function
---@param given table the run's arguments
---@return kessrel.IR?
local function pass(g, fn, given)
  local proto, start = reader.of(fn), g.site
  for _, mayDefer in ipairs({ not g.sparing, false }) do
    g.site = start
    g:openBody(mayDefer)
    local arguments = { value.int(g, g.index), count = proto.parameters }
    for place = 2, proto.parameters do
      if reader.needs(proto.live[1], place - 1) then
        local binding = g.bindings:argument(g, place - 1, debug.getlocal(fn, place),
          given[place - 1])
        arguments[place] = g.bindings:value(g, binding)
      end
    end
    walk.inline(g, nil, g.bindings:root(g, fn), arguments)
    g:close()
    if g.outdated or not g.defers then break end
  end
  local ports = footprint.ports(g)
  return not g.outdated and g:finish(ports, g.bindings.memories) or nil
end

---@param fn function
---@param given table
---@param history table<string, number|false> the kernel's; see bindings.lua
---@param sparing? boolean
---@return kessrel.IR, kessrel.Bindings
function front.run(fn, given, history, sparing)
  local bindings = Bindings.new(history)
  while true do
    local g = Context.new(bindings, { proto = reader.of(fn), pc = 1 })
    g.sparing = sparing
    local program, refusal = site.try(pass, g, fn, given)
    if program then return program, bindings end
    -- A refusal counts only once nothing is left to try.
    if not g.outdated then error(refusal) end
  end
end

return front
