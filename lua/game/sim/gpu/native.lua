-- gl.so, loaded when one of its functions is first wanted. So a server with no GL installed can
-- require every module, and only using the GPU raises. csrc/api/gl/ describes the functions.

---@type table<string, any>
local native = {}

return setmetatable(native, {
  __index = function(_, key)
    local ok, gl = pcall(require, "game.sim.gl")
    if not ok then
      local reason = tostring(gl):find("module 'game.sim.gl' not found", 1, true)
        and "this build has none: it was made with GL=0" or tostring(gl):gsub("%s+", " ")
      error("the GPU needs OpenGL 4.3, and " .. reason, 0)
    end
    for name, value in pairs(gl) do native[name] = value end
    setmetatable(native, nil)
    return native[key]
  end,
})
