-- The instruction under `print`, in programs written by hand.
local kernel = require("game.sim.kernel")
local layout = require("game.sim.kernel.layout")
local vm = require("game.sim.core").kernel

local INDEX, ZERO, ONE, GIVEN, COUNTER, SPARE = 0, 1, 2, 3, 4, 5 -- lane registers
local ALL, TEST, GOING = 0, 1, 2 -- masks
local BODY = 6 -- the number of the first instruction that a spec gives

-- Runs `body`, with the integer `given` in its register. Gives what was said, and the outcome.
local function run(first, count, given, body, fallback)
  local code = {}
  local function add(list)
    for _, line in ipairs(list) do
      code[#code + 1] = layout.pack("instruction",
        { op = vm.ops[line[1]].code, operand = { table.unpack(line, 2) } })
    end
  end
  add({ { "ALL", ALL }, { "CELL", ZERO, 2 }, { "CELL", ONE, 3 }, { "CELL", GIVEN, 4 }, { "END" },
    { "INDEX", INDEX } })
  add(body)
  add({ { "END" } })
  local header = { body = 5, fallback = #code, registers = 6, masks = 3 }
  add(fallback or {})
  local cell, notes, metatable, said, outcome = layout.cell, {}, {}, nil, nil
  local text = layout.join(header, { tables = {}, accesses = {}, instructions = code,
    cells = { cell(0), cell(0), cell(0), cell(1), cell(given) } })
  local method = vm.runner(metatable, error, error, function(_, status, _, _, index, result)
    outcome = { status, index, result }
    return "failed"
  end, function(own, instructions, bits, indices)
    assert.equal(notes, own)
    said = { instructions = instructions, bits = bits, indices = indices }
    return #bits
  end, function() end)
  local k = setmetatable({ vm.load(text, "", {}, notes) }, metatable)
  local ok, problem = pcall(method, k, first, count)
  assert.is_true(ok == (outcome == nil), problem)
  return said, outcome
end

-- Says the index for `given` trips, and spends enough time to be worth threads.
local CHATTER = {
  { "MOVE", COUNTER, GIVEN }, { "LOOP", 0 }, { "SAY", INDEX, ALL },
  { "ISUB", COUNTER, COUNTER, ONE }, { "ILT", GOING, ZERO, COUNTER },
  { "ONWARD", GOING, BODY + 2, 0 },
}

for threads = 1, 2 do
  describe("SAY on " .. threads .. " threads", function()
    before_each(function() kernel.setThreads(threads) end)
    after_each(function() kernel.setThreads(1) end)

    it("calls nothing when no lane says anything", function()
      assert.is_nil(run(0, 100, 0, { { "NONE", TEST }, { "SAY", INDEX, TEST } }))
    end)

    it("hands over its instruction and bits by index, then in program order", function()
      local said = run(3, 9000, -1, { { "SAY", INDEX, ALL }, { "POW", SPARE, ONE, ONE, ALL },
        { "SAY", GIVEN, ALL } })
      assert.equal(18000, #said.bits)
      for k = 1, #said.bits do
        local index, odd = 3 + (k - 1) // 2, k % 2 == 1
        assert(said.indices[k] == index and said.bits[k] == (odd and index or -1)
          and said.instructions[k] == BODY + (odd and 0 or 2), k)
      end
    end)

    it("stops at the fault, and gives the result to fail", function()
      local said, outcome = run(0, 9000, 4130, { { "SAY", INDEX, ALL },
        { "POW", SPARE, ONE, ONE, ALL }, { "IEQ", TEST, INDEX, GIVEN }, { "FAULT", TEST },
        { "SAY", ONE, ALL } })
      assert.same({ "FAULT", 4130, 2 * 4130 + 1 }, outcome)
      assert.equal(4130, said.bits[#said.bits])
    end)

    it("does not repeat what a deferred lane said", function()
      -- The bits of 2^40 as a float, which NARROW defers on index 2.
      local said = run(0, 4, 0x4270000000000000, { { "SAY", INDEX, ALL },
        { "IADD", SPARE, ONE, ONE }, { "IEQ", TEST, INDEX, SPARE },
        { "NARROW", SPARE, GIVEN, TEST } }, { { "SAY", INDEX, ALL }, { "END" } })
      assert.same({ 0, 1, 2, 3 }, said.bits)
    end)

    it("faults past its limit, in a run or in a loop that never ends", function()
      local said, outcome = run(0, 20000, 64, CHATTER)
      assert.same({ "TOO_MANY_SAYINGS", vm.limits.SAYINGS // 64, vm.limits.SAYINGS }, outcome)
      assert.equal(vm.limits.SAYINGS // 64 - 1, said.bits[#said.bits])
      for _, count in ipairs({ 1, 20000 }) do
        said, outcome = run(0, count, math.maxinteger, CHATTER)
        assert.same({ "TOO_MANY_SAYINGS", 0, #said.bits }, outcome)
        assert.equal(0, said.indices[#said.indices])
      end
    end)
  end)
end
