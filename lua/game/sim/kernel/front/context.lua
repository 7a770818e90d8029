-- The graph that one pass over a kernel builds, with all else that the front end notes on the way.

local Graph = require("game.sim.kernel.ir.graph")

---@class kessrel.Context: kessrel.Graph
---@field bindings kessrel.Bindings
---@field bound table<kessrel.Binding, kessrel.Value>
---@field outdated? boolean a binding is to be taken otherwise, so the pass is due again
---@field sparing? boolean the program was too large: no unrolling, and no fallback
---@field walked integer statements so far
---@field index kessrel.Node
---@field hints table<string, table> what is known of each loop; see loops.lua
---@field unrolled integer how many copies are being made of what is walked now
---@field counters table<kessrel.Node, {limit: kessrel.Node, step: kessrel.Node}> of `for` loops
---@field going table<kessrel.Scope, kessrel.Phi> the lanes that are still in each loop
---@field like table<kessrel.Node, kessrel.Node> for an integer, a float that is compared for it
---@field tables table<string, kessrel.Cells>
---@field rows table<kessrel.Cells, table<integer, kessrel.Object>> where its cells are their ids
---@field uses kessrel.Use[]
---@field loads table<string, kessrel.Node> those that no store has followed
---@field stores integer
---@field committed integer the lanes that have changed memory, in logic.lua
---@field defers? boolean some lane may leave the body for the fallback
---@field ends? kessrel.Node[] the run's first and last index
local Context = setmetatable({}, Graph)
Context.__index = Context

---@param bindings kessrel.Bindings
---@param start kessrel.Site
---@return kessrel.Context
function Context.new(bindings, start)
  local g = setmetatable({
    bindings = bindings, bound = {}, walked = 0, unrolled = 1, counters = {}, going = {}, like = {},
    tables = {}, rows = {}, uses = {}, stores = 0,
  }, Context)
  g:begin(start)
  return g
end

--- Starts the code for a block. It shares only the prologue with any earlier body.
---@param mayDefer boolean whether a lane that meets a rare case may leave it for a later body
function Context:openBody(mayDefer)
  self:open(self.ALL)
  self.loads, self.hints, self.committed = {}, {}, mayDefer and 0 or 1
  self.index = self:add({ op = "INDEX", lo = 0, hi = 0x7ffffffe }, self.PER_LANE, self.scope)
end

--- Notes that the lanes of the path change memory, so that they cannot start again.
function Context:commit()
  self.committed = self.logic.choose(self.committed, 1, self.path.truth) or 1
  self.stores = self.stores + 1
end

--- Whether every lane of the path could still start again.
---@return boolean
function Context:mayDefer() return self.logic.choose(self.path.truth, self.committed, 0) == 0 end

return Context
