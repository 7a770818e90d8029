-- Gives every node a register. The one freed last is taken first, so a block's work stays in as few
-- cache lines as it can.

local OPS = require("game.sim.core").kernel.ops
local schedule = require("game.sim.kernel.lanes.schedule")

local registers = {}

--- The node whose register an instruction writes, if any.
---@param instruction table
---@return kessrel.Instruction?
function registers.resultOf(instruction)
  if not OPS[instruction.op].operands:find("^[VM]") then return nil end
  return instruction.into or instruction.shares or instruction
end

--- For each place in the program, the nodes that are last needed there.
---@return table<integer, kessrel.Instruction[]>
local function lifetimes(code, body, claims)
  local born, dies, order = {}, {}, {}
  -- The body is itself a loop, over the blocks.
  local loops, at = { { start = body - 1, finish = #code } }, 0
  local function touch(node)
    node = node.shares or node
    if not born[node] then born[node], order[#order + 1] = at, node end
    local needed = at
    for _, loop in ipairs(loops) do
      if born[node] <= loop.start and at >= loop.start then
        needed = loop.finish
        break
      end
    end
    dies[node] = math.max(dies[node] or 0, needed)
  end
  for place, instruction in ipairs(code) do
    at = place
    if instruction.holds then
      loops[#loops + 1] = { start = place, finish = instruction.finish }
      for _, node in ipairs(instruction.holds) do touch(node) end
    end
    schedule.eachRead(instruction, touch)
    if registers.resultOf(instruction) then touch(registers.resultOf(instruction)) end
    if place == loops[#loops].finish and loops[2] then loops[#loops] = nil end
  end
  for _, node in ipairs(claims) do touch(node) end

  local ending = {}
  for _, node in ipairs(order) do
    ending[dies[node]] = ending[dies[node]] or {}
    table.insert(ending[dies[node]], node)
  end
  return ending
end

--- Sets `register` in the nodes. Gives how many lane registers and masks there are.
---@param code table[]
---@param body integer
---@param claims kessrel.Instruction[] those that the ports read
---@return integer, integer
function registers.assign(code, body, claims)
  local ending, lanes, masks = lifetimes(code, body, claims), { count = 0 }, { count = 0 }
  local function take(node)
    if node.register then return end
    local free = node.truth and masks or lanes
    node.register = table.remove(free) or free.count
    free.count = math.max(free.count, node.register + 1)
  end
  local function release(node)
    if node.released or not node.register then return end
    node.released = true
    table.insert(node.truth and masks or lanes, node.register)
  end

  for place, instruction in ipairs(code) do
    local result, dying = registers.resultOf(instruction), ending[place] or {}
    -- A SELECT that most often takes one side costs nothing in that side's register.
    local likely = instruction.op == "SELECT"
      and instruction[instruction[3].home == instruction[2].home and 2
        or instruction[2].home == instruction.home and 2 or 3]
      or instruction.op:find("IF$") and instruction[2]
    for _, node in ipairs(dying) do
      if node ~= likely and node ~= result then release(node) end
    end
    for _, node in ipairs(dying) do
      if node == likely then release(node) end
    end
    for _, node in ipairs(instruction.holds or { result }) do take(node) end
    for _, node in ipairs(dying) do release(node) end
  end
  return lanes.count, masks.count
end

return registers
