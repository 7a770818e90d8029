-- A nav map's heights and costs as textures, for shaders/heights.glsl. A script changes a map with
-- no call that could tell us, so each use hashes the view to see whether it must go up again.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local view = require("game.sim.view")

local FORMATS = { height = "r32f", cost = "r8" }
local LEVEL = { width = 1, depth = 1, cellSize = 1, height = view.new("f32", 1) }

---@class kessrel.MapTexture
---@field texture any
---@field digest? integer of what it holds

---@type table<table, table<string, kessrel.MapTexture>>
local copies = setmetatable({}, { __mode = "k" })

local ground = {}

---@param path string
---@param value any
---@return kessrel.Map
function ground.check(path, value)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  if not (metatable and rawget(metatable, "__name") == "game.sim.nav.map") then
    check.refuse(path, "a nav map", value)
  end
  return value
end

--- The texture of a map's "height" or "cost", up to date, and a number that changes with it.
---@param map table
---@param name string
---@return any texture, integer digest
function ground.texture(map, name)
  local ofMap = copies[map] or {}
  local copy = ofMap[name]
  if not (copy and copy.texture:valid()) then
    copy = { texture = gl.newTexture(FORMATS[name], map.width, map.depth) }
    copies[map], ofMap[name] = ofMap, copy
  end
  local digest = gl.digest(map[name])
  if digest ~= copy.digest then copy.texture:upload(map[name]) end
  copy.digest = digest
  return copy.texture, digest
end

--- Sets the uniforms of heights.glsl, `heights` and `cells`.
---@param uniforms table
---@param map? kessrel.Map level ground if absent
function ground.set(uniforms, map)
  local source, cells = map or LEVEL, uniforms.cells or {}
  cells[1], cells[2], cells[3] = source.width, source.depth, source.cellSize
  uniforms.heights, uniforms.cells = ground.texture(source, "height"), cells
end

return ground
