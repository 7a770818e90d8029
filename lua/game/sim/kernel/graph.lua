-- The typed IR: nodes over lanes and masks, in the order in which they run.
--
-- Branches are gone. The walk keeps `path`, the mask of the lanes that have come this far, and each
-- node remembers it as its `home`: outside its home a node's lanes hold anything at all. A pure
-- node is folded, shared with an equal one, and placed in the outermost scope that has its
-- operands.

local fold = require("game.sim.kernel.fold")
local logic = require("game.sim.kernel.logic")
local site = require("game.sim.kernel.site")
local OPS = require("game.sim.core").kernel.ops

local MAX_NODES = (1 << 19) - 1 -- three numbers and an opcode make one key

--- How much a node's lanes may differ.
local CONSTANT, PER_RUN, PER_BLOCK, PER_LANE = 0, 1, 2, 3

--- Its operands are its array part, in the order of csrc/vm/ops.h.
---@class kessrel.Node
---@field op string an instruction, or PHI or KEPT (see loops.lua)
---@field id integer
---@field variance integer
---@field scope kessrel.Scope
---@field home kessrel.Node
---@field site kessrel.Site
---@field lo integer with `hi`, the range of an integer
---@field hi integer
---@field value? any a constant's
---@field truth? integer a mask's function in logic.lua
---@field tests? kessrel.Node[] the comparisons that it is an operand of
---@field [any] any what one stage notes for another

--- The prologue, the body, or a loop.
---@class kessrel.Scope
---@field nodes kessrel.Node[]
---@field depth integer
---@field parent? kessrel.Scope
---@field entry kessrel.Node the lanes that enter a loop
---@field active? kessrel.Node the lanes that are still in it
---@field closed? boolean

---@class kessrel.Graph
---@field ALL kessrel.Node
---@field NONE kessrel.Node
---@field index kessrel.Node
---@field path kessrel.Node
---@field site kessrel.Site
---@field scope kessrel.Scope
---@field prologue kessrel.Scope
---@field bodies kessrel.Scope[] the body, and the fallback if there is one
---@field logic kessrel.Logic
---@field bindings kessrel.Bindings
---@field [string] any each stage's own tables; see Graph.new
local Graph = { PER_RUN = PER_RUN, PER_BLOCK = PER_BLOCK, PER_LANE = PER_LANE }
Graph.__index = Graph

---@param bindings kessrel.Bindings
---@param start kessrel.Site
---@return kessrel.Graph
function Graph.new(bindings, start)
  local prologue = { nodes = {}, depth = 0 }
  local g = setmetatable({
    bindings = bindings, site = start, logic = logic.new(),
    prologue = prologue, scope = prologue, bodies = {}, count = 0,
    ints = {}, floats = {}, shared = {}, masks = {}, uniformTests = {},
    walked = 0, -- walk.lua
    bound = {}, -- bindings.lua
    tables = {}, -- lookup.lua
    accesses = {}, stores = 0, -- memory.lua
    unrolled = 1, -- counting.lua
  }, Graph)
  g.ALL = g:add({ op = "ALL", truth = 1 }, CONSTANT, prologue)
  g.NONE = g:add({ op = "NONE", truth = 0 }, CONSTANT, prologue)
  g.masks[1], g.masks[0] = g.ALL, g.NONE
  return g
end

--- Starts the code for a block. It shares only the prologue with any earlier body.
---@param mayDefer boolean whether a lane that meets a rare case may leave it for a later body
function Graph:openBody(mayDefer)
  if self.bodies[1] then self.scope.closed = true end
  self.scope = { nodes = {}, depth = 1, parent = self.prologue, entry = self.ALL }
  self.bodies[#self.bodies + 1] = self.scope
  self.path, self.loads, self.hints, self.committed = self.ALL, {}, {}, mayDefer and 0 or 1
  self.index = self:add({ op = "INDEX", lo = 0, hi = 0x7ffffffe }, PER_LANE, self.scope)
end

--- Notes that the lanes of the path change memory, so that they cannot start again.
function Graph:commit()
  self.committed = self.logic.choose(self.committed, 1, self.path.truth) or 1
  self.stores = self.stores + 1
end

--- Whether every lane of the path could still start again.
---@return boolean
function Graph:mayDefer() return self.logic.choose(self.path.truth, self.committed, 0) == 0 end

--- Gives a node its number and its place, without putting it in the scope's order.
---@param node table
---@param variance integer
---@param scope kessrel.Scope
---@return kessrel.Node
function Graph:adopt(node, variance, scope)
  if self.count == MAX_NODES then site.tooMany(self.site, MAX_NODES, "operations") end
  self.count = self.count + 1
  node.id, node.variance, node.scope, node.site = self.count, variance, scope, self.site
  node.home = self:homeIn(scope)
  if not node.lo then node.lo, node.hi = math.mininteger, math.maxinteger end
  return node
end

---@param node table
---@param variance integer
---@param scope kessrel.Scope
---@return kessrel.Node
function Graph:add(node, variance, scope)
  scope.nodes[#scope.nodes + 1] = self:adopt(node, variance, scope)
  return node
end

--- The lanes that a node must serve if it goes in `scope`: ahead of a loop, all that enter it.
---@param scope kessrel.Scope
---@return kessrel.Node
function Graph:homeIn(scope)
  if scope == self.prologue then return self.ALL end
  local home, inner = self.path, self.scope
  while inner ~= scope do home, inner = inner.entry, inner.parent end
  return home
end

--- An instruction that must run where it stands, on the lanes of the path.
---@param node table
---@param variance? integer
---@return kessrel.Node
function Graph:effect(node, variance)
  node.effect = true
  return self:add(node, variance or PER_LANE, self.scope)
end

---@param n integer
---@return kessrel.Node
function Graph:int(n)
  self.ints[n] = self.ints[n]
    or self:add({ op = "CELL", value = n, lo = n, hi = n }, CONSTANT, self.prologue)
  return self.ints[n]
end

---@param x number
---@return kessrel.Node
function Graph:float(x)
  local bits = string.pack("n", x)
  self.floats[bits] = self.floats[bits]
    or self:add({ op = "CELL", value = x }, CONSTANT, self.prologue)
  return self.floats[bits]
end

---@param result number|boolean
---@return kessrel.Node
function Graph:constant(result)
  if type(result) == "boolean" then return result and self.ALL or self.NONE end
  return math.type(result) == "integer" and self:int(result --[[@as integer]]) or self:float(result)
end

--- The variance and the scope that a pure node's operands allow.
---@param node table
---@return integer, kessrel.Scope
function Graph:placeOf(node)
  local variance, scope = PER_RUN, self.prologue
  for _, operand in ipairs(node) do
    if type(operand) == "table" and operand.scope then
      if operand.variance > variance then variance = operand.variance end
      if operand.scope.depth > scope.depth then scope = operand.scope end
    end
  end
  return variance, scope
end

local function number(operand) return type(operand) == "table" and operand.id or operand or 0 end
local function valueOf(operand) return type(operand) == "table" and operand.value or operand end
local function isConstant(operand) return type(operand) ~= "table" or operand.value ~= nil end

---@param test kessrel.Node
function Graph:noteTest(test)
  test.truth = self.logic.fresh()
  self.masks[test.truth] = test
  if test.variance == PER_RUN then self.uniformTests[#self.uniformTests + 1] = test end
  for _, operand in ipairs(test) do
    if operand.variance and operand.variance > PER_RUN then
      operand.tests = operand.tests or {}
      table.insert(operand.tests, test)
    end
  end
end

--- A pure lane operation or comparison.
---@param op string
---@return kessrel.Node
function Graph:op(op, a, b, c)
  if fold.commutes[op] and (a.variance < b.variance
    or a.variance == b.variance and a.id > b.id) then
    a, b = b, a
  end
  if a.value and fold.constant[op] and isConstant(b) then
    return self:constant(fold.constant[op](a.value, valueOf(b)))
  end
  local simpler = fold.simpler[op] and fold.simpler[op](self, a, b, c)
  if simpler then return simpler end

  local definition, node = OPS[op], { a, b, c, op = op }
  local variance, scope = self:placeOf(node)
  local key = definition.code << 57 | a.id << 38 | number(b) << 19 | number(c)
  local equal = self.shared[key]
  if equal and not equal.scope.closed and self:implies(self:homeIn(scope), equal.home) then
    return equal
  end

  if fold.range[op] then node.lo, node.hi = fold.range[op](a, b, c) end
  -- An instruction that looks at its mask leaves the other lanes unequal.
  if variance == PER_BLOCK and definition.operands:find("h") then variance = PER_LANE end
  self.shared[key] = self:add(node, variance, scope)
  if definition.operands:find("^M") then self:noteTest(node) end
  return node
end

--- Logic on masks. Unlike a comparison it is right on every lane, so it needs no home.
---@param node table
---@param truth integer?
---@return kessrel.Node
function Graph:combine(node, truth)
  local equal = self.masks[truth]
  if equal and not equal.scope.closed then return equal end
  node.truth, node.isLogic = truth or self.logic.fresh(), true
  self.masks[node.truth] = self:add(node, self:placeOf(node))
  return node
end

---@param a kessrel.Node
---@param b kessrel.Node
---@return kessrel.Node
function Graph:both(a, b)
  if b.op == "EXCEPT" and b[1] == self.ALL then return self:except(a, b[2]) end
  return self:combine({ a, b, op = "BOTH" }, self.logic.choose(a.truth, b.truth, 0))
end

---@param a kessrel.Node
---@param b kessrel.Node
---@return kessrel.Node
function Graph:either(a, b)
  return self:combine({ a, b, op = "EITHER" }, self.logic.choose(a.truth, 1, b.truth))
end

---@param a kessrel.Node
---@param b kessrel.Node
---@return kessrel.Node
function Graph:except(a, b)
  if b.op == "EXCEPT" and b[1] == self.ALL then return self:both(a, b[2]) end
  return self:combine({ a, b, op = "EXCEPT" }, self.logic.choose(b.truth, 0, a.truth))
end

---@param mask kessrel.Node
---@return kessrel.Node
function Graph:invert(mask) return self:except(self.ALL, mask) end

---@param mask kessrel.Node
---@param yes kessrel.Node
---@param no kessrel.Node
---@return kessrel.Node
function Graph:pick(mask, yes, no)
  local truth = self.logic.choose(mask.truth, yes.truth, no.truth)
  return self:combine({ mask, yes, no, op = "PICK" }, truth)
end

---@param a kessrel.Node
---@param b kessrel.Node
---@return boolean
function Graph:implies(a, b) return a == b or self.logic.choose(a.truth, b.truth, 1) == 1 end

---@param a kessrel.Node
---@param b kessrel.Node
---@return boolean
function Graph:excludes(a, b) return self.logic.choose(a.truth, b.truth, 0) == 0 end

--- Calls build(g, ...) for those lanes of the path that are in `mask`.
---@param mask kessrel.Node
---@param build function
---@return any
function Graph:under(mask, build, ...)
  local path = self.path
  self.path = self:both(path, mask)
  local result = build(self, ...)
  self.path = path
  return result
end

--- Faults those lanes of the path that are in `mask`. If that is all of them, the path ends.
---@param mask kessrel.Node
---@param message string
function Graph:fault(mask, message)
  local lanes = self:both(self.path, mask)
  if lanes ~= self.NONE then self:effect({ lanes, op = "FAULT", message = message }) end
  if lanes == self.path then self.path = self.NONE end
end

--- A fault of types. One that every index would meet is raised at once, before anything is written.
---@param mask kessrel.Node
---@param message string
function Graph:typeFault(mask, message)
  if self:both(self.path, mask) == self.ALL then
    error({ refusal = site.message(self.site, message) })
  end
  self:fault(mask, message)
end

---@param construct string
---@param advice string
function Graph:refuse(construct, advice) site.refuse(self.site, construct, advice) end

return Graph
