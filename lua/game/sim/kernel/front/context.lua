-- The graph that one pass over a kernel builds, with all else that the front end notes on the way.

local Graph = require("game.sim.kernel.ir.graph")
local site = require("game.sim.kernel.ir.site")

-- The work of one compile, in steps of a few microseconds: statements walked, nodes made, entries
-- read. The last part of it is kept for a try that spares all it can.
local MAX_WORK, MAX_LAVISH_WORK = 210000, 150000

---@class kessrel.Context: kessrel.Graph
---@field job kessrel.Job
---@field call fun(g: kessrel.Context, callee: kessrel.Value, given: kessrel.List): kessrel.List
---@field frame kessrel.Frame the call that is being walked
---@field pc integer and its statement
---@field bindings kessrel.Bindings
---@field cells table<string, kessrel.Node> the inputs
---@field viewMethods table<string, boolean> whether each metamethod of views is ours
---@field bound table<kessrel.Binding, kessrel.Value>
---@field outdated? boolean a binding is to be taken otherwise, so the pass is due again
---@field unbound? boolean and with new bindings
---@field index kessrel.Node
---@field hints table<string, table> what is known of each loop; see loops.lua
---@field unrolled integer how many copies are being made of what is walked now
---@field counters table<kessrel.Node, table<"init"|"limit"|"step", kessrel.Node>> of `for` loops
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
---@field serial integer of the last object made; see heap.lua
---@field made table<string, kessrel.Made[]> by their names
---@field census kessrel.Made a box with the number of objects that a lane has made in loops
---@field journals kessrel.Journal[] of the open loops
---@field lengths table<string, table> how the tables that are measured in loops have grown
---@field unsettled table the fields that only some lanes have written, as a list and a set
---@field joining table the twins of the join that is under way, and its depth
local Context = setmetatable({}, Graph)
Context.__index = Context

---@param job kessrel.Job
---@param bindings kessrel.Bindings
---@param start kessrel.Site
---@param call function
---@return kessrel.Context
function Context.new(job, bindings, start, call)
  local g = setmetatable({
    job = job, call = call, bindings = bindings, bound = {}, cells = {}, viewMethods = {},
    unrolled = 1, counters = {}, going = {}, like = {}, tables = {}, rows = {}, uses = {},
    stores = 0, joining = { depth = 0 }, lengths = {},
  }, Context)
  g:begin(start)
  return g
end

--- Starts the code for a block. It shares only the prologue with any earlier body.
---@param mayDefer boolean whether a lane that meets a rare case may leave it for a later body
function Context:openBody(mayDefer)
  self:open(self.ALL)
  self.frame, self.pc = nil, 1
  self.loads, self.hints, self.committed = {}, {}, mayDefer and 0 or 1
  self.index = self:add({ op = "INDEX", lo = 0, hi = 0x7ffffffe }, self.PER_LANE, self.scope)
end

--- Counts work, so that every compile ends soon.
---@param steps integer
function Context:spend(steps)
  local job = self.job
  job.spent = job.spent + steps
  if job.spent + self.count > (job.sparing and MAX_WORK or MAX_LAVISH_WORK) then
    site.tooLong(self.site)
  end
end

--- Makes a PHI or a KEPT a mask, of which nothing is known but `truth`.
---@param node kessrel.Node
---@param truth? integer
---@return any node
function Context:asMask(node, truth)
  node.truth = truth or self.logic.fresh()
  self.masks[node.truth] = node
  return node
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
