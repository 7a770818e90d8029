-- `make bench`: runs the suites that are named, or all of bench/suites/.

package.path = "./?.lua;" .. package.path
local measure = require("bench.measure")

local suites = { ... }
if #suites == 0 then
  for name in measure.output("ls bench/suites"):gmatch("([%w_]+)%.lua") do
    suites[#suites + 1] = name
  end
end

for _, name in ipairs(suites) do
  print(name)
  dofile("bench/suites/" .. name .. ".lua")
end
