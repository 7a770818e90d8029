-- Writes random kernels over the whole language. Each is a chunk that returns `function(i, ...)`,
-- for the environment of differential.lua. Its iterations are independent, and it seldom faults.

local FLOATS = {
  "0.0", "-0.0", "1.0", "0.5", "-1.5", "2.0", "3.0", "0.1", "0.25", "1e-3", "100.0", "1e300",
  "2^53", "2^63", "-2^63", "2^51", "math.huge", "-math.huge", "(0/0)", "math.pi", "5e-324",
}
local INTS = {
  "0", "0", "1", "1", "2", "3", "4", "7", "8", "10", "-1", "-2", "-7", "63", "64", "255", "1000",
  "0x7fffffff", "0x100000000", "(1 << 53) + 1", "math.maxinteger", "math.mininteger",
  "0x9e3779b97f4a7c15",
}
local TYPES = { "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64" }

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
    local fits = each.sort == sort or sort == "N" and each.sort == "I" and not assignable
    if fits and not (assignable and each.fixed) then found[#found + 1] = each.name end
  end
  return found[1] and found[math.max(math.random(#found), math.random(#found))]
end

function Writer:declare(sort, fixed)
  local name = self:fresh(sort:lower())
  self.scope[#self.scope + 1] = { name = name, sort = sort, fixed = fixed }
  return name
end

-- Expressions by sort: N any number, I an integer, B a condition, X any value, S a string, R a row
-- of STATS. `$N` in a form is another expression, `$t` a buffer type and `$h` a helper.
local LEAVES = {
  N = { "f64[i]", "f64[i + 1]", "f32[i]", "tame[i]", "tame[i]", "dt", "GAIN", "T.nested.x",
    "ra[i]", "rc[i]", "outF[i * 8]", "tame[3]", "options.scale", "buffer.read$t(raw, i * 3)" },
  I = { "i", "i64[i]", "i32[i]", "u8[i]", "u8[i]", "kind[i]", "count", "WIDTH", "rb[i]", "alias[i]",
    "(#tame)", "(#LIST)", "i64[2 * i]", "i16[N - 1 - i]" },
  B = { "FLAG", "(u8[i] < 100)", "(tame[i] > 0)", "(i % 128 < 70)", "(i > 100)", "on", "true" },
  X = { "nil", "false", "MISSING", "BONUS[kind[i]]" },
  S = { '"walk"', '"run"', "NAMES[kind[i]]" },
  R = { "STATS[kind[i]]", "STATS[1]", "STATS[kind[i] + 0.0]" },
}
local FORMS = {
  N = {
    "($N + $N)", "($N + $N)", "($N - $N)", "($N * $N)", "($N * $N)", "($N / $N)", "(- $N)",
    "($N * $N + $N * $N)", "($N ^ 2)", "($N ^ $N)", "($N % ($N + 0.0))", "($N // ($N * 1.0))",
    "($N % ($I | 1))", "($N // ($I | 1))", "($N % 4)", "($N // 3)", "($B and $N or $N)",
    "($B and 0 or $N)", "(not $B and $N or $I)", "math.abs($N)", "math.floor($N)", "math.ceil($N)",
    "math.sqrt($N)", "math.min($N, $N)", "math.max($N, $N)", "math.max($N, 0)",
    "math.min($N, $N, $N)", "math.fmod($N, $I | 1)", "math.fmod($N, $N / 1)", "(math.modf($N))",
    "math.max(math.modf($N))", "math.deg($N)", "math.rad($N)", "M.sin($N)", "M.cos($N)",
    "M.tan($N)",
    "M.asin($N)", "M.acos($N)", "M.atan($N, $N)", "M.atan($N)", "M.exp($N)", "M.log($N)",
    "M.log($N, $N)", "M.pow($N, $N)", "M.random($N, $N)", "M.random(count, i, $I)", "$I", "$I",
    "(BONUS[$N] or $N)", "(BONUS[$X] or 0)", "(SPARSE[$N] or -1)", "SPEED[$I % 4 + 1]", "$R.range",
    "($R.armour or $N)", "(GRID[$I % 3 + 1][$I % 5] or 0.5)", "(BY_NAME[$S] or 0)",
    "(LONG[$I % 300] or $N)", "$R:reach($N)", "ACTIONS[$I & 1]($N)", "f64[$I % N]", "tame[u8[i]]",
    "($B and f32 or tame)[i]", "rg[$I % N]", "buffer.readf32(records, slots[i] * 32 + 28)",
    "buffer.read$t(raw, $I % 64 + 0.5)", "buffer.read$t(records, i * 32 + $I % 21)", "($h($N, $N))",
    "tame[math.min(math.max(math.floor(tame[i] * 9), 0), N - 1)]", "math.min(1, $h($N, $N) + 0)",
  },
  I = {
    "($I + $I)", "($I - $I)", "($I * $I)", "($I // ($I | 1))", "($I % ($I | 1))", "($I // 8)",
    "($I % 16)", "($I % 10)", "($I // -3)", "($I % WIDTH)", "($I & $I)", "($I | $I)", "($I ~ $I)",
    "(~$I)", "(- $I)", "($I << $I % 140 - 70)", "($I >> $I)", "($I >> 7)", "($I << 13)",
    "(1 << $I % 70)", "(math.tointeger($N) or 0)", "($B and $I or $I)", "math.min($I, $I)",
    "math.max($I, $I)", "math.abs($I)", "(($I % 99 + 0.0) & $I)", "(#$S)", "(#$R.list)",
    "i64[$I % N]",
  },
  B = {
    "($N < $N)", "($N < $N)", "($N <= $N)", "($N > 0)", "($N >= 1)", "($N == $N)", "($N ~= 0)",
    "($I < $N)", "($N <= $I)", "($I == $I + 0.0)", "($I & 1 == 0)", "($B and $B)", "($B or $B)",
    "(not $B)", "(not $X)", "($X == $X)", "($X ~= nil)", "($B == $B)", '($S == "walk")',
    "($R == $R)", "$R.flies", 'math.ult($I, $I)', '(math.type($N) == "float")',
    '(type($X) == "number")', "(count > 2)", "(dt < 1)",
  },
  X = { "$N", "$B", "($B and $N)", "($X or $X)", "($X and $X)", "BONUS[$N]", "$S", "$R.armour" },
  S = { "($B and $S or $S)", "NAMES[$I % 4 + 1]", "$R.name" },
  R = { "STATS[$I % 4 + 1]", "($B and $R or $R)", "(STATS[$N] or STATS[2])" },
}
local RISKS = {
  "($I // $I)", "($I % $I)", "($N | 0)", "tame[$I]", "tame[$N]", "($X == 0 and 1 or BONUS[$I] + 1)",
  "STATS[$I % 5].range", "buffer.readu16(raw, $N)", "assert($B and $N)", "tame[i + N - 90]",
}

function Writer:expand(form, depth)
  return (form:gsub("%$(%a)", function(sort)
    if sort == "t" then return pick(TYPES) end
    if sort == "h" then return self.helpers[1] and pick(self.helpers) or "math.max" end
    return self:expression(sort, depth)
  end))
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

local STORES = {
  "outF[i * 8 + $I % 8] = $N", "outI[i * 8 + ($I & 7)] = $N", "outF[i * 8] = $N", "ra[i] = $N",
  "rb[i] = $N", "rc[i] = $N", "alias[i] = $N", "buffer.write$t(records, i * 32 + 13, $N)",
  "buffer.write$t(records, i * 32.0 + 20, $N)", "do local v = $B and ra or rc; v[i] = $N end",
  "out32[i] = out32[i] + $N * $N", "out32[i] = out32[i] - f32[i] * $N", "rc[i] = rc[i] + $N * dt",
  "out32[i] = $N", "out16[N - 1 - i] = $N", "kernel.add(sumF, $I % 5, $N)",
  "kernel.add(sumI, u8[i] % 3, $N)", "kernel.add(sumAlias, $I & 3, $I)",
  "if u8[i] < 60 then kernel.append(listF, $N) end", "kernel.append(listI, $N)",
  "for c = 0, $I % 8 do outF[i * 8 + c] = $N + c end",
  "do local c = 0 while c < 3 do outI[i * 8 + c] = $N; c = c + 1 end end",
}
local BOUNDS = {
  { "I", "1, 3" }, { "I", "0, $I % 5" }, { "I", "$I % 4, 0, -1" }, { "I", "1, count" },
  { "I", "0, 29, 7" }, { "I", "1, tame[i]" }, { "I", "u8[i] % 3, 2.5" }, { "N", "0.5, tame[i]" },
  { "I", "math.maxinteger - 2, math.maxinteger, 1 + $I % 3" }, { "N", "1, 0, -0.5" },
  { "I", "math.mininteger + 3, -math.huge, -2" }, { "I", "-2, 2, $B and 2 or -1" },
  { "N", "math.floor(tame[i]), 2" }, { "N", "$B and 0 or 0.5, 2" }, { "I", "i, i + 2" },
  { "I", "1, 0/0" }, { "I", "0, 30" },
}

local STATEMENTS = {}

function STATEMENTS.declaration(self)
  local sort = pick({ "N", "N", "N", "I", "I", "B", "X", "S", "R" })
  local initial = self:expression(sort, math.random(0, 3))
  self:line(("local %s = %s"):format(self:declare(sort), initial))
end

function STATEMENTS.assignment(self)
  local sort = pick({ "N", "N", "N", "I", "I", "B", "X", "S", "R" })
  local a, b = self:variable(sort, true), self:variable(sort, true)
  if not a then return STATEMENTS.declaration(self) end
  local numeric = sort == "N" or sort == "I"
  self:line(chance(0.1) and ("%s, %s = %s, %s"):format(a, b, b, a)
    or numeric and chance(0.4) and ("%s = %s + $%s"):format(a, a, sort)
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
  if chance(0.2) then
    self:line(("for _, %s in ipairs(%s) do"):format(name, pick({ "LIST", "$R.list", "LONG40" })))
    sort = "N"
  else
    self:line(("for %s = %s do"):format(name, bounds))
  end
  self:loopBody(depth, { name = name, sort = sort })
  self:line("end")
end

function STATEMENTS.conditional(self, depth)
  local name = self:declare("I", true)
  local forms = pick({
    { "while @ < u8[i] % 4 do @ = @ + 1", "end" }, { "while $B and @ < 3 do @ = @ + 1", "end" },
    { "repeat @ = @ + 1", "until @ > 3 or $B" },
    { "while true do @ = @ + 1 if @ > 2 then break end", "end" },
  })
  self.lines[#self.lines + 1] = ("local %s = 0"):format(name)
  self:line((forms[1]:gsub("@", name)))
  self:loopBody(depth)
  self:line((forms[2]:gsub("@", name)))
end

local SIMPLE = { "declaration", "declaration", "assignment", "assignment", "assignment", "store",
  "results", "leave" }
local NESTED = { "branch", "branch", "branch", "counted", "conditional" }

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
    local shown = ({ N = "@", I = "@", R = "@.range", S = "#@" })[each.sort]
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
  local self = setmetatable({ lines = {}, helpers = {}, names = 0, risky = chance(0.25) }, Writer)
  for _ = 1, math.random(0, 2) do self:helper() end
  self.scope, self.inHelper = {}, false
  self:line("return function(i, dt, count, on, options)")
  for _ = 1, math.random(2, 7) do self:statement(math.random(0, 3)) end
  self:observe()
  self:line("end")
  -- A helper takes the kernel's parameters too.
  local source = table.concat(self.lines, "\n"):gsub("(helper_%d+)%(",
    "%1(i, dt, count, on, options, ")
  return "local GAIN, WIDTH, FLAG = ...\n" .. source
end
