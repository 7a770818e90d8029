-- Ground for any game: a map of costs and heights, and flow fields that lead over it. This file
-- makes, solves and saves them. What a unit asks of them is in nav/queries.lua.

local core = require("game.sim.core")
local data = require("game.sim.data")
local queries = require("game.sim.nav.queries")
local view = require("game.sim.view")

local MAX_SIDE, MAX_CELLS = core.nav.MAX_SIDE, core.nav.MAX_CELLS

---@class kessrel.Map: kessrel.MapQueries
---@field width integer in cells, along X
---@field depth integer in cells, along Z
---@field cellSize number in metres
---@field cost kessrel.View a u8 for each cell: 0 is a wall, and n is n times as slow as 1
---@field height kessrel.View an f32 for each cell
local Map = {}

---@class kessrel.Flow: kessrel.FlowQueries
---@field map kessrel.Map
---@field field kessrel.FlowField private
---@field package solver userdata
---@field package lists table<string, kessrel.View> all that it holds
local Flow = {}

for name, method in pairs(queries.map) do Map[name] = method end
for name, method in pairs(queries.flow) do Flow[name] = method end

--- A save goes only into a map of the same size and scale.
---@param map kessrel.Map
---@return string
local function shape(map)
  local metres = ("%.14g"):format(map.cellSize):gsub("[^-+0-9e]+", ".")
  return ("%d by %d cells of %s m"):format(map.width, map.depth, metres)
end

local MAP = {
  __name = "game.sim.nav.map",
  __index = Map,
  __state = function(map) return { cost = map.cost, height = map.height }, shape(map) end,
}

local FLOW = {
  __name = "game.sim.nav.flow",
  __index = Flow,
  __state = function(flow) return flow.lists, shape(flow.map) end,
}

---@param self any
---@param metatable table
---@param call string
local function checkSelf(self, metatable, call)
  if getmetatable(self) ~= metatable then
    error(("%s: self must be a %s; call it with a colon"):format(call, call:match("^[^:]*")), 3)
  end
end

--- A flow with no way anywhere, until its first solve ends.
---@return kessrel.Flow
function Map:flow()
  checkSelf(self, MAP, "map:flow")
  local solver, lists, origin, stride = core.nav.solver(self.width, self.depth)
  local field = {
    distances = lists.distances, aims = lists.aims, origin = origin, stride = stride,
    straight = 2.0 * core.nav.STRAIGHT, noWay = core.nav.NO_WAY,
  }
  return setmetatable({ map = self, field = field, solver = solver, lists = lists }, FLOW)
end

local BUDGET = data.optional(data.number(0, math.huge), math.huge)

---@param flow kessrel.Flow
---@param budget number
---@param call string
---@return boolean
local function resume(flow, budget, call)
  local done = core.nav.resume(flow.solver, budget)
  if done == nil then error(call .. ": the solve came from a damaged save; solve again", 3) end
  return done
end

--- Starts afresh, with the costs as they stand. The old field stays until this one is done.
---@param goals integer[]|kessrel.View cells
---@param budget? number the most cells to settle now
---@return boolean done
function Flow:solve(goals, budget)
  checkSelf(self, FLOW, "flow:solve")
  budget = BUDGET(budget, "flow:solve: budget")
  local problem = core.nav.start(self.solver, self.map.cost, goals)
  if problem then error("flow:solve: " .. problem, 2) end
  return (resume(self, budget, "flow:solve"))
end

--- Goes on with the solve that is under way, if there is one.
---@param budget? number
---@return boolean done
function Flow:resume(budget)
  checkSelf(self, FLOW, "flow:resume")
  return (resume(self, BUDGET(budget, "flow:resume: budget"), "flow:resume"))
end

local OPTIONS = data.record({
  width = data.integer(1, MAX_SIDE),
  depth = data.integer(1, MAX_SIDE),
  cellSize = data.optional(data.number(1e-6, 1e6), 1),
})

---@class kessrel.nav
local nav = {}

--- Open, level ground, centred on the origin.
---@param options {width: integer, depth: integer, cellSize: number?}
---@return kessrel.Map
function nav.map(options)
  if rawequal(options, nav) then error("call nav.map with a dot, not a colon", 2) end
  local ok, map = pcall(OPTIONS, options, "options")
  if not ok then error("nav.map: " .. map, 2) end
  local cells = map.width * map.depth
  if cells > MAX_CELLS then
    error(("nav.map: a map may have %d cells, and %d by %d is %d")
      :format(MAX_CELLS, map.width, map.depth, cells), 2)
  end
  map.cost, map.height = view.new("u8", cells, 1), view.new("f32", cells)
  return setmetatable(map, MAP)
end

return nav
