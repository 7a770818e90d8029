-- The collector's settings, which Lua 5.4 and 5.5 take in different ways.
local collector = {}

-- A collection for every 1% of growth.
function collector.often()
  collectgarbage("generational", 1, 100)
  if _VERSION ~= "Lua 5.4" then collectgarbage("param", "minormul", 1) end
end

function collector.asUsual()
  collectgarbage("incremental", 200, 100) -- Lua 5.5 ignores the numbers
end

return collector
