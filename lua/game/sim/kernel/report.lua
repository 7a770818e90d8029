-- Puts a program, and what went wrong in a run of it, into words.

local site = require("game.sim.kernel.ir.site")
local vm = require("game.sim.core").kernel

local report = {}

local DOING = { read = "reads", write = "writes", add = "has an effect on", append = "appends to" }

---@param notes kessrel.Notes
---@param first integer
---@param second integer
---@return string
local function dependence(notes, first, second)
  local ours, theirs = notes.ports[first + 1], notes.ports[second + 1]
  for _, port in ipairs({ ours, theirs }) do
    if port.role == "write" and port.isStray then
      return site.message(port.site, ("a kernel cannot write to an element of %s that is not its "
        .. "own; index it by i * S + c with 0 <= c < S, or use kernel.set or kernel.add to reach "
        .. "another unit"):format(port.name))
    end
  end
  local isEffect = ours.role ~= "write" or theirs.role == "add" or theirs.role == "append"
  local advice = isEffect and "add, set or append in one kernel, and use the result in the next"
    or theirs.role == "read" and "read one view and write another, or split the pass in two"
    or "write only elements i * S + c with 0 <= c < S"
  return site.message(theirs.site, ("the iterations of a kernel must be independent, but this line "
    .. "%s %s where another iteration %s %s (%s); %s"):format(
    DOING[theirs.role], theirs.name, DOING[ours.role], ours.name, site.name(ours.site), advice))
end

--- By status, the cause of a fault at one instruction.
---@type table<string, fun(line: kessrel.Line, detail: integer, said: any): string>
local CAUSES = {
  FAULT = function(line, _, said) return line.message or said end,
  OUT_OF_BOUNDS = function(line, index)
    local unusable = index == math.mininteger
    if line.isBuffer then
      return ("buffer access out of bounds: offset %s of %s"):format(
        unusable and "NaN or a huge one" or index, line.memory)
    end
    return unusable and ("view index of %s is out of bounds or no integer"):format(line.memory)
      or ("view index %d of %s is out of bounds"):format(index, line.memory)
  end,
  STRAYED = function(line, index)
    return ("index %d of %s is not of the form that keeps the iterations independent, as it comes "
      .. "from an integer that wraps or from a fraction; keep the one small with %%, and round the "
      .. "other with math.floor"):format(index, line.memory)
  end,
  TOO_MANY_TRIPS = function()
    return ("a loop went past the limit of %d trips"):format(vm.limits.TRIPS)
  end,
  TOO_MANY_SAYINGS = function()
    return ("a run went past the limit of %d printed values"):format(vm.limits.SAYINGS)
  end,
  LIST_FULL = function(line, capacity)
    return ("the list %s is full: its capacity is %d"):format(line.memory, capacity)
  end,
}

---@param text string
---@param index integer
---@return string
function report.atIndex(text, index) return text .. (" (at index %d)"):format(index) end

--- The message for an outcome of csrc/vm/run.h.
---@param notes kessrel.Notes
---@param status string
---@param first integer
---@param second integer
---@param index integer
---@param said? string the last thing that the run said
---@return string
function report.outcome(notes, status, first, second, index, said)
  if status == "DEPENDENT" then return dependence(notes, first, second) end
  if not CAUSES[status] then
    return status == "NO_MEMORY" and "not enough memory" or "a kernel's program is not its memory's"
  end
  local line = notes.code[first + 1]
  return report.atIndex(site.message(line.site, CAUSES[status](line, second, said)), index)
end

--- The lines of a chunk, if its text can still be had.
---@param source string
---@return string[]
local function linesOf(source)
  local text = source:find("^[@=]") and "" or source
  if source:find("^@") then
    local file <close> = io.open(source:sub(2), "rb")
    text = file and file:read("a") or ""
  end
  local lines = {}
  for line in (text:gsub("^\xef\xbb\xbf", "") .. "\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line:match("^%s*(.*%S)") or ""
  end
  return lines
end

local PREFIXES = { V = "v", v = "v", M = "m", m = "m", h = "m" }

---@param line kessrel.Line
---@return string
local function spell(line)
  local definition = vm.ops[line.op]
  local text = definition.meaning:gsub("%$(%d)", function(digit)
    local k = tonumber(digit) --[[@as integer]]
    return (PREFIXES[definition.operands:sub(k, k)] or "") .. line.operands[k]
  end)
  return line.message and text .. ": " .. line.message or text
end

--- The program beside its source lines.
---@param notes kessrel.Notes
---@return string
function report.explain(notes)
  local out, sources, previous = { "once a run:" }, {}, nil
  for place, line in ipairs(notes.code) do
    if place == notes.body then
      out[#out + 1] = ("each block of 64 indices (%d instructions, %d registers):"):format(
        notes.fallback - 1 - notes.body, notes.registers)
    elseif place == notes.fallback then
      out[#out + 1], previous = "again from the start, for lanes that were deferred:", nil
    end
    local at = place >= notes.body and line.op ~= "INDEX" and line.site
    if at and site.name(at) ~= previous then
      local source = at.proto.source or "="
      previous, sources[source] = site.name(at), sources[source] or linesOf(source)
      out[#out + 1] = ("  %s: %s"):format(previous, sources[source][at.proto.lines[at.pc]] or "")
    end
    if line.op ~= "END" then
      out[#out + 1] = ("  %6d  %-8s %s"):format(place - 1, line.op, spell(line))
    end
  end
  return table.concat(out, "\n") .. "\n"
end

return report
