-- The names of keys and mouse buttons, by GLFW's numbers. Keys are named as they lie on a US
-- keyboard, so that WASD is in one place on every layout.

local check = require("game.sim.gpu.check")

local keys = {
  ---@type table<integer, string>
  NAMES = {},
  --- Each of these stands for the left key and the right.
  EITHER = {
    shift = { "lshift", "rshift" }, ctrl = { "lctrl", "rctrl" }, alt = { "lalt", "ralt" },
  },
}

local known = {}

local function add(code, name) keys.NAMES[code], known[name] = name, true end

local function addFrom(code, names)
  for name in names:gmatch("%S+") do
    add(code, name)
    code = code + 1
  end
end

for button = 1, 8 do add(button - 1, "mouse" .. button) end
for sign in ("',-./0123456789;=[\\]`"):gmatch(".") do add(sign:byte(), sign) end
for code = 65, 90 do add(code, string.char(code + 32)) end
for number = 1, 25 do add(289 + number, "f" .. number) end
for digit = 0, 9 do add(320 + digit, "kp" .. digit) end
addFrom(32, "space")
addFrom(161, "world1 world2")
addFrom(256, "escape enter tab backspace insert delete right left down up pageup pagedown home end")
addFrom(280, "capslock scrolllock numlock printscreen pause")
addFrom(330, "kp. kp/ kp* kp- kp+ kpenter kp=")
addFrom(340, "lshift lctrl lalt lsuper rshift rctrl ralt rsuper menu")

---@param path string
---@param key any
---@return string
function keys.check(path, key)
  if not known[key] then
    check.refuse(path, 'the name of a key or a button, such as "a", "lshift" or "mouse1"', key)
  end
  return key
end

return keys
