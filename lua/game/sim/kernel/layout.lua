-- Writes and reads the bytes of a program and of its binding steps. The layout itself is C's, in
-- csrc/vm/layout.h and csrc/api/kernel.h: the formats here are worked out from what it reports.

local vm = require("game.sim.core").kernel

local layout = {}

---@alias kessrel.RecordName "header"|"table"|"access"|"instruction"|"step"

--- For string.pack, by record. An instruction's takes its opcode, then every operand.
---@type table<string, string>
layout.formats = { cell = "j" }

for name, record in pairs(vm.records) do
  local format, at = "", 0
  for _, field in ipairs(record) do
    local element = (field.signed and "i" or "I") .. field.size
    format = format .. ("x"):rep(field.offset - at) .. element:rep(field.count)
    at = field.offset + field.size * field.count
  end
  layout.formats[name] = format .. ("x"):rep(record.size - at)
end

--- A record's bytes, from its fields by name. An array is a list, and what is missing is 0.
---@param name kessrel.RecordName
---@param fields table<string, integer|integer[]>
---@return string
function layout.pack(name, fields)
  local values, count = {}, 0
  for _, field in ipairs(vm.records[name]) do
    local given = fields[field.name]
    for k = 1, field.count do
      values[count + k] = given and (field.count == 1 and given or given[k]) or 0
    end
    count = count + field.count
  end
  return string.pack(layout.formats[name], table.unpack(values))
end

--- The fields of the record at `position`, and the position after it.
---@param name kessrel.RecordName
---@param bytes string
---@param position? integer
---@return table<string, any>, integer
function layout.unpack(name, bytes, position)
  local values, fields, count = { string.unpack(layout.formats[name], bytes, position) }, {}, 0
  for _, field in ipairs(vm.records[name]) do
    fields[field.name] = field.count == 1 and values[count + 1]
      or table.move(values, count + 1, count + field.count, 1, {})
    count = count + field.count
  end
  return fields, values[count + 1]
end

---@param number number
---@return string
function layout.cell(number)
  return string.pack(math.type(number) == "integer" and "j" or "n", number)
end

--- The text of a program. It fills in the header's count of each section.
---@param header table<string, integer>
---@param sections table<string, string[]> the packed cells, tables, accesses and instructions
---@return string
function layout.join(header, sections)
  local parts = {}
  for place, section in ipairs(vm.sections) do
    local records = sections[section.name]
    header[section.name], parts[place] = #records, table.concat(records)
  end
  return layout.pack("header", header) .. table.concat(parts)
end

--- The header of a program's text, and each section as a list of records. A cell is its bits.
---@param text string
---@return table<string, integer>, table<string, any[]>
function layout.split(text)
  local header, position = layout.unpack("header", text)
  local sections = {}
  for _, section in ipairs(vm.sections) do
    local records = {}
    for k = 1, header[section.name] do
      if section.record == "cell" then
        records[k], position = string.unpack(layout.formats.cell, text, position)
      else
        records[k], position = layout.unpack(section.record, text, position)
      end
    end
    sections[section.name] = records
  end
  return header, sections
end

return layout
