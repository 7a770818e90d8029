-- What is known of masks at compile time: each is a Boolean function of the program's comparisons,
-- held as an ordered decision diagram. Equal functions get equal numbers, so the two sides of an
-- `if` rejoin to the very mask that they left. 0 is false and 1 is true.
--
-- A diagram can grow exponentially, so every question has a budget. "Unknown" is always safe.

local logic = {}

-- Steps for one question; and for each, once a compile has spent its total.
local BUDGET, TOTAL, LEAN_BUDGET = 3000, 300000, 12
local MAX_DEPTH = 200 -- of a question's recursion, which Lua 5.4.0 counts as C stack
local MAX_DIAGRAMS = 1 << 20 -- three numbers make one key

---@class kessrel.Logic
---@field fresh fun(): integer a function of which nothing is known
---@field choose fun(test: integer, yes: integer, no: integer): integer? nil if it is unknown

---@return kessrel.Logic
function logic.new()
  -- Later comparisons lie nearer the root, so narrowing a path by one more costs one step.
  local variable, low, high = { [0] = 0, 0 }, {}, {}
  local unique, answers, variables, budget, spent = {}, {}, 0, 0, 0

  local function diagram(v, no, yes)
    if no == yes then return no end
    local key = v << 42 | no << 21 | yes
    local id = unique[key]
    if not id then
      id = #variable + 1
      variable[id], low[id], high[id], unique[key] = v, no, yes, id
    end
    return id
  end

  local function choose(f, g, h, depth)
    if f == 1 or g == h then return g end
    if f == 0 then return h end
    if g == f then g = 1 end
    if h == f then h = 0 end
    if g == 1 and h == 0 then return f end
    local key = f << 42 | g << 21 | h
    if answers[key] then return answers[key] end
    budget, spent = budget - 1, spent + 1
    if budget < 0 or depth == MAX_DEPTH then return nil end

    local v = math.max(variable[f], variable[g], variable[h])
    local f0, f1, g0, g1, h0, h1 = f, f, g, g, h, h
    if variable[f] == v then f0, f1 = low[f], high[f] end
    if variable[g] == v then g0, g1 = low[g], high[g] end
    if variable[h] == v then h0, h1 = low[h], high[h] end
    local no = choose(f0, g0, h0, depth + 1)
    local yes = no and choose(f1, g1, h1, depth + 1)
    if not yes then return nil end
    answers[key] = diagram(v, no, yes)
    return answers[key]
  end

  return {
    fresh = function()
      variables = variables + 1
      return diagram(variables, 0, 1)
    end,
    choose = function(test, yes, no)
      budget = #variable >= MAX_DIAGRAMS and 0 or spent < TOTAL and BUDGET or LEAN_BUDGET
      return choose(test, yes, no, 0)
    end,
  }
end

return logic
