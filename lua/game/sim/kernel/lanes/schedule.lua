-- Makes one list of all the instructions: loops get their moves and jumps, and a run
-- of nodes that some lanes do not need is skipped when no lane does.

local OPS = require("game.sim.core").kernel.ops

local schedule = {}

-- The search for skips must stay linear in the program's length. It may look at each node so many
-- times in all, and after that, or deep inside other skips, a skip passes only so many nodes.
local LOOKS, LONGEST_SKIP, LONGEST_DEEP_SKIP, DEEP = 16, 512, 32, 10

---@class kessrel.SkipSearch
---@field implies fun(a: kessrel.Instruction, b: kessrel.Instruction): boolean
---@field looks integer how many are left

--- Calls visit(node) for each register that an instruction reads.
---@param instruction table
---@param visit fun(node: kessrel.Instruction)
function schedule.eachRead(instruction, visit)
  for _, operand in ipairs(instruction) do
    if type(operand) == "table" and operand.op then visit(operand) end
  end
  if OPS[instruction.op].operands:find("h") then visit(instruction.home) end
end

local function move(into, from, at)
  return { from, op = into.truth and "COPY" or "MOVE", into = into, site = at }
end

--- Gives a loop the instructions that go before its first trip and after every one.
---@param loop kessrel.Instruction
local function addMoves(loop)
  local before, after, updates, at = {}, {}, {}, loop.site
  for _, kept in ipairs(loop.kept) do
    if kept.next then
      local op = kept.truth and "PICK" or "SELECT"
      after[#after + 1] = { kept.when, kept.next, kept, op = op, into = kept, site = at }
    else
      before[#before + 1] = { op = "NONE", into = kept, site = at }
      after[#after + 1] = { kept, kept.when, op = "EITHER", into = kept, site = at }
    end
  end
  for _, phi in ipairs(loop.phis) do
    local from = phi.next --[[@as kessrel.Instruction]]
    before[#before + 1] = phi.init and move(phi, phi.init, at)
    -- All PHIs change at once, so one that takes another's value takes a copy.
    if from ~= phi and from.op == "PHI" and from.scope == phi.scope then
      from = { from, op = phi.truth and "COPY" or "MOVE", truth = phi.truth, site = at }
      after[#after + 1] = from
    end
    if from ~= phi then updates[#updates + 1] = move(phi, from, at) end
  end
  loop.before, loop.after = before, table.move(updates, 1, #updates, #after + 1, after)
end

--- Numbers the nodes in order, and notes in `lastRead` where each is last needed.
---@param nodes table[]
---@param place integer
---@return integer
local function number(nodes, place)
  local function read(node) node.lastRead = place end
  for _, node in ipairs(nodes) do
    place = place + 1
    if node.home and not node.isLogic then read(node.home) end
    if node.body then
      addMoves(node)
      place = number(node.after, number(node.body, number(node.before, place)))
    else
      schedule.eachRead(node, read)
    end
    node.place = place
  end
  return place
end

--- Whether `node` is logic that is read after `last`.
local function outlives(node, last) return node.isLogic and (node.lastRead or 0) > last.place end

--- What skipping a node saves. One that looks at its own mask is nearly as quick as the skip.
local function weightOf(node)
  return (node.isLogic or OPS[node.op].operands:find("h")) and 0.4 or 1
end

--- The last of the nodes from `first` that can be skipped when no lane is in the first one's home.
--- Skipped lanes and comparisons hold anything, which no lane will look at. Logic must stay right
--- if it is read afterwards: that is possible only if it is empty whenever the home is.
---@return integer? last
local function regionEnd(search, nodes, first, limit)
  local implies, home, last, cost, inside = search.implies, nodes[first].home, first, 0, {}
  for k = first, limit do
    local node = nodes[k]
    if not node.isLogic then
      if inside[node.home] == nil then inside[node.home] = implies(node.home, home) end
      if not inside[node.home] then break end
      last = k
    end
  end
  search.looks = search.looks - (last - first)
  for k = last, first, -1 do
    local node = nodes[k]
    if k <= last and outlives(node, nodes[last]) and not implies(node, home) then
      last, cost = k - 1, 0
      while nodes[last].isLogic do last = last - 1 end
    elseif k <= last then
      cost = cost + weightOf(node)
    end
  end
  return cost >= 1 and last or nil
end

local place

local function placeLoop(search, loop, out)
  local inside, depth = loop.node.inside, loop.scope.depth - 1
  local start = { depth, op = "LOOP", site = loop.site, holds = {} }
  table.move(loop.phis, 1, #loop.phis, 1, start.holds)
  table.move(loop.kept, 1, #loop.kept, #start.holds + 1, start.holds)
  table.move(loop.before, 1, #loop.before, #out + 1, out)
  out[#out + 1] = start
  local top = #out + 1
  place(search, loop.body, 1, #loop.body, loop.active, out, 0)
  for _, instruction in ipairs(loop.after) do
    -- A value that is made after the PHI's last reader is made in the PHI's own register.
    local phi, from = instruction.into, instruction[1]
    local inPlace = instruction.op == "MOVE" and phi and from.scope == inside and not from.shares
      and from.place and from.place >= (phi.lastRead or 0)
    if inPlace then from.shares = phi else out[#out + 1] = instruction end
  end
  out[#out + 1] = { loop.active, top, depth, site = loop.site,
    op = loop.node.counted and "ONWARD" or "AGAIN" }
  start.finish = #out
end

---@param search kessrel.SkipSearch
---@param nodes kessrel.Instruction[]
---@param first integer
---@param last integer
---@param running kessrel.Instruction a mask that is not empty here
---@param out table[]
---@param depth integer the skips around them
function place(search, nodes, first, last, running, out, depth)
  local k = first
  while k <= last do
    local node = nodes[k]
    local longest = depth >= DEEP and LONGEST_DEEP_SKIP or search.looks > 0 and last or LONGEST_SKIP
    local stop = not node.isLogic and not search.implies(running, node.home)
      and regionEnd(search, nodes, k, math.min(last, k + longest))
    if stop then
      for _, each in ipairs(table.move(nodes, k, stop, 1, {})) do
        if outlives(each, nodes[stop]) and not each.emptied then
          out[#out + 1], each.emptied = { op = "NONE", into = each, site = node.site }, true
        end
      end
      local skip = { node.home, op = "SKIP", site = node.site }
      out[#out + 1] = skip
      place(search, nodes, k, stop, node.home, out, depth + 1)
      skip[2] = #out + 1
    elseif node.body then
      placeLoop(search, node, out)
    else
      out[#out + 1] = node
    end
    k = (stop or k) + 1
  end
end

--- The whole program, where its body starts, and where its fallback does. Places count from 1.
---@param plan kessrel.Plan
---@return kessrel.Instruction[], integer, integer
function schedule.run(plan)
  local function implies(a, b) return plan.ir.implies(a.node, b.node) end
  local out, starts = table.move(plan.prologue, 1, #plan.prologue, 1, {}), {}
  out[#out + 1] = { op = "END" }
  for k, body in ipairs(plan.bodies) do
    starts[k] = #out + 1
    local search = { implies = implies, looks = LOOKS * number(body, 0) }
    place(search, body, 1, #body, plan.of[plan.ir.ALL], out, 0)
    out[#out + 1] = { op = "END" }
  end
  return out, starts[1], starts[2] or #out + 1
end

return schedule
