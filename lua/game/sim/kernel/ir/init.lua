-- The IR: what the front end makes of a kernel, and all that a back end is told. A back end reads
-- it and never changes it. graph.lua builds it, print.lua shows it and check.lua holds it to the
-- rules that stand here.
--
-- Branches are gone. Each node has a `home`, the mask of the lanes that came that way, and outside
-- its home a node's lanes hold anything at all. Only logic on masks is right on every lane.

local OPS = require("game.sim.core").kernel.ops

--- How much a node's lanes may differ: not at all, not within a run, not within a block, or freely.
local ir = { CONSTANT = 0, PER_RUN = 1, PER_BLOCK = 2, PER_LANE = 3 }

--- The operations that combine masks.
ir.LOGIC = { BOTH = true, EITHER = true, EXCEPT = true, PICK = true }

--- A value on every lane, or an effect. Its operands are its array part, in the order and of the
--- kinds that csrc/vm/ops.h gives, less the result and the `h`, which is its home. Each is in its
--- own scope, before it, or in a scope around that.
---@class kessrel.Node
---@field op string an instruction of ops.h, or "LOOP", "PHI" or "KEPT"
---@field [integer] kessrel.Node|kessrel.Access|kessrel.Cells|kessrel.Memory|integer
---@field id integer
---@field variance integer
---@field scope kessrel.Scope
---@field home kessrel.Node
---@field site kessrel.Site
---@field lo integer with `hi`, the range of an integer
---@field hi integer
---@field truth? integer a mask's function in logic.lua; only masks have one
---@field effect? true it runs where it stands, even if nothing reads it
---@field value? number a CELL's, if it is a constant
---@field input? kessrel.Input or what each run fills it from
---@field cell? integer or which of the run's own two cells it is
---@field message? string a FAULT's, unless it is what the lane said last
---@field saying? kessrel.Saying a SAY's

--- Its body runs while any lane is `active`.
---@class kessrel.Loop: kessrel.Node
---@field inside kessrel.Scope
---@field active kessrel.Phi
---@field kept kessrel.Kept[]
---@field counted boolean it has no limit of trips

--- What one trip hands to the next. It is overwritten on all lanes, so one that starts and stays
--- the same on every lane still is.
---@class kessrel.Phi: kessrel.Node
---@field init? kessrel.Node from outside the loop; with none, no lane reads it in the first trip
---@field next kessrel.Node

--- A loop over neighbours follows a SEEK, which takes the grid's memory, x, z and radius. Its first
--- node is a MEET, the mask of the lanes that have another neighbour. The operands of that are
--- three PHIs with no `init`, which it sets to j, dx and dz. A back end numbers the walks.

--- After a loop, what `next` was in the trip in which a lane was in `when`. With no `next`, the
--- mask of the lanes that ever were.
---@class kessrel.Kept: kessrel.Node
---@field when kessrel.Node
---@field next? kessrel.Node

--- The prologue, which runs once; a body, which runs for each block; or the inside of a loop.
---@class kessrel.Scope
---@field nodes kessrel.Node[] in the order in which they run
---@field depth integer 0 for the prologue, and 1 for a body
---@field parent? kessrel.Scope
---@field phis? kessrel.Phi[]

--- A number that comes from Lua at each run. A back end only says which cells want it.
---@class kessrel.Input
---@field name string

--- A table of cells with keys from `first`. One that only gives a range of keys has no nodes.
---@class kessrel.Cells
---@field id integer
---@field first integer
---@field count integer
---@field nodes? table<integer, kessrel.Node> CELLs, from 1; a gap is never read
---@field lo? integer
---@field hi? integer

--- A view, a buffer or a grid.
---@class kessrel.Memory
---@field number integer from 0
---@field name string
---@field isBuffer boolean

---@class kessrel.Access
---@field memory kessrel.Memory
---@field type kessrel.Type
---@field role "read"|"write"|"add"|"append"
---@field scale? integer if it is direct: the index is `scale * i` plus the node's operand
---@field epoch integer accesses with the same one have no change of memory between them
---@field site kessrel.Site
---@field port kessrel.Port

--- The index is `scale * i + rest`, with `low <= rest <= high`, and `rest` is `residue` plus a
--- multiple of `modulus`. The nodes are in the prologue.
---@class kessrel.Claim
---@field scale integer
---@field low? kessrel.Node
---@field high? kessrel.Node
---@field modulus integer
---@field residue kessrel.Node

--- What some accesses claim of their index, for the judgement of independence.
---@class kessrel.Port: kessrel.Claim
---@field enabled kessrel.Node the mask that is empty in a run that does not get there
---@field access kessrel.Access the first that has it
---@field number integer from 0

---@class kessrel.IR
---@field prologue kessrel.Scope
---@field bodies kessrel.Scope[] the body; and the fallback for lanes that it defers, if any
---@field ports kessrel.Port[]
---@field memories integer
---@field ALL kessrel.Node
---@field site kessrel.Site where the kernel starts
---@field implies fun(a: kessrel.Node, b: kessrel.Node): boolean for masks; false if it is unknown

---@param operand any
---@return boolean
function ir.isNode(operand) return type(operand) == "table" and operand.op ~= nil end

---@param node {op: string}
---@return boolean
function ir.hasResult(node)
  return node.op ~= "LOOP" and (not OPS[node.op] or OPS[node.op].operands:find("^[VM]") ~= nil)
end

--- Calls visit(node) for each node that `node` reads, its home included.
---@param node kessrel.Node|kessrel.Phi|kessrel.Kept|kessrel.Loop
---@param visit fun(read: kessrel.Node)
function ir.eachRead(node, visit)
  for place = 1, #node do
    local operand = node[place] --[[@as any]]
    if type(operand) == "table" and operand.op then visit(operand) end
  end
  if node.op == "PHI" or node.op == "KEPT" then
    if node.init then visit(node.init) end
    if node.next then visit(node.next) end
    if node.when then visit(node.when) end
  elseif not ir.LOGIC[node.op] then
    visit(node.home)
    if node.active then visit(node.active) end
  end
end

--- The bodies, and every loop's inside after the scope that holds it.
---@param program kessrel.IR
---@return kessrel.Scope[]
function ir.scopes(program)
  local scopes = table.move(program.bodies, 1, #program.bodies, 1, {})
  for _, scope in ipairs(scopes) do
    for _, node in ipairs(scope.nodes) do
      scopes[#scopes + 1] = (node --[[@as kessrel.Loop]]).inside
    end
  end
  return scopes
end

return ir
