-- Gives each node of the IR an instruction, which this back end is free to change.

local ir = require("game.sim.kernel.ir")

--- Its operands are its array part, with instructions where its node has nodes. One that the back
--- end adds has no node, and `into` names its result.
---@class kessrel.Instruction
---@field op string
---@field [integer] any
---@field node? kessrel.Node|kessrel.Loop
---@field site? kessrel.Site
---@field home? kessrel.Instruction
---@field truth? integer set for a mask
---@field isLogic? boolean
---@field scope? kessrel.Scope
---@field uses? integer how often it is read; nil once it is fused into another
---@field init? kessrel.Instruction a PHI's
---@field next? kessrel.Instruction a PHI's or a KEPT's
---@field when? kessrel.Instruction a KEPT's
---@field body? kessrel.Instruction[] a loop's, as are the next five
---@field phis? kessrel.Instruction[]
---@field kept? kessrel.Instruction[]
---@field active? kessrel.Instruction
---@field before? kessrel.Instruction[] the moves before its first trip
---@field after? kessrel.Instruction[] and after each
---@field holds? kessrel.Instruction[] the registers that a LOOP takes as it starts
---@field finish? integer where that loop ends in the program
---@field into? kessrel.Instruction
---@field shares? kessrel.Instruction the PHI in whose register it is made, or kept
---@field place? integer in the order of its body
---@field lastRead? integer likewise
---@field emptied? boolean a mask that is cleared before the skip that passes it
---@field register? integer
---@field released? boolean

---@class kessrel.Plan
---@field ir kessrel.IR
---@field of table<kessrel.Node, kessrel.Instruction>
---@field prologue kessrel.Instruction[]
---@field bodies kessrel.Instruction[][]
---@field lists kessrel.Instruction[][] the bodies, and the body of every loop

---@param program kessrel.IR
---@return kessrel.Plan
return function(program)
  local of, nodes, listOf = {}, {}, {}
  local function copy(list)
    local copies = {}
    for place, node in ipairs(list) do
      copies[place] = {
        op = node.op, node = node, site = node.site, scope = node.scope, truth = node.truth,
        isLogic = ir.LOGIC[node.op], uses = node.effect and 1 or 0,
      }
      of[node], nodes[#nodes + 1] = copies[place], node
      if node.kept then of[node].phis, of[node].kept = copy(node.inside.phis), copy(node.kept) end
    end
    return copies
  end
  local prologue, lists = copy(program.prologue.nodes), {}
  for place, scope in ipairs(ir.scopes(program)) do
    lists[place] = copy(scope.nodes)
    listOf[scope] = lists[place]
  end

  local function count(node) of[node].uses = of[node].uses + 1 end
  for _, node in ipairs(nodes) do
    local instruction = of[node]
    for place = 1, #node do instruction[place] = of[node[place]] or node[place] end
    instruction.home, instruction.init = of[node.home], of[node.init]
    instruction.next, instruction.when = of[node.next], of[node.when]
    instruction.active, instruction.body = of[node.active], listOf[node.inside]
    ir.eachRead(node, count)
  end
  return {
    ir = program, of = of, prologue = prologue, lists = lists,
    bodies = table.move(lists, 1, #program.bodies, 1, {}),
  }
end
