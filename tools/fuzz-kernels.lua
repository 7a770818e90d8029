-- fuzz-kernels.lua FIRST_SEED COUNT: compares generated kernels with their plain loops.

package.path = "./?.lua;" .. package.path
local check = require("spec.support.differential")

local first, count, failures, faults = tonumber(arg[1]) or 1, tonumber(arg[2]) or 1000, 0, 0
for seed = first, first + count - 1 do
  local failure, faulted = check(seed)
  if failure then print(failure .. "\n") end
  failures, faults = failures + (failure and 1 or 0), faults + (faulted and 1 or 0)
end
print(("%d functions, %d ending in a fault, %d failures"):format(count, faults, failures))
os.exit(failures == 0)
