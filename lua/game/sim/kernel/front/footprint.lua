-- What each access claims about its index, so that C can judge at every run whether iterations are
-- independent. A claim may assume the ordinary, such as that a slot read from an f32 is whole:
-- where the judgement rests on one, the lanes check it, and a broken claim is a fault, not a wrong
-- byte.

local ir = require("game.sim.kernel.ir")
local memory = require("game.sim.kernel.front.memory")

local footprint = {}

local BUDGET, MAX_DEPTH = 400, 100 -- nodes visited for one index, and on one way down from it
local SURVEYED_ENTRIES = 16 -- each costs the prologue an instruction or two
local FAR = 1 << 40 -- a bound past this says nothing

---@class kessrel.Survey
---@field g kessrel.Context
---@field budget integer
---@field depth integer
---@field wraps table<kessrel.Claim, true>
---@field sawIndex? boolean
---@field must boolean pin whatever a claim needs
---@field open table<kessrel.Node, true> the PHIs being claimed for
---@field handing? kessrel.Node the PHI whose `next` this is, with only SELECTs between
---@field tightening table<kessrel.Node, true>
local Survey = {}
Survey.__index = Survey

local function gcd(a, b)
  while b ~= 0 do a, b = b, a % b end
  return math.abs(a)
end

---@return kessrel.Claim
function Survey:make(scale, low, high, modulus, residue)
  local function near(bound)
    return bound and not (bound.value and (bound.value > FAR or bound.value < -FAR)) and bound
      or nil
  end
  if math.abs(scale) > memory.MAX_SCALE then return self:make(0) end
  if not (modulus and modulus <= memory.MAX_SCALE)
    or modulus == 0 and not (near(low) and near(high)) then
    modulus, residue = 1, nil
  end
  return {
    scale = scale, low = near(low), high = near(high), modulus = modulus,
    residue = residue or self.g:int(0),
  }
end

function Survey:pair(op, a, b) return a and b and self.g:op(op, a, b) or nil end

--- Notes that a huge number has gone into a claim. It then holds only modulo 2^64, which is enough
--- for sums and products, but says nothing of order.
---@param claim kessrel.Claim
---@param wraps any
---@return kessrel.Claim
function Survey:wrapping(claim, wraps)
  self.wraps[claim] = wraps and true or nil
  if wraps and claim.modulus > 0 then claim.modulus = claim.modulus & -claim.modulus end
  return claim
end

--- The claim, if it can be compared with another; or else none.
---@param claim kessrel.Claim
---@return kessrel.Claim
function Survey:ordered(claim)
  local isOneNumber = claim.scale == 0 and claim.low and claim.low == claim.high
  return self.wraps[claim] and not isOneNumber and self:wrapping(self:make(0), true) or claim
end

--- The same claim with `i` folded into its bounds.
---@param claim kessrel.Claim
---@return kessrel.Claim
function Survey:flatten(claim)
  claim = self:ordered(claim)
  local g, scale = self.g, claim.scale
  if scale == 0 then return claim end
  g.ends = g.ends or {
    g:add({ op = "CELL", cell = 0, lo = 0, hi = 0x7fffffff }, g.PER_RUN, g.prologue),
    g:add({ op = "CELL", cell = 1, lo = -1, hi = 0x7fffffff }, g.PER_RUN, g.prologue),
  }
  local least = g:op("IMUL", g.ends[scale > 0 and 1 or 2], g:int(scale))
  local most = g:op("IMUL", g.ends[scale > 0 and 2 or 1], g:int(scale))
  return self:make(0, self:pair("IADD", claim.low, least), self:pair("IADD", claim.high, most),
    gcd(claim.modulus, scale), claim.residue)
end

---@return kessrel.Claim
function Survey:sum(a, b)
  return self:wrapping(self:make(a.scale + b.scale, self:pair("IADD", a.low, b.low),
    self:pair("IADD", a.high, b.high), gcd(a.modulus, b.modulus),
    self:pair("IADD", a.residue, b.residue)), self.wraps[a] or self.wraps[b])
end

---@param factor integer
---@return kessrel.Claim
function Survey:times(a, factor)
  if factor < -memory.MAX_SCALE or factor > memory.MAX_SCALE then
    return self:wrapping(self:make(0), true)
  end
  local by = self.g:int(factor)
  local low, high = self:pair("IMUL", a.low, by), self:pair("IMUL", a.high, by)
  if factor < 0 then low, high = high, low end
  return self:wrapping(self:make(a.scale * factor, low, high, a.modulus * math.abs(factor),
    self:pair("IMUL", a.residue, by)), self.wraps[a])
end

--- What holds of both. `lower` and `upper` name how the bounds combine; IMIN and IMAX by default.
---@return kessrel.Claim
function Survey:hull(a, b, lower, upper)
  local wraps = self.wraps[a] or self.wraps[b]
  a, b = self:ordered(a), self:ordered(b)
  if a.scale ~= b.scale then a, b = self:flatten(a), self:flatten(b) end
  local apart = a.residue == b.residue and 0
    or a.residue.value and b.residue.value and a.residue.value - b.residue.value or 1
  return self:wrapping(self:make(a.scale,
    self:pair(lower or "IMIN", a.low, b.low) or lower == "IMAX" and (a.low or b.low),
    self:pair(upper or "IMAX", a.high, b.high) or upper == "IMIN" and (a.high or b.high),
    gcd(gcd(a.modulus, b.modulus), apart), a.residue), wraps)
end

--- Whether an integer that is the same on every lane comes from one that is far past any index.
---@param node kessrel.Node
---@param depth integer
---@return boolean
local function isHuge(node, depth)
  if node.lo >= -FAR and node.hi <= FAR then return false end
  if node.op == "CELL" then return node.value ~= nil or node.hi == math.maxinteger end
  for _, operand in ipairs(depth < 4 and not node.op:find("^TO") and node or {}) do
    if ir.isNode(operand) and not operand.truth
      and isHuge(operand --[[@as kessrel.Node]], depth + 1) then
      return true
    end
  end
  return false
end

---@param node kessrel.Node the same on every lane
---@param isFloat boolean
---@return kessrel.Claim
function Survey:uniform(node, isFloat)
  local g = self.g
  if not isFloat then return self:wrapping(self:make(0, node, node, 0, node), isHuge(node, 0)) end
  if node.value and (node.value ~= node.value or math.abs(node.value) > FAR) then
    return self:make(0)
  end
  local low, high = g:op("TOINT", g:op("FLOOR", node)), g:op("TOINT", g:op("CEIL", node))
  return self:make(0, low, high, low == high and 0 or 1, low)
end

--- For each operation, its claim from those of its operands. `of(k)` is operand k's, or node k's.
---@type table<string, fun(survey: kessrel.Survey, node: any, of: function, path): any>
local RULES = {}

function RULES.IADD(survey, _, of) return survey:sum(of(1), of(2)) end
function RULES.ISUB(survey, _, of) return survey:sum(of(1), survey:times(of(2), -1)) end
function RULES.FNEG(survey, _, of) return survey:times(of(1), -1) end
function RULES.IMIN(survey, _, of) return survey:hull(of(1), of(2), "IMIN", "IMIN") end
function RULES.IMAX(survey, _, of) return survey:hull(of(1), of(2), "IMAX", "IMAX") end
function RULES.SHL(survey, node, of) return node[2] <= 30 and survey:times(of(1), 1 << node[2]) end
function RULES.TOINDEX(_, _, of) return of(1) end

function RULES.FLOOR(survey, _, of)
  local a = of(1)
  return survey:make(a.scale, a.low, a.high)
end

function RULES.IMUL(survey, node, of)
  local g, a, by = survey.g, of(1), node[2]
  if by.variance > g.PER_RUN then return nil end
  g.bindings:pin(g, by, survey.must)
  local factor = by.value and math.tointeger(by.value)
  if factor then return survey:times(a, factor) end
  a = survey:flatten(a)
  if isHuge(by, 0) and node.op ~= "FMUL" then return survey:wrapping(survey:make(0), true) end
  if node.op == "FMUL" or not (a.low and a.high) then return nil end
  local first, second = g:op("IMUL", a.low, by), g:op("IMUL", a.high, by)
  return survey:make(0, g:op("IMIN", first, second), g:op("IMAX", first, second))
end

function RULES.IDIV(survey, node, of)
  local divisor = type(node[2]) == "number" and 1 << node[2] or node[2].value
  if not divisor or divisor <= 0 or node.op == "SHR" and node[1].lo < 0 then return nil end
  local a, by = survey:flatten(of(1)), survey.g:int(divisor)
  return survey:make(0, survey:pair("IDIV", a.low, by), survey:pair("IDIV", a.high, by))
end

function RULES.IMOD(survey, node, of)
  local g = survey.g
  if node[2].variance > g.PER_RUN then return nil end
  local a, by, zero, one = survey:flatten(of(1)), of(2), g:int(0), g:int(1)
  -- A hash wraps before it is reduced, and is then no multiple of what it was multiplied by.
  local mayWrap = node[1].lo == math.mininteger
  local modulus = not mayWrap and by.modulus == 0 and by.low.value and gcd(a.modulus, by.low.value)
  return survey:make(0, survey:pair("IMIN", zero, survey:pair("IADD", by.low, one)),
    survey:pair("IMAX", zero, survey:pair("ISUB", by.high, one)), modulus, a.residue)
end

-- `x % 2^k`, and `x & ~3`.
function RULES.AND(survey, node, of)
  local bits = node[2].value
  if not bits or bits == 0 then return nil end
  local g, low, high = survey.g, survey.g:int(node.lo), survey.g:int(node.hi)
  if bits & bits + 1 ~= 0 then
    return survey:make(0, low, high, math.abs(bits & -bits), g:int(0))
  end
  local a = survey:flatten(of(1))
  return survey:make(0, low, high, gcd(a.modulus, bits + 1), a.residue)
end

function RULES.SELECT(survey, node, of, path)
  local choose, mask = survey.g.logic.choose, node[1].truth
  -- A PHI that is handed on as it was adds nothing to its own claim.
  if node[3] == survey.handing then return of(2, choose(mask, path, 0)) end
  if node[2] == survey.handing then return of(3, choose(mask, 0, path)) end
  return survey:hull(of(2, choose(mask, path, 0)), of(3, choose(mask, 0, path)))
end

-- `i << 2 | c` is a sum, as the two have no bit in common.
function RULES.OR(survey, node, of)
  for place = 1, 2 do
    local high, low = of(place), node[3 - place]
    local step = gcd(gcd(high.scale, high.modulus), high.residue.value or 1)
    if low.lo >= 0 and low.hi < step & -step then return survey:sum(high, of(3 - place)) end
  end
end

function RULES.LOOKUP(survey, node)
  local cells, claim = node[2], nil
  if cells.count > SURVEYED_ENTRIES then return nil end
  for k = 1, cells.count do
    local cell = cells.nodes[k]
    local isFloat = cell and (math.type(cell.value) == "float"
      or cell.input and cell.input.demand == "NUMBER")
    local entry = cell and survey:uniform(cell, isFloat)
    claim = claim and entry and survey:hull(claim, entry) or claim or entry
  end
  return claim
end

function RULES.KEPT(_, _, of) return of("next") end

--- 1 if `node` is `phi` with something positive added, -1 if negative, 0 if it is `phi`.
local function drift(node, phi, depth)
  if node == phi then return 0 end
  if depth > 6 then return nil end
  if node.op == "SELECT" then
    local a, b = drift(node[2], phi, depth + 1), drift(node[3], phi, depth + 1)
    return a and b and a * b >= 0 and (a ~= 0 and a or b) or nil
  end
  local sign = (node.op == "IADD" or node.op == "FADD") and 1
    or (node.op == "ISUB" or node.op == "FSUB") and -1
  local before = sign and node[2].value and drift(node[1], phi, depth + 1)
  if not before then return nil end
  sign = node[2].value < 0 and -sign or sign
  return before * sign >= 0 and sign or nil
end

function RULES.PHI(survey, node, of)
  if not node.init then return nil end
  local start = of("init")
  local bounds = survey.g.counters[node]
  if bounds then
    local limit, step = of(bounds.limit), bounds.step.value and math.tointeger(bounds.step.value)
    if start.scale ~= limit.scale then
      start, limit = survey:flatten(start), survey:flatten(limit)
    end
    local span = survey:hull(start, limit)
    if step and step > 0 then span.low, span.high = start.low, limit.high end
    if step and step < 0 then span.low, span.high = limit.low, start.high end
    return survey:make(start.scale, span.low, span.high, step and gcd(start.modulus, step),
      start.residue)
  end
  -- What comes round has passed the loop's own test, as in `repeat ... until c >= 4`.
  survey.handing = node
  local sign, round = drift(node.next, node, 0), of("next", survey.g.going[node.scope].next.truth)
  if not sign then return survey:hull(start, round) end
  local span = round.scale == start.scale and survey:hull(start, round) or {}
  return survey:make(start.scale, sign >= 0 and start.low or span.low, sign <= 0 and start.high
    or span.high)
end

for op, like in pairs({
  FADD = "IADD", FSUB = "ISUB", FMIN = "IMIN", FMAX = "IMAX", FMUL = "IMUL", IMUL32 = "IMUL",
  FMOD = "IMOD", SAR = "IDIV", SHR = "IDIV", TOOFFSET = "TOINDEX", TOFLOAT = "TOINDEX",
  TOINT = "FLOOR", NARROW = "FLOOR", CEIL = "FLOOR", TRUNC = "FLOOR",
}) do
  RULES[op] = RULES[like]
end

local TAKES_FLOATS = { TOINDEX = true, TOOFFSET = true, TOINT = true, NARROW = true,
  TOFLOAT = false }

--- Tightens a claim by the comparisons of `node` that the path has settled, as in `while c < 4`.
---@param claim kessrel.Claim
---@param node kessrel.Node
---@param isFloat boolean
---@param path integer
---@return kessrel.Claim
function Survey:tighten(claim, node, isFloat, path)
  local g = self.g
  for _, test in ipairs(g.tests[node] or {}) do
    local ordered = test.op == "ILT" or test.op == "FLT" or test.op == "FLE"
    local holds = ordered and g.logic.choose(path, test.truth, 1) == 1
    if holds or ordered and g.logic.choose(path, test.truth, 0) == 0 then
      local first = test[1] == node
      local bound = test[first and 2 or 1] --[[@as kessrel.Node]]
      local other = self:ordered(self:claim(bound, isFloat, path))
      claim = self:ordered(claim)
      local gap = g:int(holds == (test.op ~= "FLE") and 1 or 0)
      if claim.scale == 0 then other = self:flatten(other) end
      if other.scale == claim.scale and first == holds then
        local high = self:pair("ISUB", other.high, gap)
        claim.high = self:pair("IMIN", claim.high, high) or claim.high or high
      elseif other.scale == claim.scale then
        local low = self:pair("IADD", other.low, isFloat and g:int(0) or gap)
        claim.low = self:pair("IMAX", claim.low, low) or claim.low or low
      end
    end
  end
  return claim
end

---@param node kessrel.Node
---@param isFloat boolean
---@param path integer what is known, in logic.lua
---@return kessrel.Claim
function Survey:claim(node, isFloat, path)
  local g = self.g
  if node.variance <= g.PER_RUN then return self:uniform(node, isFloat) end
  self.budget = self.budget - 1
  if self.budget < 0 or self.depth == MAX_DEPTH or self.open[node] then return self:make(0) end
  local handing = self.handing
  self.depth = self.depth + 1
  self.open[node] = node.op == "PHI" or nil
  if node.op ~= "SELECT" or g.like[node] then self.handing = nil end
  local claim
  if node.op == "INDEX" then
    claim, self.sawIndex = self:make(1, g:int(0), g:int(0), 0, g:int(0)), true
  elseif g.like[node] then
    claim = self:claim(g.like[node], true, path)
  elseif RULES[node.op] then
    local takesFloats = TAKES_FLOATS[node.op]
    if takesFloats == nil then takesFloats = isFloat end
    claim = RULES[node.op](self, node, function(operand, known)
      return self:claim((node[operand] or operand) --[[@as any]], takesFloats, known or path)
    end, path)
  end
  claim = claim or self:make(0)
  if claim.scale == 0 then
    local range = self:make(0, g:int(node.lo), g:int(node.hi))
    claim.low, claim.high = claim.low or range.low, claim.high or range.high
  end
  self.open[node], self.handing = nil, nil
  if claim.modulus ~= 0 and not self.tightening[node] then
    self.tightening[node] = true
    claim = self:tighten(claim, node, isFloat, path)
    self.tightening[node] = nil
  end
  self.handing, self.depth = handing, self.depth - 1
  return claim
end

--- What the path says of the run as a whole. It lets `if even then a[i] = b[i - 1] else b[i] = ...`
--- be judged one side at a time.
---@param g kessrel.Context
---@param path kessrel.Node
---@return kessrel.Node
local function enabledBy(g, path)
  local enabled = g.ALL
  g:spend(#g.uniformTests // 4)
  for _, test in ipairs(g.uniformTests) do
    if g:implies(path, test) then
      enabled = g:both(enabled, test)
    elseif g:excludes(path, test) then
      enabled = g:except(enabled, test)
    end
  end
  return enabled.variance <= g.PER_RUN and enabled or g.ALL
end

---@param g kessrel.Context
---@param use kessrel.Use
---@return kessrel.Claim
local function claimOf(g, use)
  local access = use.access
  local function surveyed(must)
    local survey = setmetatable(
      { g = g, budget = BUDGET, depth = 0, must = must, open = {}, tightening = {}, wraps = {} },
      Survey)
    local claim = use.index and survey:claim(use.index, false, use.path.truth) or survey:make(0)
    g:spend((BUDGET - math.max(survey.budget, 0)) // 2)
    return access.scale and survey:flatten(claim) or claim, survey.sawIndex
  end
  -- A write that has nothing to do with `i` can only be for a run of one, which needs no claim.
  local writes = access.role == "write"
  local claim, sawIndex = surveyed(writes and (access.scale or 0) ~= 0)
  if writes and sawIndex and not access.scale then claim = surveyed(true) end
  claim.scale = access.scale or claim.scale
  claim.low, claim.high = claim.low or g:int(math.mininteger), claim.high or g:int(math.maxinteger)
  return claim
end

--- Gives every access its port. Accesses with equal claims share one.
---@param g kessrel.Context
---@return kessrel.Port[]
function footprint.ports(g)
  local ports, byKey, enabled = {}, {}, {}
  for _, use in ipairs(g.uses) do
    local access = use.access
    g.site = access.site
    enabled[use.path] = enabled[use.path] or enabledBy(g, use.path)
    local port = claimOf(g, use) --[[@as kessrel.Port]]
    port.enabled, port.access, port.number = enabled[use.path], access, #ports
    local key = table.concat({
      access.memory.number, access.type, access.role, port.scale, port.modulus, port.low.id,
      port.high.id, port.residue.id, port.enabled.id,
    }, " ")
    if not byKey[key] then byKey[key], ports[#ports + 1] = port, port end
    access.port = byKey[key]
  end
  return ports
end

return footprint
