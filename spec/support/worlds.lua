-- What the specs of the world share.
local World = require("game.sim.world")

local worlds = {}

local XZ = { { "x", "f32" }, { "z", "f32" } }

-- Every world from worlds.new numbers its components so.
worlds.C = { Position = 0, Velocity = 1, Health = 2, Name = 3, Enemy = 4, Burning = 5, Marked = 6,
  Note = 7 }

function worlds.new(capacity)
  local w = World.new({ capacity = capacity })
  w:component("Position", XZ)
  w:component("Velocity", XZ)
  w:component("Health", "i16")
  w:component("Name", "value")
  w:component("Enemy")
  w:accessory("Burning", "f32")
  w:accessory("Marked")
  w:accessory("Note", "value")
  return w
end

-- The entities that w:query(...) walks over, in its order.
function worlds.byChunk(w, ...)
  local list = {}
  for chunk in w:query(...) do
    for _, e in pairs(chunk:entities()) do list[#list + 1] = e end
  end
  return list
end

-- The entities that w:each(...) walks over, in its order.
function worlds.byEntity(w, ...)
  local list = {}
  for e in w:each(...) do list[#list + 1] = e end
  return list
end

function worlds.firstChunk(w, ...)
  local step, walk, _, closing = w:query(...)
  local _ <close> = closing
  return step(walk)
end

-- Gives an edited snapshot the checksum that restoring asks for. `w` is a world to spare.
function worlds.reseal(w, text)
  local _, message = pcall(w.restore, w, text)
  local checksum = message and message:match("checksum is not (%x+)")
  if not checksum then return text end
  return text:sub(1, 8) .. string.pack("<i8", tonumber(checksum, 16)) .. text:sub(17)
end

return worlds
