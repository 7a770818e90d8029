-- The lanes that have reached one place in a function, with what their registers hold there.

local heap = require("game.sim.kernel.front.heap")
local reader = require("game.sim.kernel.reader")
local value = require("game.sim.kernel.front.value")

local state = {}

---@class kessrel.State
---@field mask kessrel.Node
---@field [integer] kessrel.Value the registers, from 0; after a return, the results
---@field count? integer the number of results, after a return
---@field open? {first: integer, list: kessrel.List} all that a call or `...` has just given
---@field target? integer where it is bound for, after a jump

--- One call of a function. All of its returns are bound for the place after its last instruction.
---@class kessrel.Frame
---@field proto kessrel.Proto
---@field binding kessrel.Binding the function, or for a closure the one that it is written in
---@field closure? kessrel.Made
---@field varargs? kessrel.List
---@field tests integer how many comparisons the prologue had when it began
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
    if from[register] and reader.needs(live, register) then visit(register) end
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

--- What `register` holds once the arrivals have joined. Those that agree on it cost one choice.
---@param g kessrel.Context
---@param arrivals kessrel.State[]
---@param register integer
---@return kessrel.Value?
local function joinRegister(g, arrivals, register)
  local first, differs = arrivals[1][register], false
  for _, arrival in ipairs(arrivals) do
    if not arrival[register] then return nil end
    differs = differs or arrival[register] ~= first
  end
  if not differs then return first end

  local groups, byKey, base = {}, {}, nil
  for _, arrival in ipairs(arrivals) do
    local v = arrival[register]
    local key = v.only == value.INT and v.int or v.only == value.FLOAT and v.float
      or v.only == value.REF and not v.refs[2] and v.refs[1] or v
    if byKey[key] then
      byKey[key].mask = g:either(byKey[key].mask, arrival.mask)
    else
      byKey[key] = { value = v, mask = arrival.mask }
      groups[#groups + 1] = byKey[key]
      -- Constant integers that are merged into a float cost nothing to keep as floats too.
      base = base or v[value.FLOAT] and byKey[key]
    end
  end
  base = base or groups[1]
  local joined = value.narrow(g, base.value, base.mask)
  for _, group in ipairs(groups) do
    if group ~= base then
      joined = value.merge(g, group.mask, value.narrow(g, group.value, group.mask), joined)
    end
  end
  return joined
end

--- One state from all that reach `pc`. It becomes the path.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param pc integer
---@param arrivals kessrel.State[]
---@return kessrel.State
function state.join(g, frame, pc, arrivals)
  local joined = arrivals[1]
  g.path, joined.target = joined.mask, pc
  if #arrivals == 1 then return joined end

  joined = { mask = g.NONE, target = pc }
  for k = #arrivals, 1, -1 do
    joined.mask = g:either(joined.mask, arrivals[k].mask)
    joined.count = arrivals[k].count and math.max(joined.count or 0, arrivals[k].count)
  end
  for _, results in ipairs(joined.count and arrivals or {}) do
    for place = results.count + 1, joined.count do results[place] = value.constant(g, nil) end
    results.count = joined.count
  end
  g.path = joined.mask
  g:spend(#arrivals * (frame.proto.registers // 16 + 1))
  state.eachNeeded(frame, pc, arrivals[1], function(register)
    joined[register] = joinRegister(g, arrivals, register)
  end)
  heap.settle(g)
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
