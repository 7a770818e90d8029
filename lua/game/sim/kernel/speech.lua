-- Puts together what the lanes said in a run: the lines of `print`, and the message of a fault.

local speech = {}

--- What one SAY does to a stack of values. With none of these, it pushes nil.
---@class kessrel.Saying
---@field constant? any it pushes this
---@field number? "j"|"n" or its lane's bits, as an integer or a float
---@field count? integer or it takes so many off, and pushes them joined
---@field format? string or formatted by this
---@field call? function or only passes them to this

--- Gives what was said last and not printed, which is the message if the run faulted.
---@param notes kessrel.Notes
---@param instructions integer[] from 0
---@param bits integer[]
---@return string?
function speech.deliver(notes, instructions, bits)
  local stack, top = {}, 0
  for place, instruction in ipairs(instructions) do
    local saying = notes.code[instruction + 1].saying --[[@as kessrel.Saying]]
    local first, said = top + 1 - (saying.count or 0), saying.constant
    if saying.call then
      saying.call(table.unpack(stack, first, top))
    elseif saying.format then
      said = saying.format:format(table.unpack(stack, first, top))
    elseif saying.count then
      said = table.concat(stack, "", first, top)
    elseif saying.number then
      said = string.unpack(saying.number, string.pack("j", bits[place]))
    end
    stack[first], top = said, saying.call and first - 1 or first
  end
  return stack[top]
end

return speech
