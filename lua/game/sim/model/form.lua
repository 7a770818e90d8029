-- A model in our own form, as docs/models.md describes it: a head, a fit, and the body that
-- csrc/model/import.c writes. Reading checks all that a draw will trust.

local checksum = require("game.sim.data").checksum
local shape = require("game.sim.model.shape")

local VERSION = 1
local HEAD, FIT, CLIP = "<c8I4I4i8", "<ddddd", "<c256dI4I4"
local MAX_BONES, MAX_FRAMES, MAX_CLIPS, MAX_CORNERS, FARTHEST = 256, 8192, 1024, 6 * 65536, 1e9

local form = { MAGIC = "KESSRELM" }

--- Each error is the rest of a sentence that starts with the file's name.
local function need(fact, what)
  if not fact then error("is damaged: " .. what, 0) end
end

--- Gives a function that takes the next bytes of `text`, and the list that it keeps them in.
---@param text string
---@param at integer
---@return fun(size: integer): string take
---@return string[] parts
local function reader(text, at)
  local parts = {}
  return function(size)
    need(size <= #text - at + 1, "a part runs past its end")
    parts[#parts + 1], at = text:sub(at, at + size - 1), at + size
    return parts[#parts]
  end, parts
end

---@param take fun(size: integer): string
---@return number[]
local function readPoint(take)
  local x, y, z = string.unpack("<fff", take(12))
  need(math.abs(x) + math.abs(y) + math.abs(z) <= 3 * FARTHEST, "its bounds are not finite")
  return { x, y, z }
end

---@param take fun(size: integer): string
---@param frames integer of all the clips
---@return kessrel.BakedClip
local function readClip(take, frames)
  local name, seconds, first, count = CLIP:unpack(take(CLIP:packsize()))
  need(seconds >= 0 and seconds <= MAX_FRAMES and count > 0 and first + count <= frames,
    "a clip is outside its frames")
  return { name = name:match("^[^\0]*"), seconds = seconds, first = first, frames = count }
end

---@param take fun(size: integer): string
---@param vertices integer
---@param corners integer
---@return kessrel.Level
local function readLevel(take, vertices, corners)
  need(corners > 0 and corners % 3 == 0 and corners <= MAX_CORNERS and vertices <= MAX_CORNERS,
    "a level has no triangles, or too many")
  local level = { vertices = take(vertices * shape.STRIDE), indices = take(4 * corners) }
  for at = 1, 4 * corners, 12 do
    local a, b, c = string.unpack("<I4I4I4", level.indices, at)
    need(a < vertices and b < vertices and c < vertices, "a triangle has a vertex that it lacks")
  end
  return level
end

--- The shape whose body runs from `at` to the end of `text`.
---@param text string
---@param at integer
---@return kessrel.Shape
function form.readBody(text, at)
  local take, parts = reader(text, at)
  local bones, frames, clips, imageBytes = string.unpack("<I4I4I4I4", take(16))
  need(bones >= 1 and bones <= MAX_BONES and frames >= 1 and frames <= MAX_FRAMES
    and clips <= MAX_CLIPS, "it has too many bones, frames or clips, or none")
  local counts = { string.unpack("<I4I4I4I4I4I4", take(24)) }
  local self = { bones = bones, frames = frames, clips = {}, levels = {}, parts = parts,
    fit = { scale = 1, turn = 0, origin = { 0, 0, 0 } } }
  for _, name in ipairs({ "low", "high", "sweptLow", "sweptHigh", "foot" }) do
    self[name] = readPoint(take)
  end
  for index = 1, clips do self.clips[index] = readClip(take, frames) end
  self.skeleton = take(48 * bones * frames)
  self.image = imageBytes > 0 and take(imageBytes) or nil
  for level = 1, 3 do
    self.levels[level] = readLevel(take, counts[2 * level - 1], counts[2 * level])
  end
  for _, part in ipairs(parts) do at = at + #part end
  need(at == #text + 1, "it goes on past its last part")
  return self
end

--- The shape in a saved file, which starts with MAGIC.
---@param text string
---@return kessrel.Shape
function form.read(text)
  if #text < HEAD:packsize() + FIT:packsize() then error("is cut short", 0) end
  local _, version, size, sum, at = HEAD:unpack(text)
  if version ~= VERSION then
    error(("is of version %d, and this Kessrel reads version %d"):format(version, VERSION), 0)
  elseif #text < size then
    error(("is cut short: it has %d bytes of %d"):format(#text, size), 0)
  end
  need(#text == size and checksum(text:sub(at)) == sum, "its checksum is wrong")
  local scale, turn, x, y, z, body = FIT:unpack(text, at)
  need(scale > 0 and scale + math.abs(turn) + math.abs(x) + math.abs(y) + math.abs(z) < 1e15,
    "its scale or its origin is not finite")
  local self = form.readBody(text, body)
  self.fit = { scale = scale, turn = turn, origin = { x, y, z } }
  return self
end

---@param self kessrel.Shape
---@return string
function form.write(self)
  local fit = self.fit
  local rest = FIT:pack(fit.scale, fit.turn, table.unpack(fit.origin)) .. table.concat(self.parts)
  return HEAD:pack(form.MAGIC, VERSION, HEAD:packsize() + #rest, checksum(rest)) .. rest
end

return form
