-- fuzz-kernels.lua FIRST_SEED COUNT: compares generated kernels with their plain loops.

package.path = "./?.lua;" .. package.path
local check = require("spec.support.differential")

local first, count, failures, faults = tonumber(arg[1]) or 1, tonumber(arg[2]) or 1000, 0, 0
local sorts = { threaded = 0, ["too large"] = 0 }
for seed = first, first + count - 1 do
  local failure, faulted, sort = check(seed)
  if failure then io.write(failure, "\n\n"):flush() end
  failures, faults = failures + (failure and 1 or 0), faults + (faulted and 1 or 0)
  if sort then sorts[sort] = sorts[sort] + 1 end
end
print(("%d functions, %d on threads, %d ending in a fault, %d refused as too large, %d failures")
  :format(count, sorts.threaded, faults, sorts["too large"], failures))
os.exit(failures == 0)
