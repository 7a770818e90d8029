-- Records whose fields stay in variables: four neighbouring words are transposed in together, and
-- what has been stored to them is transposed out at the end. A field counts as a register, "w3".

local records = {}

--- Words of a record that are read and written together: 1, 2 or 4.
---@class kessrel.native.Window
---@field record integer its first access
---@field offset integer from that access, in bytes
---@field words integer
---@field step integer
---@field names table<integer, string> the fields that the program uses, by word from 0

---@class kessrel.native.Field
---@field name string
---@field window kessrel.native.Window
---@field word integer

--- Whether an instruction's access is direct, at the offset that the access claims.
---@param program kessrel.native.Listing
---@param at kessrel.native.Instruction
---@return boolean
function records.isFixed(program, at)
  local place = assert(at.kinds:find("[rw]"))
  local access, offset = program.accesses[at.operand[place]], at.names[place + 1]
  return at.op ~= "GATHER" and at.op ~= "SCATTER" and access.modulus == 0
    and offset == "v" .. access.low and not program.varies[offset]
end

---@param record integer
---@param offset integer
---@return string
local function nameOf(record, offset) return ("w%d:%d"):format(record, offset) end

--- By record, the offsets of its fields and whether any is touched again after a store; or false,
--- if an instruction might reach it another way.
---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]
---@return table<integer, {[integer]: integer, stored: boolean, again: boolean}|false>
local function survey(program, segment, granted)
  local found, seen = {}, {}
  for pc = segment.from, segment.to - 1 do
    local at = program.code[pc]
    local place = at.kinds:find("[rw]")
    local fact = place and granted[at.operand[place] + 1]
    if fact and fact.record > 0 and found[fact.record] ~= false then
      local enabled = program.constants["m" .. program.accesses[at.operand[place]].enabled]
      local offsets, name = found[fact.record] or {}, nameOf(fact.record, fact.offset)
      if not seen[name] then seen[name], offsets[#offsets + 1] = true, fact.offset end
      offsets.again, offsets.stored = offsets.stored, offsets.stored or at.kinds:find("w") ~= nil
      found[fact.record] = enabled == true and records.isFixed(program, at) and offsets
    end
  end
  return found
end

--- The field of each access that has one, by the access's number.
---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]?
---@return table<integer, kessrel.native.Field>
function records.fields(program, segment, granted)
  local fields, places = {}, {}
  if not granted then return fields end
  for record, offsets in pairs(survey(program, segment, granted)) do
    local step, window = program.accesses[record - 1].scale * granted[record].stride, nil
    -- A packed column is as quick in memory, unless the program goes back to it.
    offsets = offsets and (step > 4 or offsets.again) and offsets or {}
    table.sort(offsets)
    for k, offset in ipairs(offsets) do
      if not window or offset >= window.offset + 4 * window.words then
        -- A window ends at a field, so all of it is known to exist.
        local isFull = offsets[k + 3] == offset + 12 or offsets[k + 2] == offset + 12
        local words = isFull and 4 or step == 8 and offsets[k + 1] and 2 or 1
        window = { record = record - 1, offset = offset, words = words, step = step, names = {} }
      end
      local word, name = (offset - window.offset) // 4, nameOf(record, offset)
      window.names[word], places[name] = name, { name = name, window = window, word = word }
    end
  end
  for number, fact in ipairs(granted) do
    fields[number - 1] = places[nameOf(fact.record, fact.offset)]
  end
  return fields
end

---@param body kessrel.native.Body
---@param window kessrel.native.Window
---@param word integer
---@return string
local function addressOf(body, window, word)
  return ("PLACE(%s, i, %d) + %d"):format(body:once("uintptr_t", "wide_origin(&frame->ports[%d])",
    window.record), window.step, window.offset + 4 * word)
end

--- The name of a window's words as the segment finds them.
---@param body kessrel.native.Body
---@param window kessrel.native.Window
---@return string
local function loaded(body, window)
  body.shared[window] = body.shared[window] or body:declare("wide_window",
    ("wide_load_window(%s, %d, %d)"):format(addressOf(body, window, 0), window.step, window.words),
    false, body.entry)
  return body.shared[window]
end

--- Makes a field readable as a register, and gives that register.
---@param body kessrel.native.Body
---@param field kessrel.native.Field
---@return string
function records.register(body, field)
  body.shared[field.name] = body.shared[field.name] or { c = body:declare("half_f",
    ("%s.word[%d]"):format(loaded(body, field.window), field.word), false, body.entry) }
  return field.name
end

---@param body kessrel.native.Body
---@param field kessrel.native.Field
---@param words string
---@param live kessrel.native.Value
function records.store(body, field, words, live)
  local old, window = body:read(records.register(body, field)), field.window
  local new = live.constant and body:value("half_f", words)
    or body:value("half_f", ("wide_pick_words(%s, %s, %s)"):format(live.c, words, old.c))
  body:write(field.name, new)
  if not body.stored[window] then
    body.stored[window] = body:declare("bool", "false", true, body.entry)
    table.insert(body.stored, window)
  end
  body:assign(body.stored[window], "true", true)
end

--- Writes back the windows that have been stored to.
---@param body kessrel.native.Body
function records.flush(body)
  for _, window in ipairs(body.stored) do
    local words, changed = {}, {}
    for word = 0, window.words - 1 do
      local name = window.names[word]
      local value = name and body.scope.values[name]
      words[word + 1] = value and value.c or ("%s.word[%d]"):format(loaded(body, window), word)
      changed[#changed + 1] = value and word
    end
    body:open()
    if #changed == 1 then
      body:say("wide_store_words(%s, %d, %s);", addressOf(body, window, changed[1]), window.step,
        words[changed[1] + 1])
    else
      body:say("wide_store_window(%s, %d, %d, (wide_window){{%s}});", addressOf(body, window, 0),
        window.step, window.words, table.concat(words, ", "))
    end
    body:place(("if (%s) {"):format(body.stored[window]), body:close(), "}", true)
  end
end

return records
