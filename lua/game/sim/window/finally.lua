-- A to-be-closed variable for window.lua, which keeps to syntax that any Lua can parse.

--- Calls `body`, and then `ending` however that ends. An error is not caught, so it keeps its
--- traceback.
---@param ending function
---@param body function
return function(ending, body)
  local _ <close> = setmetatable({}, { __close = ending })
  body()
end
