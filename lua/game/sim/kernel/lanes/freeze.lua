-- Lets a PHI serve as its own KEPT. Where lanes leave a loop with a PHI's value, as at the top of a
-- `while` or of a walk over neighbours, each trip would keep it with one instruction and replace it
-- with another. Replacing it only on the lanes that go round again does both.

local ir = require("game.sim.kernel.ir")

---@param loop kessrel.Instruction
---@param instruction table
---@return kessrel.Instruction
local function append(loop, instruction)
  instruction.site, instruction.scope, instruction.home = loop.site, loop.node.inside, loop.active
  instruction.uses = 1
  for _, operand in ipairs(instruction) do operand.uses = operand.uses + 1 end
  table.insert(loop.body, instruction)
  return instruction
end

--- The lanes of `a` that are in `b`, or for EXCEPT that are not.
---@param plan kessrel.Plan
---@param loop kessrel.Instruction
---@param op "BOTH"|"EXCEPT"
---@return kessrel.Instruction
local function narrow(plan, loop, op, a, b)
  if op == "BOTH" and b.isLogic and a.node and plan.ir.implies(b.node, a.node) then return b end
  -- One branch often changes several PHIs.
  for place = #loop.body, math.max(#loop.body - 8, 1), -1 do
    local made = loop.body[place]
    if made.uses and made.op == op and made[1] == a and made[2] == b then return made end
  end
  return append(loop, { a, b, op = op, isLogic = true, truth = 0 })
end

---@param plan kessrel.Plan
---@param loop kessrel.Instruction
---@param phi kessrel.Instruction
local function freeze(plan, loop, phi)
  local changing, from = loop.active.next, phi.next --[[@as kessrel.Instruction]]
  if from == phi then return end
  from.uses = from.uses - 1
  -- A branch that leaves the PHI as it was only narrows the lanes that change.
  while from.op == "SELECT" and from.uses == 0 and from.scope == phi.scope
    and (from[2] == phi or from[3] == phi) do
    local keeps = from[2] == phi
    changing = narrow(plan, loop, keeps and "EXCEPT" or "BOTH", changing, from[1])
    for _, operand in ipairs(from) do operand.uses = operand.uses - 1 end
    from.uses, from = nil, from[keeps and 3 or 2]
  end
  phi.next = append(loop, { changing, from, phi, op = "SELECT" })
end

---@param plan kessrel.Plan
---@param loop kessrel.Instruction
local function freezeLoop(plan, loop)
  local others, frozen = {}, {}
  for _, kept in ipairs(loop.kept) do
    local phi = kept.next
    if phi and phi.op == "PHI" and phi.scope == loop.node.inside and phi.init and not phi.truth
      and phi.node.variance == ir.PER_LANE then
      if not frozen[phi] then freeze(plan, loop, phi) end
      kept.shares, frozen[phi] = phi, true
      local when = kept.when --[[@as kessrel.Instruction]]
      when.uses = when.uses - 1
      if when.uses == 0 and when.isLogic then when.uses = nil end
    else
      others[#others + 1] = kept
    end
  end
  loop.kept = others
end

---@param plan kessrel.Plan
return function(plan)
  for _, list in ipairs(plan.lists) do
    for _, instruction in ipairs(list) do
      if instruction.body then freezeLoop(plan, instruction) end
    end
  end
end
