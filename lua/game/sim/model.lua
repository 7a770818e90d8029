-- Models for a crowd: imported from an artist's file by model.so, or read from our own form, which
-- needs neither that nor the GPU.

local core = require("game.sim.core") -- first, so that another Lua version is told why it fails

local check = require("game.sim.gpu.check")
local form = require("game.sim.model.form")
local read = require("game.sim.model.read")
local shape = require("game.sim.model.shape")

local LARGEST = 1e4
local OPTIONS = { height = true, turn = true }

---@class kessrel.ModelOptions
---@field height? number scales it to so many metres at rest, and stands it on the origin
---@field turn? number radians about +Y, for a model that does not face +Z

---@class kessrel.Model
---@field clips {name: string, seconds: number}[]
---@field height number at rest, in metres
---@field triangles integer[] at each level of detail: near, middle and far
local Model = {}
Model.__index = Model
Model.__name = "game.sim.model"

--- Writes the model in our own form. A failure leaves the old file whole.
---@param path string
---@return true? done, string? message
function Model:save(path)
  local held = shape.of(self)
  if not held then check.refuse("model:save: self", "a model", self) end
  ---@cast held -?
  return core.file.replace(check.text("model:save: path", path), form.write(held))
end

---@param path string
---@param reason string
local function refuse(path, reason)
  error(("model.load: %s %s"):format(path, reason), check.caller())
end

---@class kessrel.model
local model = {}

--- Loads a glTF, GLB, FBX or OBJ file, or one that `save` wrote.
---@param path string
---@param options? kessrel.ModelOptions
---@return kessrel.Model
function model.load(path, options)
  check.text("model.load: path", path)
  if options == nil then options = {} end
  check.keys("model.load: options", options, OPTIONS)
  local height, turn = options.height, options.turn
  if height ~= nil then height = check.number("model.load: height", height, 1e-3, LARGEST) end
  if turn ~= nil then turn = check.number("model.load: turn, in radians,", turn, -7, 7) end

  local ok, held = pcall(read, path)
  if not ok then refuse(path, held --[[@as string]]) end
  local fit, tall = held.fit, held.high[2] - held.low[2]
  if height then
    if tall < 1e-9 then refuse(path, "is flat, so it cannot be given a height") end
    fit.scale, fit.origin = height / tall, held.foot
  end
  held.path, fit.turn = path, turn or fit.turn

  local self = setmetatable({ clips = {}, triangles = {}, height = tall * fit.scale }, Model)
  for index, clip in ipairs(held.clips) do
    self.clips[index] = { name = clip.name, seconds = clip.seconds }
  end
  for index, level in ipairs(held.levels) do
    self.triangles[index] = math.floor(#level.indices / 12)
  end
  shape.attach(self, held)
  if held.size > LARGEST then
    refuse(path, ("is %.0f m across, and the limit is %.0f: give it a smaller height")
      :format(held.size, LARGEST))
  end
  return self
end

return model
