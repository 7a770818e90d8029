-- Models. Most are saved ones, which every build can load, and some of those are damaged behind a
-- checksum that is right.
local data = require("game.sim.data")
local helpers = require("spec.support.helpers")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe = pick.a, pick.oneOf, pick.maybe

local GHOUL = recipes.root .. "examples/models/ghoul.kmodel"

recipes.makes({ model = "model.load" })

local function damaged()
  local text = helpers.readFile(GHOUL)
  local at = random(25, oneOf(200, 1300, #text))
  local rest = text:sub(25, at - 1) .. string.char(random(0, 255)) .. text:sub(at + 1)
  helpers.writeFile(recipes.scratch, text:sub(1, 16) .. ("<i8"):pack(data.checksum(rest)) .. rest)
  return recipes.scratch
end

R["model.load"] = function()
  return random(2) == 1 and damaged() or GHOUL, maybe({ height = maybe(2), turn = maybe(random()) })
end
R["model:save"] = function() return recipes.scratch end

local plainMesh = R["crowd:setMesh"]
R["crowd:setMesh"] = function()
  if random(2) == 1 then return plainMesh() end
  return oneOf(1, 2, 7), a("model")
end
R["crowd:setClips"] = function(army)
  local kind = oneOf(1, 2, 7)
  pcall(army.setMesh, army, kind, a("model"))
  return kind, { [random(5)] = "walk",
    [random(255)] = { "fall", loop = maybe(false), speed = maybe(random()), fade = maybe(true) } }
end
