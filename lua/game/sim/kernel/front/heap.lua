-- What a kernel makes: tables, functions, the variables that those share, and strings. None of them
-- exists at run time. A field is the list of what has been written to it, each with its lanes, so a
-- read costs what a local would.
--
-- Where lanes that hold different objects join, a twin stands for both, with their fields merged.
-- An object and its twins are one family. A write to one is also made to the others, on the lanes
-- where they are the same object; and unless such a field is read again, that is dropped.

local cases = require("game.sim.kernel.front.cases")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")

local MAX_NESTING = 32

-- The keys of what is no field in Lua.
local IDENTITY = {}
local heap = { METATABLE = {} }

--- Objects that can have a twin. A value holds at most one object of a class, and takes the
--- class's id for it.
---@class kessrel.Class
---@field id integer
---@field kind string "table", "function", "string" or "box"
---@field proto? kessrel.Proto a function's
---@field binding? kessrel.Binding the function that has its outer upvalues, or a row's column
---@field saying? kessrel.Saying how a string is made of its fields
---@field isRow? boolean it stands for an element of an array from outside; see lists.lua

---@class kessrel.FieldWrite
---@field mask? kessrel.Node the oldest has none
---@field value kessrel.Value
---@field older? kessrel.FieldWrite

---@class kessrel.Made: kessrel.Object
---@field class kessrel.Class
---@field name string where it is made, the same in every walk of a loop
---@field serial integer
---@field home kessrel.Node the lanes that can hold it
---@field scope kessrel.Scope
---@field keys any[] in the order in which they came
---@field fields table<any, kessrel.FieldWrite>
---@field family kessrel.Made[] the oldest first
---@field isTwin? boolean
local Made = {}
Made.__index = Made

--- What one walk of a loop's body does to objects.
---@class kessrel.Journal
---@field before integer the serial of the last object from outside the loop
---@field top integer and of the last that its body finds
---@field [integer] {object: kessrel.Made, key: any, was: kessrel.FieldWrite?} outer fields written
---@field written table<kessrel.Made, table<any, true>> the same, as a set
---@field tangled kessrel.Made[] one of each family that two of those which its body found became

--- The class with that name, which `fields` describes if it is new.
---@param g kessrel.Context
---@param name any
---@param fields table
---@return kessrel.Class
function heap.class(g, name, fields)
  local classes = g.bindings.classes
  if not classes[name] then classes[name], fields.id = fields, g.bindings:newObject("").id end
  return classes[name]
end

---@param g kessrel.Context
---@param class kessrel.Class
---@param name string
---@return kessrel.Made
local function create(g, class, name)
  g:spend(2)
  g.serial = g.serial + 1
  local object = setmetatable({
    id = class.id, kind = class.kind, class = class, name = name, serial = g.serial, home = g.path,
    scope = g.scope, keys = {}, fields = {},
  }, Made)
  object.family, g.made[name] = { object }, g.made[name] or {}
  table.insert(g.made[name], object)
  return object
end

--- An object with no fields yet, and no identity of its own.
---@param g kessrel.Context
---@param class kessrel.Class
---@param name string
---@return kessrel.Made
function heap.twin(g, class, name)
  local twin = create(g, class, name)
  twin.isTwin = true
  return twin
end

--- Notes that two objects may be the same one.
---@param g kessrel.Context
---@param a kessrel.Made
---@param b kessrel.Made
function heap.relate(g, a, b)
  local kept, joining = a.family, b.family
  if kept == joining then return end
  if kept[1].serial > joining[1].serial then kept, joining = joining, kept end
  for _, journal in ipairs(g.journals) do
    if joining[1].serial <= journal.top then table.insert(journal.tangled, a) end
  end
  g:spend(#joining // 8)
  for _, member in ipairs(joining) do kept[#kept + 1], member.family = member, kept end
end

--- Replaces all that is known of a field.
---@param g kessrel.Context
---@param object kessrel.Made
---@param write kessrel.FieldWrite?
function heap.put(g, object, key, write)
  local journal, was = g.journals[#g.journals], object.fields[key]
  if journal and object.serial <= journal.before then
    local written = journal.written[object] or {}
    if not written[key] then journal[#journal + 1] = { object = object, key = key, was = was } end
    journal.written[object], written[key] = written, true
  end
  if not was then object.keys[#object.keys + 1] = key end
  object.fields[key] = write
end

--- Takes back what a walk of a loop's body wrote to the objects from outside it.
---@param journal kessrel.Journal
function heap.undo(journal)
  for place = #journal, 1, -1 do
    local entry = journal[place]
    entry.object.fields[entry.key] = entry.was
    if not entry.was then table.remove(entry.object.keys) end
  end
end

--- Writes a field of this object alone, on the lanes of the path.
---@param g kessrel.Context
---@param object kessrel.Made
---@param v kessrel.Value
function heap.assign(g, object, key, v)
  if g:implies(object.home, g.path) then return heap.put(g, object, key, { value = v }) end
  local older = object.fields[key] or { value = value.constant(g, nil) }
  heap.put(g, object, key, { mask = g.path, value = v, older = older })
  local unsettled = g.unsettled[object] or {}
  if not unsettled[key] then table.insert(g.unsettled, { object = object, key = key }) end
  g.unsettled[object], unsettled[key] = unsettled, true
end

--- A field, on the lanes of the path.
---@param g kessrel.Context
---@param object kessrel.Made
---@return kessrel.Value
function heap.read(g, object, key)
  local write = object.fields[key]
  if not write then return value.constant(g, nil) end
  local rest, newer = g.path, {}
  while write.older and not g:implies(rest, write.mask) do
    g:spend(1)
    if not g:excludes(rest, write.mask) then
      newer[#newer + 1], rest = write, g:except(rest, write.mask)
    end
    write = write.older --[[@as kessrel.FieldWrite]]
  end
  local v = write.value
  for place = #newer, 1, -1 do
    local mask = newer[place].mask
    v = value.merge(g, mask, value.narrow(g, newer[place].value, mask), v)
  end
  if newer[1] and g:implies(object.home, g.path) then heap.put(g, object, key, { value = v }) end
  return v
end

--- Where lanes have joined, merges what they wrote while they were apart, as is done for locals.
---@param g kessrel.Context
function heap.settle(g)
  local path, all = g.path, g.unsettled
  local function isWithin(write) return write and write.mask and g:implies(write.mask, path) end
  g:spend(#all // 4)
  for place = #all, 1, -1 do
    local object, key = all[place].object, all[place].key
    local write = g:reaches(object) and object.fields[key] or nil
    if write and isWithin(write) and (write.mask ~= path or isWithin(write.older)) then
      local v = heap.read(g, object, key)
      while write and isWithin(write) do write = write.older end
      heap.put(g, object, key, write)
      heap.assign(g, object, key, v)
    elseif not (write and write.mask) and not g.journals[1] then
      all[object][key] = nil
      table.remove(all, place)
    end
  end
end

--- The lanes on which two objects of one class are the same one.
---@param g kessrel.Context
---@param a kessrel.Made
---@param b kessrel.Made
---@return kessrel.Node
function heap.same(g, a, b)
  if a == b then return g.ALL end
  -- Only a twin can be what was there before it.
  if a.family ~= b.family or not (a.serial > b.serial and a or b).isTwin then return g.NONE end
  local x, y = heap.read(g, a, IDENTITY).int, heap.read(g, b, IDENTITY).int
  -- A loop's twin has none until some object has come round to it.
  return x and y and cases.equal(g, x, y) or g.NONE
end

--- Writes a field on the lanes of the path, wherever the object is held.
---@param g kessrel.Context
---@param object kessrel.Made
---@param v kessrel.Value
function heap.write(g, object, key, v)
  local family = object.family
  g:spend(#family - 1)
  for place = 1, #family do
    local other = family[place]
    if other ~= object and g:reaches(other) and not g:excludes(g.path, other.home) then
      local same = g:under(other.home, heap.same, object, other)
      if not g:excludes(g.path, same) then
        g:under(g:both(other.home, same), heap.assign, other, key, v)
      end
    end
  end
  heap.assign(g, object, key, v)
end

--- A new object. In a loop its identity comes from a count of those that each lane has made.
---@param g kessrel.Context
---@param class kessrel.Class
---@param which? integer tells apart those of one class that one statement makes
---@return kessrel.Made
function heap.new(g, class, which)
  local object = create(g, class, ("%s:%d:%d:%d"):format(g.frame.key, g.pc, class.id, which or 0))
  if class.kind == "string" or class.isRow then return object end
  local identity = value.constant(g, -object.serial)
  if g.journals[1] then
    identity = value.int(g, g:op("IADD", heap.read(g, g.census, 1).int, g:int(1)))
    heap.assign(g, g.census, 1, identity)
  end
  heap.put(g, object, IDENTITY, { value = identity })
  return object
end

--- Starts a body with no objects.
---@param g kessrel.Context
function heap.begin(g)
  g.serial, g.made, g.journals, g.unsettled = 0, {}, {}, {}
  g.census = create(g, heap.class(g, "box", { kind = "box" }), "census")
  heap.put(g, g.census, 1, { value = value.constant(g, 0) })
end

--- The twin that is this object on the lanes of `mask`, and `other` on the rest.
---@param g kessrel.Context
---@param mask kessrel.Node
---@param other kessrel.Made
---@return kessrel.Made
function Made:join(g, mask, other)
  local joining, name = g.joining, ("%d %d %d"):format(self.serial, other.serial, mask.id)
  if joining[name] then return joining[name] end
  if joining.depth == MAX_NESTING then
    site.tooMany(g.site, MAX_NESTING, "tables inside each other")
  end
  local twin = heap.twin(g, self.class, self.name)
  heap.relate(g, self, twin)
  heap.relate(g, self, other)
  joining[name], joining.depth = twin, joining.depth + 1
  for _, side in ipairs({ self, other }) do
    for _, key in ipairs(side.keys) do
      if not twin.fields[key] then
        local a = value.narrow(g, g:under(mask, heap.read, self, key), mask)
        local b = g:under(g:invert(mask), heap.read, other, key)
        heap.put(g, twin, key, { value = value.merge(g, mask, a, b) })
      end
    end
  end
  joining.depth = joining.depth - 1
  if joining.depth == 0 then g.joining = { depth = 0 } end
  return twin
end

return heap
