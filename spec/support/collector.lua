-- The collector's settings, which Lua 5.4 and 5.5 take in different ways.
local collector = {}

-- A young collection for every `percent` of growth.
function collector.every(percent)
  collectgarbage("generational", percent, 100)
  if _VERSION ~= "Lua 5.4" then collectgarbage("param", "minormul", percent) end
end

return collector
