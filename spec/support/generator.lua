-- Writes random kernels over the whole language. Each is a chunk that returns `function(i, ...)`,
-- for the environment of scenery.lua. Its iterations are independent, and it seldom faults.

local forms = require("spec.support.forms")

local FLOATS, INTS, TYPES, LEAVES = forms.FLOATS, forms.INTS, forms.TYPES, forms.LEAVES
local FORMS, RISKS, STORES, BOUNDS = forms.FORMS, forms.RISKS, forms.STORES, forms.BOUNDS

local Writer = {}
Writer.__index = Writer

local function pick(list) return list[math.random(#list)] end
local function chance(p) return math.random() < p end

function Writer:fresh(prefix)
  self.names = self.names + 1
  return prefix .. "_" .. self.names
end

function Writer:variable(sort, assignable)
  local found = {}
  for _, each in ipairs(self.scope) do
    local fits = each.sort == sort or not assignable and each.sort == ({ N = "I", W = "V" })[sort]
    -- A function that calls a variable which can be assigned might call itself.
    if self.inClosure and each.sort == "F" and not each.fixed then fits = false end
    if fits and not (assignable and each.fixed) then found[#found + 1] = each.name end
  end
  return found[1] and found[math.max(math.random(#found), math.random(#found))]
end

function Writer:declare(sort, fixed)
  local name = self:fresh(sort:lower())
  self.scope[#self.scope + 1] = { name = name, sort = sort, fixed = fixed }
  return name
end

function Writer:expand(form, depth)
  local inClosure = self.inClosure
  self.inClosure = inClosure or form:find("function%(n%)")
  local text = form:gsub("%$(%a)", function(sort)
    if sort == "t" then return pick(TYPES) end
    if sort == "h" then return self.helpers[1] and pick(self.helpers) or "math.max" end
    return self:expression(sort, depth)
  end)
  self.inClosure = inClosure
  return text
end

function Writer:expression(sort, depth)
  if depth > 0 and chance(0.8) then
    -- A fault that every index meets may be raised as a refusal, so risks stay behind a test.
    if sort == "N" and self.risky and chance(0.05) then
      return self:expand("(u8[i] > 240 and " .. pick(RISKS) .. " or 1)", depth - 1)
    end
    return self:expand(pick(FORMS[sort]), depth - 1)
  end
  local name = chance(0.6) and self:variable(sort)
  if name then return name end
  if (sort == "N" or sort == "I") and chance(0.35) then
    return "(" .. pick(sort == "N" and chance(0.6) and FLOATS or INTS) .. ")"
  end
  return self:expand(pick(LEAVES[sort == "N" and chance(0.3) and "I" or sort]), 0)
end

function Writer:line(form)
  self.lines[#self.lines + 1] = self:expand(form, math.random(0, 3))
end

function Writer:block(depth, declarations)
  local size = #self.scope
  for _, each in ipairs(declarations or {}) do self.scope[#self.scope + 1] = each end
  for _ = 1, math.random(1, 3) do self:statement(depth) end
  for k = #self.scope, size + 1, -1 do self.scope[k] = nil end
end

function Writer:loopBody(depth, ...)
  local outer = self.label
  self.label = self:fresh("continue")
  self:line("do")
  self:block(depth - 1, { ... })
  self:line("end ::" .. self.label .. "::")
  self.label = outer
end

local STATEMENTS = {}

local PLAIN = { "N", "N", "N", "I", "I", "B", "X", "S", "R" }
local MIXED = { "N", "N", "I", "B", "X", "R", "V", "V", "V", "W", "A", "F" }

function STATEMENTS.declaration(self)
  local sort = pick(self.sorts)
  local initial = self:expression(sort, math.random(0, 3))
  self:line(("local %s = %s"):format(self:declare(sort), initial))
end

function STATEMENTS.assignment(self)
  local sort = pick(self.sorts)
  local a, b = self:variable(sort, true), self:variable(sort, true)
  if not a then return STATEMENTS.declaration(self) end
  local numeric = sort == "N" or sort == "I"
  self:line(chance(0.1) and ("%s, %s = %s, %s"):format(a, b, b, a)
    or numeric and chance(0.4) and ("%s = %s + $%s"):format(a, a, sort)
    or sort == "V" and chance(0.4) and ("%s = %s + $W"):format(a, a)
    or ("%s = $%s"):format(a, sort))
end

function STATEMENTS.store(self) self:line(pick(STORES)) end

function STATEMENTS.results(self)
  local call = self:expand("$h($N, $N)", 1)
  self:line(("local %s, %s = %s"):format(self:declare("N"), self:declare("X"), call))
end

function STATEMENTS.leave(self)
  local ways = { self.inHelper and pick({ "return $N", "return $N, $X" }) or "return" }
  if self.label then ways = { ways[1], "break", "break", "goto " .. self.label } end
  self:line(("if $B then %s end"):format(pick(ways)))
end

function STATEMENTS.branch(self, depth)
  self:line(chance(0.85) and "if $B then" or "if $X then")
  self:block(depth - 1)
  for _, word in ipairs({ "elseif $B then", "else" }) do
    if chance(0.4) then
      self:line(word)
      self:block(depth - 1)
    end
  end
  self:line("end")
end

function STATEMENTS.counted(self, depth)
  local name, sort, bounds = self:fresh("k"), table.unpack(pick(BOUNDS))
  self:line(("for %s = %s do"):format(name, bounds))
  -- From Lua 5.5 the variable is a constant.
  self:loopBody(depth, { name = name, sort = sort, fixed = _VERSION ~= "Lua 5.4" })
  self:line("end")
end

function STATEMENTS.generic(self, depth)
  local walk, variables, names = pick(forms.WALKS), {}, {}
  for place = 2, #walk do
    names[place - 1] = self:fresh("e")
    variables[place - 1] = { name = names[place - 1], sort = walk[place], fixed = place == 2 }
  end
  self:line(("for %s in %s do"):format(table.concat(names, ", "), walk[1]))
  self:loopBody(depth, table.unpack(variables))
  self:line("end")
end

-- A function that reads and assigns whatever is in scope.
function STATEMENTS.closure(self, depth)
  local name, parameter = self:fresh("f"), self:fresh("p")
  local label, inHelper, inClosure = self.label, self.inHelper, self.inClosure
  self.label, self.inHelper, self.inClosure = nil, true, true
  self:line(("local function %s(%s) do"):format(name, parameter))
  self:block(depth - 1, { { name = parameter, sort = "N" } })
  self:line("end return $N end")
  self.label, self.inHelper, self.inClosure = label, inHelper, inClosure
  self.scope[#self.scope + 1] = { name = name, sort = "F", fixed = true }
  if chance(0.6) then self:line(("do %s($N) end"):format(name)) end
end

function STATEMENTS.conditional(self, depth)
  local name = self:declare("I", true)
  local ends = pick({
    { "while @ < u8[i] % 4 do @ = @ + 1", "end" }, { "while $B and @ < 3 do @ = @ + 1", "end" },
    { "repeat @ = @ + 1", "until @ > 3 or $B" },
    { "while true do @ = @ + 1 if @ > 2 then break end", "end" },
  })
  self.lines[#self.lines + 1] = ("local %s = 0"):format(name)
  self:line((ends[1]:gsub("@", name)))
  self:loopBody(depth)
  self:line((ends[2]:gsub("@", name)))
end

local SIMPLE = { "declaration", "declaration", "assignment", "assignment", "assignment", "store",
  "results", "leave" }
local NESTED = { "branch", "branch", "branch", "counted", "conditional", "generic", "closure" }

function Writer:statement(depth)
  STATEMENTS[pick(depth > 0 and chance(0.4) and NESTED or SIMPLE)](self, depth)
end

function Writer:helper()
  local name = self:fresh("helper")
  self.scope, self.inHelper = { { name = "a", sort = "N" }, { name = "b", sort = "N" } }, true
  self:line(("local function %s(a, b)"):format(name))
  for _ = 1, math.random(0, 2) do self:statement(1) end
  self:line(pick({ "return $N", "return $N, $X", "return math.abs($N)" }) .. " end")
  self.helpers[#self.helpers + 1] = name
end

-- Stores each variable so that its value and its type both show.
function Writer:observe()
  local place = 0
  for k = #self.scope, math.max(1, #self.scope - 6), -1 do
    local each = self.scope[k]
    local shown = ({ N = "@", I = "@", R = "@.range", S = "#@", V = "@.x", W = "@.z",
      A = "@[i % 3 + 1]", F = "@(2)" })[each.sort]
      or '(math.type(@) and @ or @ == nil and 7 or @ and 8 or 9)'
    place = place + 1
    if chance(0.8) then
      self:line((("do local v = %s outF[i * 8 + %d] = v outI[i * 8 + %d] = %s end"):format(shown,
        place,
        place, pick({ "v", 'math.type(v) == "float" and 1 or v' })):gsub("@", each.name)))
    end
  end
end

return function(seed)
  math.randomseed(seed)
  local self = setmetatable({ lines = {}, helpers = {}, names = 0, risky = chance(0.25),
    sorts = chance(0.6) and MIXED or PLAIN }, Writer)
  for _ = 1, math.random(0, 2) do self:helper() end
  self.scope, self.inHelper = {}, false
  self:line(chance(0.9) and "return function(i, dt, count, on, options)"
    or "return function(i, dt, ...) local count, on, options = ...")
  for _ = 1, math.random(2, 7) do self:statement(math.random(0, 3)) end
  self:observe()
  self:line("end")
  -- A helper takes the kernel's parameters too.
  local source = table.concat(self.lines, "\n"):gsub("(helper_%d+)%(",
    "%1(i, dt, count, on, options, ")
  return "local GAIN, WIDTH, FLAG = ...\n" .. source
end
