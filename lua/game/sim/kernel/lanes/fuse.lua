-- Makes one instruction of two where the VM has one that does both.

local ir = require("game.sim.kernel.ir")
local site = require("game.sim.kernel.ir.site")

--- By an operation, then by that of its first or second operand: the instruction that does both.
local FUSIONS = {
  FADD = { { FMUL = "MULADD", FADD = "ADDADD" }, { FMUL = "MULADD", FADD = "ADDADD" } },
  FSUB = { { FMUL = "MULSUB" }, { FMUL = "SUBPROD" } },
  FMUL = {
    { FMUL = "MULMUL", FADD = "ADDMUL", FSUB = "SUBMUL" },
    { FMUL = "MULMUL", FADD = "ADDMUL", FSUB = "SUBMUL" },
  },
}

local CONDITIONAL = { FADD = "ADDIF", FSUB = "SUBIF", IADD = "IADDIF" }

--- Whether `operand` is an `op` that can be done inside `node`, and need not be done by itself.
local function absorbs(node, operand, op)
  return operand.op == op and operand.uses == 1 and operand.scope == node.scope
end

local function become(node, op, operands, absorbed, second)
  node.op = op
  table.move(operands, 1, 4, 1, node)
  absorbed.uses = nil
  if second then second.uses = nil end
end

local UPDATES = { MULADD = "STOREADD", SUBPROD = "STORESUB" }

--- Whether `load` only feeds `store`, on the same line, with the element that this overwrites. It
--- pays on every lane at once, so the store must be in no branch.
local function reloads(store, load)
  if load.op ~= "LOAD" or load.uses ~= 2 or load.scope ~= store.scope then return false end
  local read, write = load[1], store[1]
  for _, key in ipairs({ "memory", "type", "scale", "epoch" }) do
    if read[key] ~= write[key] then return false end
  end
  return load[2] == store[2] and load.home == store.home and store.home.op == "ALL"
    and site.name(read.site) == site.name(write.site)
end

---@param node kessrel.Instruction
local function fuse(node)
  local op, a, b, c = node.op, node[1], node[2], node[3]
  if op == "FADD" and absorbs(node, a, "FMUL") and absorbs(node, b, "FMUL") then
    local squares = a[1] == a[2] and b[1] == b[2]
    become(node, squares and "NORM" or "DOT", squares and { a[1], b[1] }
      or { a[1], a[2], b[1], b[2] }, a, b)
  elseif op == "SELECT" and CONDITIONAL[b.op] and absorbs(node, b, b.op) then
    local change = b[1] == c and b[2] or b[2] == c and b.op ~= "FSUB" and b[1]
    if change then become(node, CONDITIONAL[b.op], { a, c, change }, b) end
  elseif op == "STORE" and UPDATES[c.op] and absorbs(node, c, c.op) and reloads(node, c[3]) then
    become(node, UPDATES[c.op], { a, b, c[1], c[2] }, c, c[3])
  elseif op == "LOOKUP" and node.node.variance < ir.PER_LANE then
    node.op = "ENTRY"
  elseif op == "XOR" then
    if absorbs(node, a, "SHR") then a, b = b, a end
    if absorbs(node, b, "SHR") and b[1] == a then become(node, "XORSHR", { a, b[2] }, b) end
  elseif FUSIONS[op] then
    for place, inner in ipairs({ a, b }) do
      local fused = FUSIONS[op][place][inner.op]
      if fused and absorbs(node, inner, inner.op) then
        return become(node, fused, { inner[1], inner[2], place == 1 and b or a }, inner)
      end
    end
  end
end

---@param plan kessrel.Plan
return function(plan)
  for _, list in ipairs(plan.lists) do
    for _, instruction in ipairs(list) do
      if instruction.uses then fuse(instruction) end
    end
  end
  for _, list in ipairs(plan.lists) do
    local count = 0
    for place = 1, #list do
      local instruction = list[place]
      list[place] = nil
      if instruction.uses then count, list[count + 1] = count + 1, instruction end
    end
  end
end
