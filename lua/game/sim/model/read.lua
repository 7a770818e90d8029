-- Reads a model's file: our own form, or an artist's through model.so. Each error here is the rest
-- of a sentence that starts with the file's name.

local core = require("game.sim.core")
local form = require("game.sim.model.form")

local MAX_MEGABYTES = 256
local FORMATS = { gltf = true, glb = true, fbx = true, obj = true }

--- model.lua has the module's name, so `require` cannot reach the library that shares it.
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
return function(path)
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
