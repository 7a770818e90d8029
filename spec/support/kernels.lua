-- What the kernel specs share.
local assert = require("luassert")
local kernel = require("game.sim.kernel")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local kernels = {}

-- A view of the values of a list, or of make(k) for k below a count.
function kernels.viewOf(type, values, make)
  local v = view.new(type, make and values or #values)
  for k = 0, #v - 1 do v[k] = make and make(k) or values[k + 1] end
  return v
end

function kernels.elements(v)
  local list = {}
  for index, value in pairs(v) do list[index + 1] = value end
  return list
end

function kernels.bytes(v)
  local packed = {}
  for index, value in pairs(v) do
    packed[index + 1] = string.pack(math.type(value) == "float" and "d" or "j", value)
  end
  return table.concat(packed)
end

function kernels.inEveryMode(body)
  for _, mode in ipairs({ "plain", "portable", "best" }) do
    kernel.setMode(mode)
    local ok, problem = pcall(body, mode)
    kernel.setMode("best")
    if not ok then error(problem, 0) end
  end
end

-- Asserts that fn(i, ...) gives the plain loop's results, type and sign too, for i below `count`.
function kernels.agrees(count, fn, ...)
  local floats, ints, kinds = view.new("f64", count), view.new("i64", count), view.new("u8", count)
  local function observe(i, a, b)
    local result = fn(i, a, b)
    if math.type(result) then floats[i], ints[i] = result, result end
    kinds[i] = math.type(result) == "float" and 1 or math.type(result) and 2 or result and 3
      or result == false and 4 or 5
  end
  local function result(run, ...)
    for _, v in ipairs({ floats, ints, kinds }) do view.fill(v, 0) end
    run(...)
    return kernels.bytes(floats) .. kernels.bytes(ints) .. kernels.bytes(kinds)
  end
  local expected = result(function(...)
    for i = 0, count - 1 do observe(i, ...) end
  end, ...)
  local k, a, b = kernel.new(observe), ...
  kernels.inEveryMode(function(mode)
    assert.is_true(expected == result(k.run, k, 0, count, a, b), "other bytes in mode " .. mode)
  end)
end

-- Asserts that in every mode a run raises `text` with a file and a line, and leaves `v` as it was.
function kernels.refuses(text, v, fn, ...)
  local k, before, arguments = kernel.new(fn), kernels.bytes(v), table.pack(...)
  local message
  kernels.inEveryMode(function()
    message = raises(text, k.run, k, 0, 70, table.unpack(arguments, 1, arguments.n))
    assert.matches("^[^:]+:%d+: ", message)
    assert.is_true(before == kernels.bytes(v), "the refused run wrote")
  end)
  return message
end

return kernels
