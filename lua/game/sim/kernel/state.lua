-- The lanes that have reached one place in a function, with what their registers hold there.

local flow = require("game.sim.kernel.flow")
local value = require("game.sim.kernel.value")

local state = {}

---@class kessrel.State
---@field mask kessrel.Node
---@field [integer] kessrel.Value the registers, from 0; after a return, the results, from 1
---@field count? integer the number of results, after a return
---@field ragged? boolean
---@field target? integer where it is bound for, after a jump

--- One call of a function. All of its returns are bound for the place after its last instruction.
---@class kessrel.Frame
---@field proto kessrel.Proto
---@field binding kessrel.Binding
---@field parent? kessrel.Frame
---@field depth integer
---@field key string names it among all the calls of a kernel
---@field caller? kessrel.Site
---@field hidden? boolean its lines are ours, not the user's

--- Calls visit(register) for each register that is needed at `pc`, in order.
---@param frame kessrel.Frame
---@param pc integer
---@param from kessrel.State
---@param visit fun(register: integer)
function state.eachNeeded(frame, pc, from, visit)
  local live = from.count and -1 or frame.proto.live[pc]
  for register = 0, from.count or frame.proto.registers - 1 do
    if from[register] and flow.needs(live, register) then visit(register) end
  end
end

--- The same registers, for the lanes of `mask`.
---@param frame kessrel.Frame
---@param from kessrel.State
---@param mask kessrel.Node
---@return kessrel.State
function state.fork(frame, from, mask)
  return table.move(from, 0, frame.proto.registers - 1, 0, { mask = mask })
end

local function pad(g, results, count)
  for place = results.count + 1, count do results[place] = value.constant(g, nil) end
  results.count, results.ragged = count, results.ragged or results.count ~= count
end

--- One state from all that reach `pc`. It becomes the path.
---@param g kessrel.Graph
---@param frame kessrel.Frame
---@param pc integer
---@param arrivals kessrel.State[]
---@return kessrel.State
function state.join(g, frame, pc, arrivals)
  local joined = arrivals[1]
  for k = 2, #arrivals do
    local old, new = joined, arrivals[k]
    joined = { mask = g:either(old.mask, new.mask) }
    if old.count then
      joined.count = math.max(old.count, new.count)
      pad(g, old, joined.count)
      pad(g, new, joined.count)
      joined.ragged = old.ragged or new.ragged
    end
    g.path = joined.mask
    state.eachNeeded(frame, pc, old, function(register)
      local a, b = new[register], old[register]
      joined[register] = a == b and a
        or a and value.merge(g, new.mask, value.narrow(g, a, new.mask),
          value.narrow(g, b, old.mask))
    end)
  end
  g.path, joined.target = joined.mask, pc
  return joined
end

--- Splits off the states that are bound for `pc`.
---@param states kessrel.State[]
---@param pc integer
---@return kessrel.State[] bound
---@return kessrel.State[] others
function state.take(states, pc)
  local bound, others = {}, {}
  for _, each in ipairs(states) do table.insert(each.target == pc and bound or others, each) end
  return bound, others
end

return state
