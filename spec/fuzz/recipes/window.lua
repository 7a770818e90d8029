-- Windows, cameras and drawing. Every window is headless, and every run ends after a few frames.
local frames = require("spec.support.frames")
local helpers = require("spec.support.helpers")
local pick = require("spec.fuzz.pick")
local pictures = require("spec.support.pictures")
local recipes = require("spec.fuzz.book")
local wild = require("spec.fuzz.wild")
local window = require("game.sim.window")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below, number = pick.a, pick.oneOf, pick.maybe, pick.below, pick.number

recipes.makes({ window = "window.open", ["window.player"] = "window.play", camera = "camera.new",
  ["draw.image"] = "draw.loadImage", ["draw.font"] = "draw.loadFont" })
recipes.caps({ ["window.open"] = 40, ["window.player:send"] = 40, ["window.player:wait"] = 9 })

local function key() return oneOf("a", "w", "mouse2", "mouse3", "lshift") end
local function pixel() return random() * 40 - 8 end
local function color() return below(1 << 24) end
local function intrude() wild.intrude(true) end

local function file(bytes)
  helpers.writeFile(recipes.scratch, random(3) == 1 and wild.damaged(bytes) or bytes)
  return recipes.scratch
end

local function column() return oneOf(number(), a("view")) end

local function rows(required, optional)
  local given = { first = oneOf(nil, nil, 0), count = oneOf(nil, nil, 1), mask = maybe(column()) }
  for name in required:gmatch("%S+") do given[name] = column() end
  for name in optional:gmatch("%S+") do given[name] = maybe(column()) end
  return given
end

local function style(more)
  more.color, more.alpha = maybe(color()), maybe(random())
  return oneOf(nil, color(), more, more)
end

local function textStyle()
  return style({ size = maybe(random(40)), font = maybe(a("draw.font")), align = maybe("right") })
end

local function game()
  return { event = maybe(intrude), update = maybe(intrude), draw = maybe(intrude), step = intrude }
end

R["window.open"] = function()
  return { width = random(24), height = random(24), title = maybe("fuzz"), rate = maybe(30),
    background = maybe(color()), smooth = maybe(true), fullscreen = maybe(true) }
end
R["window.play"] = function()
  return function() window.open({ width = 9, height = 9 }):run(game()) end
end
R["window:run"] = game
R["window:isDown"] = function() return oneOf(key(), "ctrl") end
R["window:setTitle"] = function() return "title" end
R["window:setFullscreen"] = function() return oneOf(true, false) end
R["window:save"] = function(w)
  pcall(w.run, w, { draw = function() w:stop() end })
  return recipes.scratch
end
R["window:pixels"] = R["window:save"]
R["window.player:press"] = function() return key(), maybe(pixel()), maybe(pixel()) end
R["window.player:release"] = R["window.player:press"]
R["window.player:wait"] = function() return maybe(random(3)) end
R["window.player:send"] = function()
  return oneOf({ type = "move", x = pixel() }, { type = "wheel", notches = -1 },
    { type = "text", text = "é" }, { type = "resize", width = random(24), height = random(24) })
end

recipes.restraints["window.open"] = function(arguments)
  if type(arguments[1]) == "table" and not getmetatable(arguments[1]) then
    arguments[1].headless = true
  else
    arguments[1], arguments.n = arguments[1] and 7 or { headless = true, width = 1, height = 1 }, 1
  end
end

recipes.restraints["window:run"] = function(arguments)
  local w, given, left = arguments[1], arguments[2], 3
  if type(given) ~= "table" then return end
  arguments[2] = setmetatable({ update = function()
    left = left - 1
    if left <= 0 then w:stop() end
  end }, { __index = given })
end

-- Any other function or path that the fuzzer holds is no game.
recipes.restraints["window.play"] = function(arguments)
  if type(arguments[1]) == "function" then arguments[1] = R["window.play"]() end
  if type(arguments[1]) == "string" then arguments[1] = recipes.scratch .. "/" .. arguments[1] end
end

R["camera.new"] = function()
  local screen = recipes.withGl and random(2) == 1 and a("window") or { width = 24, height = 16 }
  return screen, maybe({ x = maybe(number() % 9), pitch = maybe(random()), distance = maybe(9),
    ground = maybe(a("nav.map")), width = maybe(30), light = maybe({ 1, 2, 1 }) })
end
R["camera:pan"] = function() return pixel(), pixel() end
R["camera:orbit"], R["camera:toGround"] = R["camera:pan"], R["camera:pan"]
R["camera:zoom"] = function() return 0.1 + 2 * random() end
R["camera:fit"] = function() return random(99), random(99) end
R["camera:control"] = function() return random() end
R["camera:matrix"] = function() return maybe(1.5) end
R["camera:toScreen"] = function() return pixel(), pixel(), pixel() end
R["camera:pick"] = function()
  return oneOf(a("units"), rows("x z", "y radius")), pixel(), pixel()
end
R["camera:pickBox"] = function() return R["camera:pick"](), pixel(), pixel(), pixel(), pixel() end

R["draw.loadImage"] = function() return file(frames.TGA) end
R["draw.loadFont"] = function() return file(frames.font()) end
R["draw.rectangle"] = function()
  return pixel(), pixel(), pixel(), pixel(), style({ thickness = maybe(2) })
end
R["draw.line"] = R["draw.rectangle"]
R["draw.image"] = function()
  return a("draw.image"), pixel(), pixel(), style({ width = maybe(9) })
end
R["draw.text"] = function() return oneOf("A\né", pick.text()), pixel(), pixel(), textStyle() end
R["draw.measure"] = function() return pick.text(), textStyle() end
R["draw.ground"] = function() return a("camera"), maybe({ color = color() }) end
R["draw.terrain"] = function()
  return a("camera"), a("nav.map"), maybe({ wallColor = maybe(color()), wallHeight = maybe(2) })
end
R["draw.circles"] = function() return a("camera"), rows("x z", "radius thickness color alpha") end
R["draw.lines"] = function() return a("camera"), rows("x z x2 z2", "y y2 lift width color") end
R["draw.markers"] = function()
  return a("camera"), rows("x z", "y lift size color"), maybe(a("draw.image"))
end
R["draw.bars"] = function() return a("camera"), rows("x z value", "y max width alpha") end
R["draw.meshes"] = function()
  return a("camera"), pictures.square(2), rows("x z", "y heading pitch scale color")
end
