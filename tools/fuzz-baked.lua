-- fuzz-baked.lua FIRST_SEED COUNT COMPILER...: compares generated kernels, baked, with their plain
-- loops. The batches take the compilers in turn, and every third is baked for any memory.

package.path = "./?.lua;" .. package.path
local compare = require("spec.support.baked_differential")

local BATCH = 25

local first, count = assert(math.tointeger(arg[1])), assert(math.tointeger(arg[2]))
local compilers, failed, faults = { table.unpack(arg, 3) }, 0, 0
for batch = 0, (count - 1) // BATCH do
  local seeds = {}
  for k = 1, math.min(BATCH, count - batch * BATCH) do seeds[k] = first + batch * BATCH + k - 1 end
  local failures, faulted = compare(seeds, compilers[batch % #compilers + 1], batch % 3 == 2)
  for _, failure in ipairs(failures) do print(failure .. "\n") end
  failed, faults = failed + #failures, faults + faulted
end
print(("%d functions, %d ending in a fault, %d failures"):format(count, faults, failed))
os.exit(failed == 0)
