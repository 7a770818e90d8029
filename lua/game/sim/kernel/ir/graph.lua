-- Builds the IR. The front end keeps `path`, the mask of the lanes that have come this far, and
-- each node takes that as its home. A pure node is folded, shared with an equal one, and placed in
-- the outermost scope that has its operands.

local fold = require("game.sim.kernel.ir.fold")
local ir = require("game.sim.kernel.ir")
local logic = require("game.sim.kernel.ir.logic")
local prune = require("game.sim.kernel.ir.prune")
local site = require("game.sim.kernel.ir.site")
local OPS = require("game.sim.core").kernel.ops

local MAX_NODES = (1 << 19) - 1 -- three numbers and an opcode make one key

local CONSTANT, PER_RUN, PER_BLOCK, PER_LANE = ir.CONSTANT, ir.PER_RUN, ir.PER_BLOCK, ir.PER_LANE

---@class kessrel.Graph
---@field ALL kessrel.Node
---@field NONE kessrel.Node
---@field path kessrel.Node
---@field site kessrel.Site
---@field scope kessrel.Scope the innermost that is open
---@field prologue kessrel.Scope
---@field bodies kessrel.Scope[]
---@field entries table<kessrel.Scope, kessrel.Node> for each open scope, the lanes that entered it
---@field logic kessrel.Logic
---@field count integer the last id given
---@field ints table<integer, kessrel.Node>
---@field floats table<string, kessrel.Node> by their bits
---@field shared table<integer, kessrel.Node> pure nodes, by their operation and operands
---@field masks table<integer, kessrel.Node> by their truth
---@field tests table<kessrel.Node, kessrel.Node[]> the comparisons that each node is an operand of
---@field uniformTests kessrel.Node[] the comparisons in the prologue
local Graph = { PER_RUN = PER_RUN, PER_BLOCK = PER_BLOCK, PER_LANE = PER_LANE }
Graph.__index = Graph

--- Makes an empty graph of a table that has these methods.
---@param start kessrel.Site
function Graph:begin(start)
  self.prologue, self.site, self.logic = { nodes = {}, depth = 0 }, start, logic.new()
  self.scope, self.entries, self.bodies, self.count = self.prologue, {}, {}, 0
  self.ints, self.floats, self.shared, self.tests, self.uniformTests = {}, {}, {}, {}, {}
  self.ALL = self:add({ op = "ALL", truth = 1 }, CONSTANT, self.prologue)
  self.ALL.home, self.entries[self.prologue] = self.ALL, self.ALL
  self.NONE = self:add({ op = "NONE", truth = 0 }, CONSTANT, self.prologue)
  self.masks = { [0] = self.NONE, self.ALL }
end

--- Opens a body, or inside one a loop, for the lanes of `entry`.
---@param entry kessrel.Node
function Graph:open(entry)
  local outer = self.scope
  self.scope = { nodes = {}, depth = outer.depth + 1, parent = outer }
  self.entries[self.scope], self.path = entry, entry
  if outer == self.prologue then table.insert(self.bodies, self.scope) else self.scope.phis = {} end
end

function Graph:close()
  self.path, self.entries[self.scope] = self.entries[self.scope], nil
  self.scope = self.scope.parent
end

--- Whether what is built from here on may still read a node.
---@param node {scope: kessrel.Scope}
---@return boolean
function Graph:reaches(node) return self.entries[node.scope] ~= nil end

---@param ports kessrel.Port[]
---@param memories integer
---@return kessrel.IR
function Graph:finish(ports, memories)
  local choose = self.logic.choose
  local program = {
    prologue = self.prologue, bodies = self.bodies, ports = ports, memories = memories,
    ALL = self.ALL, site = self.ALL.site,
    implies = function(a, b) return a == b or choose(a.truth, b.truth, 1) == 1 end,
  }
  prune(program)
  return program
end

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
  while inner ~= scope do home, inner = self.entries[inner], inner.parent end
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
      self.tests[operand] = self.tests[operand] or {}
      table.insert(self.tests[operand], test)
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
  if equal and self.entries[equal.scope] and self:implies(self:homeIn(scope), equal.home) then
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
  if equal and self.entries[equal.scope] then return equal end
  node.truth = truth or self.logic.fresh()
  self.masks[node.truth] = self:add(node, self:placeOf(node))
  return node
end

--- What a mask was made by inverting, if it was.
---@param mask kessrel.Node
---@return any
function Graph:inverseOf(mask) return mask.op == "EXCEPT" and mask[1] == self.ALL and mask[2] end

---@param a kessrel.Node
---@param b kessrel.Node
---@return kessrel.Node
function Graph:both(a, b)
  if self:inverseOf(b) then return self:except(a, self:inverseOf(b)) end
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
  if self:inverseOf(b) then return self:both(a, self:inverseOf(b)) end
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
---@param message string? with none, it is what the lane said last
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
