-- Models for a crowd: imported from an artist's file by model.so, or read from our own form, which
-- needs neither that nor the GPU.

local core = require("game.sim.core") -- first, so that another Lua version is told why it fails

local check = require("game.sim.gpu.check")
local form = require("game.sim.model.form")
local shape = require("game.sim.model.shape")

local MAX_MEGABYTES, LARGEST = 256, 1e4
local FORMATS = { gltf = true, glb = true, fbx = true, obj = true }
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

-- The errors from here to `read` are the rest of a sentence that starts with the file's name.

--- This file has the module's name, so `require` cannot reach the library that shares it.
---@return fun(path: string): string?, string?
local function importer()
  local library = package.searchpath("game.sim.model", package.cpath)
  if not library then
    error("needs Assimp, and this build has no model.so: install libassimp-dev and "
      .. "libmeshoptimizer-dev (`make setup` does) and build again, or load a saved model", 0)
  end
  local open, reason = package.loadlib(library, "luaopen_game_sim_model")
  if not open then
    error(("needs Assimp and meshoptimizer: install them, as model.so does not load: %s")
      :format(reason), 0)
  end
  return open().import
end

---@param path string
---@return kessrel.Shape
local function read(path)
  -- A folder would open, and a pipe would wait for its writer.
  if core.file.isSpecial(path) then error("is not a regular file", 0) end
  local file <close>, reason = io.open(path, "rb")
  if not file then error("cannot be read" .. tostring(reason):sub(#path + 1), 0) end
  local start, size = file:read(#form.MAGIC), file:seek("end")
  if not (start and size) then error("is empty", 0) end
  if size > MAX_MEGABYTES << 20 then
    error(("has %d MB, and the limit is %d"):format(math.ceil(size / 2 ^ 20), MAX_MEGABYTES), 0)
  end
  if form.MAGIC:sub(1, #start) == start then
    return form.read(file:seek("set") and file:read("a") or "")
  end
  if not FORMATS[(path:match("%.(%a+)$") or ""):lower()] then
    error("is no saved model, and its name does not end in .gltf, .glb, .fbx or .obj", 0)
  elseif start:find("^\xff\xfe") or start:find("^\xfe\xff") then
    error("is in UTF-16: save it as UTF-8", 0)
  end
  local body, why = importer()(path)
  return form.readBody(body or error(tostring(why):gsub("%c", " "), 0), 1)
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
  for index, level in ipairs(held.levels) do self.triangles[index] = #level.indices // 12 end
  shape.attach(self, held)
  if held.size > LARGEST then
    refuse(path, ("is %.0f m across, and the limit is %.0f: give it a smaller height")
      :format(held.size, LARGEST))
  end
  return self
end

return model
