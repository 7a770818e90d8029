local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local view = require("game.sim.view")

local v = view.new("f64", 70)

-- A kernel whose third line is `statement`, after a write that must not happen.
local function with(statement)
  local source = "local v, T, total, recur = ... function recur(n) return recur(n) end\n"
    .. "return function(i, ...) v[i] = 1\n" .. statement .. "\nend"
  return assert(load(source, "=rules.lua"))(v, { 1, U = require("game.sim.units") }, 0)
end

describe("a kernel refuses, by line and with advice,", function()
  for statement, text in pairs({
    ["T.kept = { i }"] = "let a table outlive its iteration, and here it escapes into T; store its",
    ["total = { i }"] = "and here it escapes into the upvalue total",
    ["hook = function() end"] = "let a function outlive its iteration",
    ["table.insert(T, { i })"] = "let a table outlive its iteration, and here it escapes into T",
    ["v[i] = { i }"] = "let a table outlive its iteration, and here it escapes into v",
    ["local l for _ = 1, i do l = { l } end v[i] = #l"] = "a chain of tables or strings that grows",
    ["local l = {} for k = 1, i do l[#l + 1] = k end"] = "make a table longer in a loop",
    ["local t = {} t[i] = 1"] = "add a key that could be any number to a table of its own",
    ["local t = { [{}] = 1 }"] = "use as a key a table that it makes",
    ["v[i] = #{ 1, nil, 3 }"] = "take the length of a table that has holes",
    ["setmetatable({}, { __gc = print })"] = "make a table with a __gc",
    ["setmetatable(T, {})"] = "set the metatable of a table from outside it",
    ["print(T)"] = "show a table; show the numbers that are in it",
    ["v[i] = 'a' .. i == 'a1' and 1 or 0"] = "compare a string that it builds",
    ["v[i] = #('%d %d'):format(i)"] = "bad argument #3 to 'format' (no value)",
    ["local x <close> = T"] = "have a <close> variable",
    ["v[i] = math.random()"] = "math.random; use random(seed, a, b) from game.sim.math",
    ["table.insert(T, i)"] = "use kernel.append",
    ["v[i] = os.time()"] = "os.time; call it before the run",
    ["T.U.write(i)"] = "write the fields through U.fields",
    ["for _ in pairs(T) do v[i] = 2 end"] = "differs between processes; keep the keys in an",
    ["for _ in next, T do v[i] = 2 end"] = "use ipairs or a numeric for",
    ["for _ in ipairs(v) do v[i] = 2 end"] = "views count from 0",
    ["v[i] = #('a' .. i)"] = "take the length of a string that it builds",
    ["v[i] = '1' + i"] = "perform arithmetic on a string; use numbers",
    ["total = total + i"] = "assign to the upvalue total; use kernel.add",
    ["counter = i"] = "assign to a global",
    ["T[i] = 1"] = "write to T, a table; keep per-unit data in views",
    ["T.U.formation().x[i] = 1"] = "read-only view",
    ["v[i] = math.sin(T.angel)"] = "give argument #1 of math.sin a nil value (T.angel)",
    ["v[i] = io.stdout:seek()"] = "the C function io.stdout.seek; call it before the run",
    ["error(i)"] = "raise an error that is no string",
    ["v[i] = i * T.sped"] = "attempt to perform arithmetic on a nil value (T.sped)",
    ["if i > 3 then goto b end ::a:: v[i] = 2 ::b:: if v[i] > 5 then goto a end"] =
      "goto the middle",
  }) do
    it(statement, function()
      assert.matches("^rules.lua:3: ", kernels.refuses(text, v, with(statement)))
    end)
  end

  it("recursion, and says where the helper was called", function()
    local message = kernels.refuses("recursive and which no constant ends within 64 levels; write "
      .. "it as a loop", v, with("recur(i)"))
    assert.matches("^rules.lua:1: .*%(called from rules.lua:3%)$", message)
  end)

  it("but not what a false flag turns off", function()
    kernel.new(with("if T.debug then os.exit(i) end")):run(0, 1)
    assert.equal(1, v[0])
    v[0] = 0
  end)
end)

describe("a kernel's limits", function()
  local function long(lines)
    return load("local v = ... return function(i) local x = v[i]\n"
      .. ("if x > i then x = math.abs(x - 3) end\n"):rep(lines) .. "v[i] = x end", "=long.lua")
  end

  local function nested(levels)
    local fn = function(x) return x end
    for _ = 1, levels - 1 do
      local inner = fn
      fn = function(x) return inner(x) + 1 end
    end
    return function(i) v[i] = fn(i) end
  end

  it("allow thousands of instructions, and refuse more than 32,768", function()
    local x = kernels.viewOf("f64", { 1e4 })
    local k = kernel.new(long(1500)(x))
    k:run(0, 1)
    assert.equal(1e4 - 4500, x[0])
    assert.is_true(tonumber(k:explain():match("(%d+) instructions")) > 4096)
    k = kernel.new(long(9000)(x))
    helpers.raises("more than 32768 instructions", k.run, k, 0, 1)
  end)

  it("allow 64 levels of calls", function()
    kernel.new(nested(64)):run(0, 1)
    assert.equal(63, v[0])
    kernels.refuses("more than 64 levels of calls", v, nested(65))
  end)

  it("allow 32 nested loops", function()
    local function loops(depth)
      return with(("for _ = 0, i // 99 do "):rep(depth) .. "v[i] = 7" .. (" end"):rep(depth))
    end
    kernel.new(loops(32)):run(0, 1)
    assert.equal(7, v[0])
    kernels.refuses("more than 32 nested loops", v, loops(33))
  end)

  it("allow 4,096 entries in a look-up, and any number if the key is the run's", function()
    local T = {}
    for k = 1, 4096 do T[k] = k % 2 == 0 and k or k + 0.5 end
    kernels.agrees(4100, function(i) return T[i] end)
    T[4097] = 1
    kernels.refuses("more than 4096 entries; keep them in a view", v, function(i) v[i] = T[i] end)
    kernels.agrees(1, function(_, key) return T[key] end, 4095)
  end)

  it("allow a `while` or a `repeat` 1,048,576 trips", function()
    local k = kernel.new(function(i, trips)
      local n = 0
      repeat n = n + 1 until n >= trips + i
      v[i] = n
    end)
    k:run(0, 1, 1 << 20)
    assert.equal(1 << 20, v[0])
    helpers.raises("limit of 1048576 trips (at index 3)", k.run, k, 0, 9, (1 << 20) - 2)
  end)

  it("allow a numeric for any number of trips", function()
    kernel.new(function(i, trips)
      local n = 0
      for _ = 1, trips + i do n = n + 1 end
      for _ = 1.0, trips do n = n + 1 end
      v[i] = n
    end):run(0, 2, 1100000)
    assert.equal(2200001, v[1])
  end)

  it("refuse helpers that multiply without end", function()
    local fn = function(x) return x * 1.5 end
    for _ = 1, 40 do
      local inner = fn
      fn = function(x) return inner(inner(x)) end
    end
    local k = kernel.new(function(i) v[i] = fn(i) end)
    helpers.raises("split it into several", k.run, k, 0, 1)
  end)
end)
