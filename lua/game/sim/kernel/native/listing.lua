-- A verified program, read back from its text: the instructions with the registers that each reads
-- and writes, and which values are known before any run.

local layout = require("game.sim.kernel.layout")
local vm = require("game.sim.core").kernel

local listing = {}

local function inverse(numbers)
  local names = {}
  for name, number in pairs(numbers) do
    names[type(number) == "table" and number.code or number] = name
  end
  return names
end

local OPS, TYPES = inverse(vm.ops), inverse(vm.types)

--- A register is named as `explain` names it: "v3" for lanes, and "m2" for a mask.
---@class kessrel.native.Instruction
---@field pc integer
---@field op string
---@field kinds string its operands' letters, from csrc/vm/ops.h
---@field operand integer[]
---@field names table<integer, string> the operands that are registers
---@field reads string[]
---@field writes string[]
---@field target? integer where it may jump to
---@field finish? integer for a LOOP, the instruction that closes it

---@class kessrel.native.Access
---@field number integer
---@field type kessrel.Type
---@field scale integer
---@field modulus integer
---@field memory integer
---@field role integer
---@field low integer
---@field enabled integer

--- Its lists count from 0, as the program does.
---@class kessrel.native.Listing
---@field header table<string, integer>
---@field code table<integer, kessrel.native.Instruction>
---@field accesses table<integer, kessrel.native.Access>
---@field tables table<integer, {first: integer, cell: integer, count: integer}>
---@field cells table<integer, integer> the bits of the cells that are no inputs
---@field constants table<string, integer|boolean> the registers that hold one all through the body
---@field varies table<string, true> the registers that the body writes

---@param pc integer
---@param record {op: integer, operand: integer[]}
---@return kessrel.native.Instruction
local function instructionOf(pc, record)
  local op = OPS[record.op]
  local at = {
    pc = pc, op = op, kinds = vm.ops[op].operands, operand = record.operand, names = {}, reads = {},
    writes = {},
  }
  for place, kind in at.kinds:gmatch("()(.)") do
    local number = record.operand[place]
    if kind:find("[VvMmh]") then
      at.names[place] = (kind:find("[Vv]") and "v" or "m") .. number
      table.insert(kind:find("[VM]") and at.writes or at.reads, at.names[place])
    elseif kind == "j" then
      at.target = number
    end
  end
  return at
end

---@param program kessrel.native.Listing
local function findConstants(program)
  local constants = program.constants
  for pc = 0, program.header.fallback - 1 do
    local at = program.code[pc]
    for _, name in ipairs(at.writes) do
      constants[name] = nil
      if pc >= program.header.body then
        program.varies[name] = true
      elseif at.op == "CELL" then
        constants[name] = program.cells[at.operand[2]]
      elseif at.op == "ALL" or at.op == "NONE" then
        constants[name] = at.op == "ALL"
      end
    end
  end
end

---@param text string as `ks_baked_program` has it
---@return kessrel.native.Listing
function listing.read(text)
  local header, sections = layout.split(text)
  local program = {
    header = header, code = {}, accesses = {}, cells = {}, constants = {}, varies = {},
    tables = table.move(sections.tables, 1, header.tables, 0, {}),
  }
  for place, bits in ipairs(sections.cells) do
    if text:byte(#text - header.cells + place) == 0 then program.cells[place - 1] = bits end
  end
  for place, access in ipairs(sections.accesses) do
    access.number, access.type = place - 1, TYPES[access.type]
    program.accesses[place - 1] = access
  end
  for place, record in ipairs(sections.instructions) do
    local at = instructionOf(place - 1, record)
    program.code[at.pc] = at
    if at.target and at.target <= at.pc then program.code[at.target - 1].finish = at.pc end
  end
  findConstants(program)
  return program
end

--- The registers that instructions `from` to `to` write, and those that they read before that.
---@param program kessrel.native.Listing
---@param from integer
---@param to integer
---@return string[] written in the order of their first writes
---@return table<string, true> needed
function listing.usage(program, from, to)
  local written, seen, needed = {}, {}, {}
  for pc = from, to do
    local at = program.code[pc]
    for _, name in ipairs(at.reads) do needed[name] = needed[name] or not seen[name] or nil end
    for _, name in ipairs(at.writes) do
      if not seen[name] then seen[name], written[#written + 1] = true, name end
    end
  end
  return written, needed
end

return listing
