-- save.lua FOLDER   Imports each character from a GLB, and saves it there in our own form.

local figure = require("tools.models.figure")
local model = require("game.sim.model")

for name, style in pairs(require("tools.models.characters")) do
  local path = ("%s/%s"):format(arg[1], name)
  assert(require("game.sim.state").write(path .. ".glb", figure(style)))
  assert(model.load(path .. ".glb"):save(path .. ".kmodel"))
  os.remove(path .. ".glb")
end
