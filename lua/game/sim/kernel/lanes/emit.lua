-- Writes a scheduled program in the layout of csrc/vm/layout.h, with the notes that messages and
-- `explain` need. The notes hold no value of the user's, so a kernel keeps no argument alive.

local layout = require("game.sim.kernel.layout")
local registers = require("game.sim.kernel.lanes.registers")
local site = require("game.sim.kernel.ir.site")
local vm = require("game.sim.core").kernel

local emit = {}

local LIMITS = vm.limits
local SPARE_CELL = vm.cells.FREE

---@class kessrel.Line
---@field op string
---@field operands (integer|string)[] numbers of registers, or the words for anything else
---@field site? kessrel.Site
---@field message? string
---@field saying? kessrel.Saying
---@field memory? string the name of what it touches
---@field isBuffer? boolean

---@class kessrel.Notes
---@field code kessrel.Line[]
---@field body integer
---@field fallback integer
---@field registers integer
---@field ports {name: string, role: string, site: kessrel.Site, isStray: boolean}[]
---@field isLoose? boolean it makes an input of something that need not be one
---@field isGeneral? boolean it is the general form of another
---@field generalised? boolean its own general form has been tried
---@field given? table a sketch of the arguments that it was compiled for

---@class kessrel.Code
---@field text string
---@field notes kessrel.Notes
---@field inputs {input: kessrel.Input, cell: integer}[] the cells that a run must fill
---@field spare integer a cell that nothing reads

---@class kessrel.Writer
---@field cells string[] from the cell numbered 0
---@field inputs {input: kessrel.Input, cell: integer}[]
---@field tables string[]
---@field numbers table<kessrel.Cells, integer>
local Writer = {}
Writer.__index = Writer

--- A new cell for a constant or an input.
---@param node kessrel.Node?
---@return integer
function Writer:cell(node)
  local cell, constant = #self.cells, node and node.value or 0
  self.cells[cell + 1] = layout.cell(constant)
  if node and node.input then table.insert(self.inputs, { input = node.input, cell = cell }) end
  return cell
end

---@param cells kessrel.Cells
---@return integer
function Writer:table(cells)
  if not self.numbers[cells] then
    self.numbers[cells] = #self.tables
    table.insert(self.tables,
      layout.pack("table", { first = cells.first, cell = #self.cells, count = cells.count }))
    for k = 1, cells.nodes and cells.count or 0 do self:cell(cells.nodes[k]) end
  end
  return self.numbers[cells]
end

local function describeCell(node)
  if node.cell then return node.cell == vm.cells.FIRST and "first" or "last" end
  return node.input and node.input.name or tostring(node.value)
end

---@param access kessrel.Access
local function describeAccess(access)
  local name = access.memory.name
  if access.role == "append" then return name end
  return ("%s%s[%s"):format(name, access.memory.isBuffer and ":" .. access.type or "",
    access.role ~= "add" and access.scale and access.scale .. "*i" or "")
end

--- An operand's number, and its words if it is no register.
---@return integer, string?
function Writer:operand(kind, instruction, operand)
  if kind == "v" or kind == "m" or kind == "V" then return (operand.shares or operand).register end
  if kind == "h" then return instruction.home.register end
  if kind == "n" then return operand end
  if kind == "g" then return operand.number, operand.name end
  -- A walk has the number of its loop's depth.
  if kind == "u" then return instruction.scope.depth - (instruction.op == "SEEK" and 1 or 2) end
  if kind == "j" then return operand - 1 end
  if kind == "c" then
    return instruction.node.cell or self:cell(instruction.node), describeCell(instruction.node)
  end
  if kind == "t" or kind == "k" then
    return self:table(operand),
      ("table(%d..%d)"):format(operand.first, operand.first + operand.count - 1)
  end
  return operand.port.number, describeAccess(operand)
end

---@param instruction table
---@return string, kessrel.Line
function Writer:instruction(instruction)
  local definition, result = vm.ops[instruction.op], registers.resultOf(instruction)
  local kinds, numbers, words = definition.operands, {}, {}
  local line = {
    op = instruction.op, operands = words, site = instruction.site,
    message = instruction.node and instruction.node.message,
    saying = instruction.node and instruction.node.saying,
  }
  if result then numbers[1], words[1] = result.register, result.register end
  for k = result and 2 or 1, #kinds do
    local operand = instruction[result and k - 1 or k]
    local number, described = self:operand(kinds:sub(k, k), instruction, operand)
    numbers[k], words[k] = number, described or number
    if described and operand and operand.memory then
      line.memory, line.isBuffer = operand.memory.name, operand.memory.isBuffer
    end
  end
  return layout.pack("instruction", { op = definition.code, operand = numbers }), line
end

---@param plan kessrel.Plan
---@param code kessrel.Instruction[]
---@param body integer
---@param fallback integer
---@return kessrel.Code
function emit.run(plan, code, body, fallback)
  local ports, of, claims = plan.ir.ports, plan.of, {}
  for _, port in ipairs(ports) do
    table.move({ of[port.low], of[port.high], of[port.residue], of[port.enabled] }, 1, 4,
      #claims + 1, claims)
  end
  local function check(count, limit, what)
    if count > limit then site.tooMany(plan.ir.site, limit, what) end
  end
  check(#code, LIMITS.INSTRUCTIONS, "instructions")
  check(#ports, LIMITS.ACCESSES, "different accesses to memory")
  local lanes, masks = registers.assign(code, body, claims)
  check(math.max(lanes, masks), LIMITS.REGISTERS, "values in use at once")

  local writer = setmetatable({ cells = {}, inputs = {}, tables = {}, numbers = {} }, Writer)
  for _ = 0, SPARE_CELL do writer:cell() end
  local notes = { code = {}, body = body, fallback = fallback, registers = lanes, ports = {} }
  local instructions, accesses = {}, {}
  for place, instruction in ipairs(code) do
    instructions[place], notes.code[place] = writer:instruction(instruction)
  end
  for place, port in ipairs(ports) do
    local access = port.access
    accesses[place] = layout.pack("access", {
      scale = port.scale, modulus = port.modulus, memory = access.memory.number,
      type = vm.types[access.type], role = vm.roles[access.role], low = of[port.low].register,
      high = of[port.high].register, residue = of[port.residue].register,
      enabled = of[port.enabled].register,
    })
    notes.ports[place] = {
      name = access.memory.name, role = access.role, site = access.site,
      isStray = port.scale == 0 or port.low.value == math.mininteger
        or port.high.value == math.maxinteger,
    }
  end
  check(#writer.cells, LIMITS.CELLS, "constants and table entries")
  check(#writer.tables, LIMITS.TABLES, "look-ups")
  check(#writer.inputs, LIMITS.STEPS // 2, "numbers from upvalues and tables")

  local text = layout.join({
    body = body - 1, fallback = fallback - 1, registers = lanes, masks = masks,
    memories = plan.ir.memories, trips = LIMITS.TRIPS,
  }, {
    cells = writer.cells, tables = writer.tables, accesses = accesses, instructions = instructions,
  })
  return { text = text, notes = notes, inputs = writer.inputs, spare = SPARE_CELL }
end

return emit
