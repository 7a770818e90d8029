-- fuzz-baked.lua FIRST_SEED COUNT COMPILER...: compares generated kernels, baked, with their plain
-- loops. The batches take the compilers and the instruction sets in turn, and every fifth is baked
-- for any memory.

package.path = "./?.lua;" .. package.path
local compare = require("spec.support.baked_differential")

local BATCH = 50
local MODES = { "best", require("game.sim.kernel").mode(), "portable" }

local first, count = assert(math.tointeger(arg[1])), assert(math.tointeger(arg[2]))
local compilers, failed, faults, done = { table.unpack(arg, 3) }, 0, 0, 0
for batch = 0, (count - 1) // BATCH do
  local seeds, compiler, mode = {}, compilers[batch % #compilers + 1], MODES[batch % #MODES + 1]
  for k = 1, math.min(BATCH, count - done) do seeds[k] = first + done + k - 1 end
  local failures, faulted = compare(seeds, compiler, mode, batch % 5 == 4)
  for _, failure in ipairs(failures) do print(failure .. "\n") end
  failed, faults, done = failed + #failures, faults + faulted, done + #seeds
  print(("%d functions, %d ending in a fault, %d failures (%s, %s)"):format(done, faults, failed,
    compiler, mode))
  io.stdout:flush()
end
os.exit(failed == 0)
