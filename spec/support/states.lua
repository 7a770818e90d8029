-- What the specs of game.sim.state share: a small game with every kind of part, and forgery.
local State = require("game.sim.state")
local U = require("game.sim.units")
local World = require("game.sim.world")
local buffer = require("game.sim.buffer")
local hash = require("game.sim.core").hash.of
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local states = {}

states.C = { Position = 0, Health = 1, Enemy = 2, Burning = 3 }
local C = states.C

function states.world()
  local w = World.new({ capacity = 400 })
  w:component("Position", { { "x", "f32" }, { "z", "f64" } })
  w:component("Health", "i16")
  w:component("Enemy")
  w:accessory("Burning", "f32")
  return w
end

-- The parts, by name.
function states.game()
  local castes = { { kind = 1, blocks = 3, size = 2 }, { kind = 2, blocks = 9, size = 1 } }
  return {
    units = U.new({ castes = castes }),
    world = states.world(),
    bytes = buffer.create(9),
    health = view.new("f32", 15),
    odd = view.of(buffer.create(36), "i16", 1, 3, 12),
    queue = kernel.list("i32", 64),
    progress = { tick = 0, waves = {}, score = { red = 0 } },
  }
end

-- Changes every part, in a way that depends only on them.
function states.play(game, ticks)
  local progress, w = game.progress, game.world
  for _ = 1, ticks do
    local tick = progress.tick + 1
    progress.tick, progress.score.red = tick, progress.score.red + 0.5
    progress.waves[tick], progress["at" .. tick], progress["at" .. tick - 2] = { tick }, "x", nil
    game.units.write(game.units.allocBlock(tick % 2 + 1) or 0, tick, 0, 0, 0, 1, 1, 0, 0.5)
    local e = w:spawn({ [C.Position] = { x = tick }, [C.Health] = tick })
    if tick % 3 == 0 then w:set(e, C.Enemy) end
    if tick % 4 == 0 then w:set(e, C.Burning, tick) end
    if tick % 5 == 0 then w:delete(e) end
    buffer.writeu8(game.bytes, tick % 9, tick)
    game.health[tick % 15], game.odd[tick % 12] = tick / 3, -tick
    kernel.append(game.queue, tick)
  end
  return game
end

-- A game after that many ticks, and its state.
function states.new(ticks)
  local game = states.play(states.game(), ticks)
  return game, State.new(game)
end

-- The {name, type, body} of each part of a whole save.
function states.split(text)
  local parts, at, headSize = {}, 33, ("<I4"):unpack(text, 13)
  local body = headSize + 1
  while at <= headSize do
    local name, kind, size
    name, kind, size, at = ("<zzI8xxxxxxxx"):unpack(text, at)
    parts[#parts + 1] = { name = name, type = kind, body = text:sub(body, body + size - 1) }
    body = body + size
  end
  return parts
end

-- A save of any directory and bodies, with a good checksum.
function states.seal(directory, bodies)
  local checked = ("<I8"):pack(32 + #directory + #bodies) .. directory
  return ("<c8I4I4i8"):pack("KESSREL\x1a", 2, 32 + #directory, hash(checked)) .. checked .. bodies
end

function states.join(parts)
  local directory, bodies = {}, {}
  for index, part in ipairs(parts) do
    directory[index] = ("<zzI8i8"):pack(part.name, part.type, #part.body, hash(part.body))
    bodies[index] = part.body
  end
  return states.seal(table.concat(directory), table.concat(bodies))
end

return states
