-- Runs a kernel as a plain Lua loop, which is what the mode "plain" asks for.

local report = require("game.sim.kernel.report")

-- An error is not caught, so that a traceback or a debugger finds the function still running. It
-- gets its index as the stack unwinds.
local Progress = {
  __close = function(progress, problem)
    if type(problem) ~= "string" then return end
    local cut = problem:find("\nstack traceback:", 1, true) or #problem + 1
    error(report.atIndex(problem:sub(1, cut - 1), progress.index) .. problem:sub(cut), 0)
  end,
}

---@param k kessrel.Kernel
---@param first integer
---@param count integer
return function(k, first, count, ...)
  local fn = k.fn
  local progress <close> = setmetatable({ index = 0 }, Progress)
  for i = math.tointeger(first), first + count - 1 do
    progress.index = i
    fn(i, ...)
  end
end
