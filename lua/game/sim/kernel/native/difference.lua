-- Says how a program that is not baked differs from the most alike that is, for "require".

local listing = require("game.sim.kernel.native.listing")
local site = require("game.sim.kernel.ir.site")

local core = require("game.sim.core")

--- How many of two programs' opcodes are the same from the start of the body, and from its end.
---@param ours kessrel.native.Listing
---@param theirs kessrel.native.Listing
---@return integer, integer
local function common(ours, theirs)
  local a, b = ours.header, theirs.header
  local most, head, tail = math.min(a.fallback - a.body, b.fallback - b.body) - 1, 0, 0
  while head < most and ours.code[a.body + head].op == theirs.code[b.body + head].op do
    head = head + 1
  end
  while head + tail < most
    and ours.code[a.fallback - 2 - tail].op == theirs.code[b.fallback - 2 - tail].op do
    tail = tail + 1
  end
  return head, tail
end

--- A cell's bits do not say whether it is a float, but no useful float is so small.
---@param bits integer?
---@return string
local function spell(bits)
  if not bits then return "an input" end
  local isFloat = bits >> 52 ~= 0 and bits >> 52 ~= 0xfff
  return tostring(isFloat and string.unpack("n", string.pack("j", bits)) or bits)
end

--- How the views differ, of two programs that have as many accesses.
---@param ours kessrel.native.Listing
---@param theirs kessrel.native.Listing
---@param notes kessrel.Notes
---@return string?
local function views(ours, theirs, notes)
  if ours.header.accesses ~= theirs.header.accesses then return nil end
  for number = 0, ours.header.accesses - 1 do
    local a, b, name = ours.accesses[number], theirs.accesses[number], notes.ports[number + 1].name
    if a.type ~= b.type then return ("%s holds %s, and there %s"):format(name, a.type, b.type) end
    if a.scale ~= b.scale then
      return ("%s is indexed by %d * i, and there by %d * i"):format(name, a.scale, b.scale)
    end
  end
  return nil
end

--- For two programs with the same opcodes.
---@param ours kessrel.native.Listing
---@param theirs kessrel.native.Listing
---@return string
local function constants(ours, theirs)
  for cell = 0, math.min(ours.header.cells, theirs.header.cells) - 1 do
    if ours.cells[cell] ~= theirs.cells[cell] then
      return ("it has %s where that has %s"):format(spell(ours.cells[cell]),
        spell(theirs.cells[cell]))
    end
  end
  return "it has the same instructions on other operands"
end

---@param program userdata
---@return string
return function(program)
  local text, notes = core.native.text(program), core.kernel.notes(program)
  local texts, foreign = core.native.texts()
  local others = foreign > 0 and "; a file that another release of Kessrel baked is ignored" or ""
  if #texts == 0 then return "no baked file has been required" .. others end

  local ours, nearest, best, same = listing.read(text), nil, -math.huge, 0
  local length = ours.header.fallback - ours.header.body
  for _, other in ipairs(texts) do
    if other == text then return "it was baked for views that lie otherwise in memory" end
    local theirs = listing.read(other)
    local head, tail = common(ours, theirs)
    local score = (head + tail + 1) / math.max(length, theirs.header.fallback - theirs.header.body)
    if score > best then nearest, best, same = theirs, score, head end
  end
  assert(nearest)
  local detail = best > 0.5 and views(ours, nearest, notes)
    or best == 1 and constants(ours, nearest)
  if detail then return "it differs from the nearest baked program: " .. detail .. others end
  local pc = ours.header.body + same
  local line = notes.code[pc + 1].site or notes.code[pc].site
  return ("it differs from the nearest baked program%s: it has %s where that has %s%s"):format(
    line and " from " .. site.name(line) or "", ours.code[pc].op,
    nearest.code[nearest.header.body + same].op, others)
end
