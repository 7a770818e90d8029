-- Writes a scheduled program in the layout of csrc/vm/program.h, with the notes that messages and
-- `explain` need. The notes hold no value of the user's, so a kernel keeps no argument alive.

local registers = require("game.sim.kernel.registers")
local site = require("game.sim.kernel.site")
local vm = require("game.sim.core").kernel

local emit = {}

local LIMITS = vm.limits
local ROLES = { read = 0, write = 1, add = 2, append = 3 }
local SPARE_CELL = 2 -- the first after the run's own two

---@class kessrel.Line
---@field op string
---@field operands (integer|string)[] numbers of registers, or the words for anything else
---@field site? kessrel.Site
---@field message? string
---@field memory? string the name of what it touches
---@field isBuffer? boolean

---@class kessrel.Notes
---@field code kessrel.Line[]
---@field body integer
---@field fallback integer
---@field registers integer
---@field ports {name: string, role: string, site: kessrel.Site}[]

---@class kessrel.Writer
---@field cells string[] from the cell numbered 0
---@field inputs kessrel.Input[]
---@field tables string[]
---@field numbers table<kessrel.Cells, integer>
local Writer = {}
Writer.__index = Writer

--- A new cell for a constant, a binding, or a binding's integer as a float.
---@param node kessrel.Node?
---@return integer
function Writer:cell(node)
  local cell, converts = #self.cells, node ~= nil and node.op == "TOFLOAT"
  local constant, binding = node and node.value or 0,
    node and (converts and node[1] or node).binding
  self.cells[cell + 1] = string.pack(math.type(constant) == "integer" and "j" or "n", constant)
  if binding then
    table.insert(self.inputs, { binding = binding, cell = cell, converts = converts })
  end
  return cell
end

---@param cells kessrel.Cells
---@return integer
function Writer:table(cells)
  if not self.numbers[cells] then
    self.numbers[cells] = #self.tables
    table.insert(self.tables, string.pack("jI4I4", cells.first, #self.cells, cells.count))
    for k = 1, cells.nodes and cells.count or 0 do self:cell(cells.nodes[k]) end
  end
  return self.numbers[cells]
end

local function describeCell(node)
  if node.cell then return node.cell == 0 and "first" or "last" end
  return node.binding and node.binding.name or tostring(node.value)
end

---@param access kessrel.Access
local function describeAccess(access)
  local name, object = access.object.binding.name, access.object
  if access.role == "append" then return name end
  return ("%s%s[%s"):format(name, object.kind == "buffer" and ":" .. access.type or "",
    access.scale and access.scale .. "*i" or "")
end

--- An operand's number, and its words if it is no register.
---@return integer, string?
function Writer:operand(kind, instruction, operand)
  if kind == "v" or kind == "m" then return (operand.shares or operand).register end
  if kind == "h" then return instruction.home.register end
  if kind == "n" then return operand end
  if kind == "j" then return operand - 1 end
  if kind == "c" then
    return instruction.cell or self:cell(instruction), describeCell(instruction)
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
  local kinds, numbers, words = definition.operands, { 0, 0, 0, 0, 0 }, {}
  local line = {
    op = instruction.op, operands = words, site = instruction.site, message = instruction.message,
  }
  if result then numbers[1], words[1] = result.register, result.register end
  for k = result and 2 or 1, #kinds do
    local operand = instruction[result and k - 1 or k]
    local number, described = self:operand(kinds:sub(k, k), instruction, operand)
    numbers[k], words[k] = number, described or number
    if described and operand and operand.object then
      line.memory, line.isBuffer = operand.object.binding.name, operand.object.kind == "buffer"
    end
  end
  local bytes = string.pack("I2I2I2I2I2I2xxxx", definition.code, numbers[1], numbers[2] & 0xffff,
    numbers[3], numbers[4], numbers[5])
  return bytes, line
end

---@param g kessrel.Graph
---@param ports kessrel.Port[]
---@param code table[]
---@param body integer
---@param fallback integer
---@return userdata program
function emit.run(g, ports, code, body, fallback)
  local function check(count, limit, what)
    if count > limit then site.tooMany(g.site, limit, what) end
  end
  check(#code, LIMITS.INSTRUCTIONS, "instructions")
  check(#ports, LIMITS.ACCESSES, "different accesses to memory")
  local lanes, masks = registers.assign(code, body, ports)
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
    accesses[place] = string.pack("i4i4I2BBI2I2I2I2xxxx", port.scale, port.modulus,
      access.object.memory, vm.types[access.type], ROLES[access.role], port.low.register,
      port.high.register, port.residue.register, port.enabled.register)
    notes.ports[place] = { name = access.object.binding.name, role = access.role,
      site = access.site }
  end
  check(#writer.cells, LIMITS.CELLS, "constants and table entries")
  check(#writer.tables, LIMITS.TABLES, "look-ups")
  check(#writer.inputs, LIMITS.STEPS // 2, "numbers from upvalues and tables")

  local header = string.pack("I4I4I4I4I4I4I4I4I4I4", #writer.cells, #writer.tables, #accesses,
    #code, body - 1, lanes, masks, g.bindings.memories, LIMITS.TRIPS, fallback - 1)
  local text = header .. table.concat(writer.cells) .. table.concat(writer.tables)
    .. table.concat(accesses) .. table.concat(instructions)
  local steps, constants = g.bindings:pack(writer.inputs, SPARE_CELL)
  return vm.load(text, steps, constants, notes)
end

return emit
