-- The fuzzer's loop. A round starts from its seed with no objects, and calls a few of the parts at
-- random. Besides a crash, it fails on an error that is no clear message, on a refused call that
-- changed its object, and on a call that takes seconds.
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local clock = require("game.sim.clock")
local collector = require("spec.support.collector")
local core = require("game.sim.core")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local pool = require("spec.fuzz.pool")
local recipes = require("spec.fuzz.recipes")
local surface = require("spec.fuzz.surface")
local wild = require("spec.fuzz.wild")

local random = math.random

local CALLS, MAX_DEPTH, SLOW_SECONDS = 400, 3, 20
local NEEDS_GL = { "^gpu", "^crowd", "^units.ensure", "^units.upload", "^units.download",
  "^window", "^draw", "^camera:control" }

-- These cost milliseconds or undo much, so a round makes them only one time in so many.
local RARE = { ["gpu.release"] = 30, ["gpu.compile"] = 4, ["gpu.load"] = 8, ["crowd.new"] = 4,
  ["battle.new"] = 4, ["battle.load"] = 4, ["kernel:explain"] = 4, ["kernel.new"] = 4,
  ["kernel.bake"] = 40 }

-- Their job is to raise.
local REFUSERS = { ["data.refuse"] = true, ["records:__newindex"] = true }

-- The parts that a round takes together.
local THEMES = { "buffer view list math clock", "kernel list view buffer units", "units view",
  "store values view function", "world chunk walk function values view", "world chunk kernel",
  "grid view store list", "state view list world:s world:delete",
  "battle units view", "battle data function", "camera units view", "." }
local GL_THEMES = { "gpu view units", "gpu crowd units", "crowd gpu.canvas model",
  "window camera", "draw camera view nav.map" }

local STATE = {
  buffer = buffer.tostring,
  units = function(units) return units.snapshot() end,
  state = function(s) return select(2, pcall(s.hash, s)) end,
  world = function(w) return w:snapshot() end,
  battle = function(battle) return select(2, pcall(battle.hash, battle)) end,
}

local withGl, trace, failure
local functions, names, accepted = surface.modules(), {}, {}
local calls, depth, intrusions, intruding = 0, 0, 0, false
local theme = {}

local function excluded(name)
  for _, pattern in ipairs(withGl and {} or NEEDS_GL) do
    if name:find(pattern) then return true end
  end
end

local function register(name)
  if accepted[name] or excluded(name) then return end
  accepted[name], names[#names + 1] = 0, name
end

local function registerAll(found)
  for name in pairs(found) do register(name) end
  table.sort(names)
end

local walked = {}

-- Puts a result in the pool, with the objects that it holds.
local function absorb(value, level)
  local kind = surface.kind(value) or type(value) == "function" and "function"
  if kind then
    if kind ~= "function" and not walked[kind] then registerAll(surface.methods(value)) end
    walked[kind] = true
    pool.put(kind, value)
  end
  if kind == "battle" then absorb(value.units, level) end
  if kind == "units" then
    pool.put("buffer", value.mem)
    pool.put("view", value.fields[({ "x", "kind", "state" })[random(3)]])
  elseif not kind and type(value) == "table" and not getmetatable(value) then
    for _, key in ipairs(level == 0 and { "x", "z" } or {}) do absorb(value[key], 1) end
  end
end

local function fail(message) failure = failure or message end

local function judge(name, message)
  if type(message) ~= "string" then return fail(name .. " raised a " .. type(message)) end
  -- These pass on the errors of a script's own function, or of the Lua text in a save.
  if name:find("^kernel:") or name == "gpu.canvas:render" or message:find(" %?:%d") then return end
  if message:find("attempt to") or message:find("game/sim/.*bad argument.* expected")
    or message:find("table index is") or message:find("no integer representation") then
    fail(name .. " raised no clear message: " .. message)
  end
end

local function inCoroutine(fn, ...)
  local thread = coroutine.create(fn)
  local results = table.pack(coroutine.resume(thread, ...))
  while coroutine.status(thread) == "suspended" and random(4) > 1 do
    wild.intrude(true)
    results = table.pack(coroutine.resume(thread))
  end
  if random(2) == 1 then coroutine.close(thread) end
  return table.unpack(results, 1, results.n)
end

local function callFunction(fn, ...) return fn(...) end

-- The function to call, its arguments, and the object that a refusal must leave as it was.
local function prepare(name)
  local recipe = recipes.of[name] or function() end
  if functions[name] then
    local arguments = table.pack(recipe())
    return functions[name], arguments, name:find("^buffer") and arguments[1]
  end
  local kind, colon, key = name:match("^(.*)([.:])(.*)")
  local object = recipes.obtain(kind)
  if not object then return end
  local fn = kind == "function" and callFunction or surface.OPERATORS[key] or object[key]
  if colon == "." then return fn, table.pack(recipe(object)), object end
  return fn, table.pack(object, recipe(object)), object
end

-- Takes back what no script can do, and what would harm something other than the library.
local function restrain(name, arguments, object)
  local second = arguments[2]
  if name:find(":__") or name == "function:call" then
    arguments[1], arguments.n = object, math.max(arguments.n, 1)
  elseif name == "battle:step" and surface.kind(second) then
    arguments[2] = {} -- it would write its times over the object's own fields
  elseif (name == "state.write" or name == "kernel.bake") and arguments[1] ~= recipes.scratch then
    arguments[1] = type(arguments[1]) == "string" and recipes.scratch .. "/no/such/folder" or nil
  elseif recipes.restraints[name] then
    recipes.restraints[name](arguments)
  elseif name:find(":save$") and type(second) == "string" and second ~= recipes.scratch then
    arguments[2] = recipes.scratch .. "/no/such/folder"
  end
end

local repeatLast

local function invoke(name, fn, arguments, object)
  local state = STATE[surface.kind(object)]
  local intruded = intrusions
  local before = state and name ~= "battle:step" and random(3) == 1 and state(object)
  local indent = ("  "):rep(depth)
  trace:write(indent, name, "(", pool.describeAll(arguments, 1), ")\n"):flush()
  local start, protect = os.clock(), random(8) == 1 and inCoroutine or pcall
  function repeatLast() invoke(name, fn, arguments, object) end
  calls, depth = calls + 1, depth + 1
  if intruding and depth == 1 and random(4) == 1 then
    collectgarbage("restart") -- so that the call's first allocation runs the finalisers
  end
  local results = table.pack(protect(fn, table.unpack(arguments, 1, arguments.n)))
  depth = depth - 1
  if os.clock() - start > SLOW_SECONDS then fail(name .. " took too long") end
  trace:write(indent, results[1] and "--> " or "--! ", pool.describeAll(results, 2), "\n")

  if results[1] then
    register(name)
    accepted[name] = accepted[name] + 1
    for index = 2, results.n do absorb(results[index], 0) end
    if results[2] then pool.put(name, results[2]) end
    if type(results[2]) == "function" then recipes.states[results[2]] = results[3] end
  else
    local changed = before and before ~= state(object)
    if intrusions ~= intruded then return end
    judge(name, results[2])
    if changed then fail(name .. " raised, and yet changed its object") end
  end
end

-- Battle keeps its kernels, and to print them all at each bake would take most of a run.
local function hideBattleKernels()
  local baking = core.lasting("kernels")
  for k in pairs(baking) do
    if debug.getinfo(k.fn, "S").source:find("game.sim.battle") then baking[k] = nil end
  end
end

local function call(name, spoiled)
  local fn, arguments, object = prepare(name)
  if not fn then return end
  if spoiled then wild.spoilAll(arguments, recipes.most[name]) end
  restrain(name, arguments, object)
  if name == "kernel.bake" then hideBattleKernels() end
  invoke(name, fn, arguments, object)
end

function recipes.obtain(kind)
  for _ = 1, 20 do
    local object = pool.pick(kind)
    if object then return object end
    call(recipes.makers[kind] or error("the fuzzer has no maker for a " .. kind), false)
  end
end

local function step()
  local name = theme[random(#theme)]
  if random(RARE[name] or 1) > 1 then return end
  local function callOnce() call(name, random(5) <= 2) end
  local canvas = (name == "crowd:draw" or name:find("^draw%."))
    and recipes.obtain("gpu.canvas")
  if not (canvas and pcall(canvas.render, canvas, callOnce)) then callOnce() end
end

-- Notes that a script's own code ran inside a call, and may make a call from there.
function wild.intrude(calling)
  intrusions = intrusions + 1
  if not (calling and depth > 0 and depth < MAX_DEPTH) then return end
  local outer = depth
  local ok, message = xpcall(random(4) == 1 and repeatLast or step, debug.traceback)
  depth = outer
  if not ok then fail("the fuzzer failed: " .. tostring(message)) end
end

-- One of these is always waiting for the collector. It also brings an object back from the dead.
local Intruder = {}
function Intruder.__gc(self)
  if not intruding then return end
  if self.round == intruding then absorb(self.object, 0) end
  setmetatable({ round = intruding, object = pool.pick() }, Intruder)
  for _ = 1, depth > 0 and random(0, 2) or 0 do wild.intrude(true) end
end

local function themeOf(seed)
  local chosen = {}
  for _, name in ipairs(names) do
    for part in THEMES[seed % #THEMES + 1]:gmatch("%S+") do
      if name:find("^" .. part) then chosen[#chosen + 1] = name end
    end
  end
  return chosen
end

-- With `only`, it calls that function until it accepts a call.
local function round(seed, only)
  intruding = false
  pool.clear()
  U.reset()
  kernel.setThreads(1)
  kernel.setMode("best")
  kernel.setNative("auto")
  collectgarbage("incremental", 200, 100)
  collectgarbage()
  math.randomseed(seed)
  theme = only and { only } or themeOf(seed)
  if random(8) == 1 then absorb(U, 0) end
  if random(2) == 1 then
    collector.every(1)
    intruding = seed
    setmetatable({}, Intruder)
  end
  for _ = 1, CALLS do
    step()
    if failure or only and accepted[only] > 0 then break end
  end
  intruding = false
end

-- Makes an object of each kind, so that their methods are known before the first round.
local function discover()
  registerAll(functions)
  register("function:call")
  for kind, maker in pairs(recipes.makers) do
    local tries = 0
    while not (excluded(maker) or walked[kind]) do
      tries = tries + 1
      assert(tries < 20, maker .. " makes no " .. kind)
      pool.clear()
      math.randomseed(tries)
      recipes.obtain(kind)
    end
  end
end

local session = {}

-- Runs rounds from options.seed, until options.rounds or options.seconds, and prints each kind of
-- failure once. The file options.trace has the calls of the current round, in case of a crash.
function session.run(options)
  withGl, recipes.scratch = options.gl, options.trace .. ".file"
  recipes.withGl = withGl
  if withGl then table.move(GL_THEMES, 1, #GL_THEMES, #THEMES + 1, THEMES) end
  trace = assert(io.open(options.trace, "wb"))
  discover()
  trace:close()

  local start, seed, failures, seen = clock.now(), options.seed, 0, {}
  local function play(only)
    trace = assert(io.open(options.trace, "wb"))
    trace:write(("seed %d\n"):format(seed))
    round(seed, only)
    trace:close()
    if failure then
      local kind = failure:gsub("%d+", "")
      if not seen[kind] then
        print(("%sfailed with seed %d: %s"):format(helpers.readFile(options.trace), seed, failure))
      end
      seen[kind], failures, failure = true, failures + 1, nil
    end
    seed = seed + 1
  end
  repeat
    play()
  until seed - options.seed >= options.rounds or clock.now() - start >= options.seconds

  local total = 0
  for _, name in ipairs(table.move(names, 1, #names, 1, {})) do
    for _ = 1, REFUSERS[name] and 0 or 6 do
      if accepted[name] == 0 then play(name) end
    end
    total = total + accepted[name]
    if accepted[name] == 0 and not REFUSERS[name] then
      failures = failures + 1
      print(("failed: %s never accepted a call; see spec/fuzz/recipes"):format(name))
    end
  end
  print(("%d calls of %d functions, %d accepted, in %.1f s with seeds %d to %d: %d failures")
    :format(calls, #names, total, clock.now() - start, options.seed, seed - 1, failures))
  return failures == 0
end

return session
