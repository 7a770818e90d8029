-- A state's whole life: threads, a kernel, a grid and a world, which two finalisers use again as
-- the state closes. Each use prints a line.
local lastWords
-- Finalisers run in the reverse order of their making, so this one follows the library's own.
_G.late = setmetatable({}, { __gc = function() lastWords("late") end })

local World = require("game.sim.world")
local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local COUNT = 20000 -- enough to be shared among the threads

local w, g = World.new({ capacity = 2 * COUNT }), grid.new(2)
local X, nearest = w:component("X", "f32"), view.new("i32", COUNT)
local line = kernel.new(function(i, x) x[i] = i + i // 2 end)

-- The system goes on counting a thread for a moment after it is joined.
local function threads()
  local deadline = os.time() + 3
  local count
  repeat
    local status <close> = io.open("/proc/self/status")
    count = tonumber(status:read("a"):match("Threads:%s*(%d+)"))
  until count <= 4 or os.time() > deadline
  return count
end

function lastWords(when)
  kernel.setThreads(3)
  local chunk = w:spawnMany(COUNT, { [X] = 0 })
  local x = chunk:column(X)
  line:run(0, COUNT, x)
  g:build(x, x, 0, COUNT)
  g:nearest(x, x, 0, COUNT, 2, nearest)
  print(when, x[COUNT - 1], nearest[COUNT - 1], w:deleteMany(chunk:entities()),
    when ~= "late" and threads() or "")
end

_G.early = setmetatable({}, { __gc = function() lastWords("early") end })
lastWords("open")
