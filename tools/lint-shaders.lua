-- lint-shaders.lua FILE...   Gives glslangValidator each shader as gpu would give it to the driver.

local glsl = require("game.sim.gpu.glsl")

local passed = true
for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local stage = path:match("%a+$")
  local validator = assert(io.popen("glslangValidator --quiet --stdin -S " .. stage, "w"))
  validator:write(glsl.complete(glsl.withIncludes(file:read("a"))))
  if not validator:close() then
    io.stderr:write("in ", path, "\n")
    passed = false
  end
end
os.exit(passed)
