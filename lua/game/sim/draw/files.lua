-- Images and fonts from files. What a script holds has only its public fields; the rest is here.

local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")

local MAX_BYTES = 256 << 20

---@class kessrel.Image
---@field width integer
---@field height integer

---@class kessrel.Font

---@class kessrel.Face
---@field native any
---@field ascent number in ems
---@field descent number
---@field kerning table<integer, number> in ems, by the indices of two glyphs

local Image, Font = { __name = "game.sim.draw.image" }, { __name = "game.sim.draw.font" }
local pictures, faces = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

local files = {}

---@param call string
---@param path any
---@return string
local function read(call, path)
  local file <close>, problem = io.open(check.text(call .. ": path", path), "rb")
  if not file then error(("%s: %s"):format(call, problem), check.caller()) end
  local parts, size = {}, 0
  repeat
    local part, reason = file:read(1 << 20)
    if reason then error(("%s: %s: %s"):format(call, path, reason), check.caller()) end
    parts[#parts + 1], size = part, size + #(part or "")
    if size > MAX_BYTES then
      error(("%s: %s is larger than %d MiB"):format(call, path, MAX_BYTES >> 20), check.caller())
    end
  until not part
  return table.concat(parts)
end

--- Reads a PNG, JPEG, BMP or TGA file.
---@param path string
---@return kessrel.Image
function files.loadImage(path)
  local pixels, width, height = gl.decodeImage(read("draw.loadImage", path), true)
  if not pixels then error(("draw.loadImage: %s %s"):format(path, width), check.caller()) end
  local image = setmetatable({ width = width, height = height }, Image)
  pictures[image] = { width = width, height = height, pixels = pixels, sampling = "clamp" }
  return image
end

---@param path string the argument, for errors
---@param image any
---@return kessrel.Picture
function files.picture(path, image)
  if not pictures[image] then check.refuse(path, "an image from draw.loadImage", image) end
  return pictures[image]
end

local function newFace(native, ascent, descent)
  if not native then return nil, ascent end
  return { native = native, ascent = ascent, descent = descent, kerning = {} }
end

--- Reads a TrueType or OpenType file.
---@param path string
---@return kessrel.Font
function files.loadFont(path)
  local face, problem = newFace(gl.newFont(read("draw.loadFont", path)))
  if not face then error(("draw.loadFont: %s %s"):format(path, problem), check.caller()) end
  local font = setmetatable({}, Font)
  faces[font] = face
  return font
end

local builtin

---@param path string the argument, for errors
---@param font any
---@return kessrel.Face
function files.face(path, font)
  if not faces[font] then check.refuse(path, "a font from draw.loadFont", font) end
  return faces[font]
end

---@return kessrel.Face
function files.builtinFace()
  builtin = builtin or assert(newFace(gl.newFont()))
  return builtin
end

return files
