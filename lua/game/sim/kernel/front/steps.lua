-- Writes bindings as the steps that C follows at every run. csrc/api/kernel.h says what each does.

local layout = require("game.sim.kernel.layout")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

local KEYED_BY_CONSTANT = {
  CONSTANT = true, FIELD = true, GLOBAL = true, RAW = true, EQUALS = true,
}
local MEMORY_DEMANDS = { view = "VIEW", buffer = "BUFFER", grid = "GRID" }
local OWN_CELL = { INTEGER = "WHOLE", FLOAT = "NUMBER", KIND = "KIND" }
local ANY_SHAPE = 0xff | 64 << 8

---@param binding kessrel.Binding
---@return string demand
---@return integer? shape
---@return integer? target
local function demandOf(binding)
  local object, column, kinds = binding.object, binding.column, binding.kinds
  if column then return "COLUMN", column.kinds | column.width << 8, column.memory.number end
  if binding.alias then return "ALIAS", 0, binding.alias.step end
  if binding.pinned then return "SAME" end
  if kinds == 1 << value.FLOAT then return "FLOAT" end
  if kinds == 1 << value.INT then return "INTEGER", binding.width end
  if kinds and kinds & kinds - 1 ~= 0 then return "KIND", kinds | binding.width << 8 end
  if object and object.memory then
    return MEMORY_DEMANDS[object.kind], object.shape, object.memory.number
  end
  if type(binding.now) == "table" and object and object.bare then return "BARE" end
  if binding.source == "CONSTANT" then return "ANY" end
  return type(binding.now) == "table" and "TABLE" or "SAME"
end

--- The steps, and the constants that they name.
---@param bindings kessrel.Bindings
---@param code kessrel.Code
---@return string, table
return function(bindings, code)
  local constants, count, cellOf, packed = {}, 0, {}, {}
  local function keep(now)
    count = count + 1
    constants[count] = now
    return count
  end
  local function step(source, demand, shape, parent, key, target)
    return layout.pack("step", {
      source = vm.sources[source], demand = vm.demands[demand], shape = shape,
      parent = parent and parent.step, key = key, target = target,
    })
  end

  -- A binding's own step can fill one cell, and any other takes a step after all of those.
  local extra = {}
  for _, wanted in ipairs(code.inputs) do
    local input = wanted.input --[[@as kessrel.BoundInput]]
    if cellOf[input.binding] or OWN_CELL[demandOf(input.binding)] ~= input.demand then
      extra[#extra + 1] = step("PARENT", input.demand, ANY_SHAPE, input.binding, 0, wanted.cell)
    else
      cellOf[input.binding] = wanted.cell
    end
  end
  for place, binding in ipairs(bindings.steps) do
    local source, demand, shape, target = binding.source, demandOf(binding)
    local key = KEYED_BY_CONSTANT[source] and keep(binding.key) or binding.key
    target = target or demand == "SAME" and keep(binding.now) or cellOf[binding] or code.spare
    packed[place] = step(source, demand, shape, binding.parent, key, target)
    constants[~binding.step] = binding.column and binding.column.ids
  end
  return table.concat(packed) .. table.concat(extra), constants
end
