-- lint-shaders.lua FILE...   Gives glslangValidator each shader as gpu would give it to the driver,
-- with all of its switches off and then on.

local glsl = require("game.sim.gpu.glsl")

local passed = true
for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local stage = path:match("%a+$")
  local source, switches = glsl.withIncludes(file:read("a")), {}
  for name in source:gmatch("#ifdef (%S+)") do switches[#switches + 1] = name end
  for _, on in ipairs({ "", switches[1] and table.concat(switches, " ") }) do
    local validator = assert(io.popen("glslangValidator --quiet --stdin -S " .. stage, "w"))
    validator:write(glsl.complete(glsl.switched(source, on)))
    if not validator:close() then
      io.stderr:write("in ", path, " ", on, "\n")
      passed = false
    end
  end
end
os.exit(passed)
