-- The pieces of Lua that generator.lua puts together, for the environment of scenery.lua.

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

-- Expressions by sort: N any number, I an integer, B a condition, X any value, S a string, R a row
-- of STATS, V a vector that the kernel has made, W any vector, A an array of three numbers that it
-- has made, F a function of a number, and T a string that it builds.
-- `$N` in a form is another expression, `$t` a buffer type and `$h` a helper.
local LEAVES = {
  N = { "f64[i]", "f64[i + 1]", "f32[i]", "tame[i]", "tame[i]", "dt", "GAIN", "T.nested.x",
    "ra[i]", "rc[i]", "outF[i * 8]", "tame[3]", "options.scale", "buffer.read$t(raw, i * 3)" },
  I = { "i", "i64[i]", "i32[i]", "u8[i]", "u8[i]", "kind[i]", "count", "WIDTH", "rb[i]", "alias[i]",
    "(#tame)", "(#LIST)", "i64[2 * i]", "i16[N - 1 - i]" },
  B = { "FLAG", "(u8[i] < 100)", "(tame[i] > 0)", "(i % 128 < 70)", "(i > 100)", "on", "true" },
  X = { "nil", "false", "MISSING", "BONUS[kind[i]]" },
  S = { '"walk"', '"run"', "NAMES[kind[i]]" },
  R = { "STATS[kind[i]]", "STATS[1]", "STATS[kind[i] + 0.0]" },
  V = { "Vec(tame[i], 1)", "Vec(i, f32[i])", "Vec(0, 0)", "Vec(dt, u8[i])" },
  W = { "UP", "Vec(2, tame[i])", "WINDS[kind[i]]" },
  A = { "({ -1, 0, 1 })", "({ tame[i], i, dt })" },
  F = { "math.abs", "ACTIONS[1]", "twice", "Scaler" },
  T = { '("u" .. i)', "tostring(tame[i])", '"text"' },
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
    "M.tan($N)", "M.asin($N)", "M.acos($N)", "M.atan($N, $N)", "M.atan($N)", "M.exp($N)",
    "M.log($N)",
    "M.log($N, $N)", "M.pow($N, $N)", "M.random($N, $N)", "M.random(count, i, $I)", "$I", "$I",
    "(BONUS[$N] or $N)", "(BONUS[$X] or 0)", "(SPARSE[$N] or -1)", "SPEED[$I % 4 + 1]", "$R.range",
    "($R.armour or $N)", "(GRID[$I % 3 + 1][$I % 5] or 0.5)", "(BY_NAME[$S] or 0)",
    "(LONG[$I % 300] or $N)", "$R:reach($N)", "ACTIONS[$I & 1]($N)", "f64[$I % N]", "tame[u8[i]]",
    "($B and f32 or tame)[i]", "rg[$I % N]", "buffer.readf32(records, slots[i] * 32 + 28)",
    "buffer.read$t(raw, $I % 64 + 0.5)", "buffer.read$t(records, i * 32 + $I % 21)", "($h($N, $N))",
    "tame[math.min(math.max(math.floor(tame[i] * 9), 0), N - 1)]", "math.min(1, $h($N, $N) + 0)",
    "$W.x", "$W.z", "$V.x", "$W:dot($W)", "(#$W)", "$A[$I % 3 + 1]", "$A[2]", "($A[$N] or $N)",
    "($F($N))", "($F($N))", "sum($N, $N, $N)", "sum(table.unpack($A))",
    "(select($I % 2 + 1, $N, $N))",
    "(select(-1, $N, $N))", "table.pack($N, $N)[$I % 2 + 1]", "power($N, 3)", "tonumber($N)",
    "rawget($V, 'z')", "SQUARES[$I % 9]", "DEFAULTS[$I % 6]", "record[i].a", "record[$I % N].g",
    "({ at = $V }).at.x", "({ 5, 2.5, dt, 7, 0.5, 3 })[$I % 6 + 1]", "(BLASTS[$I % 5] or UP).x",
    "(IDS[$N] or $N)", "({ walk = $N, run = 1, flee = 2 })[$S]", "($V.extra or $N)",
    "math.max(0, some($I % 3, $N, $N))", "sum(1, some($I % 3, $N, $N))",
    "M.random($N, i, 1, $X and 1 or nil)",
  },
  I = {
    "($I + $I)", "($I - $I)", "($I * $I)", "($I // ($I | 1))", "($I % ($I | 1))", "($I // 8)",
    "($I % 16)", "($I % 10)", "($I // -3)", "($I % WIDTH)", "($I & $I)", "($I | $I)", "($I ~ $I)",
    "(~$I)", "(- $I)", "($I << $I % 140 - 70)", "($I >> $I)", "($I >> 7)", "($I << 13)",
    "(1 << $I % 70)", "(math.tointeger($N) or 0)", "($B and $I or $I)", "math.min($I, $I)",
    "math.max($I, $I)", "math.abs($I)", "(($I % 99 + 0.0) & $I)", "(#$S)", "(#$R.list)",
    "i64[$I % N]", "select('#', some($I % 3, $X, $N))", "(#$A)", "table.pack($h($N, $N)).n",
    "(#BLASTS)", "(#{ some($I % 3, $N, 1) })",
  },
  B = {
    "($N < $N)", "($N < $N)", "($N <= $N)", "($N > 0)", "($N >= 1)", "($N == $N)", "($N ~= 0)",
    "($I < $N)", "($N <= $I)", "($I == $I + 0.0)", "($I & 1 == 0)", "($B and $B)", "($B or $B)",
    "(not $B)", "(not $X)", "($X == $X)", "($X ~= nil)", "($B == $B)", '($S == "walk")',
    "($R == $R)", "$R.flies", 'math.ult($I, $I)', '(math.type($N) == "float")',
    '(type($X) == "number")', "(count > 2)", "(dt < 1)", "($W == $W)", "($W < $W)", "($W <= $W)",
    "rawequal($V, $V)", "($A == $A)", "($F == $F)", "(getmetatable($W) == Vec)", "T.on",
  },
  X = { "$N", "$B", "($B and $N)", "($X or $X)", "($X and $X)", "BONUS[$N]", "$S", "$R.armour" },
  S = { "($B and $S or $S)", "NAMES[$I % 4 + 1]", "$R.name" },
  R = { "STATS[$I % 4 + 1]", "($B and $R or $R)", "(STATS[$N] or STATS[2])" },
  V = {
    "Vec($N, $N)", "($W + $W)", "($W - 1)", "($W * $N)", "(2 * $W)", "(- $W)", "($B and $V or $V)",
    "$V:scale($N)", "({ $V, $V })[$I % 2 + 1]", "setmetatable({ x = $N, z = $N }, Vec)",
  },
  W = { "$V", "$V", "($B and $W or $W)", "(BLASTS[$I % 4] or $W)" },
  A = { "({ $N, $N, $N })", "($B and $A or $A)", "table.pack($N, 0.5, $I)" },
  F = { "($B and $F or $F)", "adder($N)", "(function(n) return n * $N end)" },
  T = {
    '($T .. " " .. $N)', '("%s/%5.2f/%d"):format($X, tame[i], $I)', "tostring($W)", "($S .. $I)",
    "($B and $T or $S)",
  },
}
local RISKS = {
  "($I // $I)", "($I % $I)", "($N | 0)", "tame[$I]", "tame[$N]", "($X == 0 and 1 or BONUS[$I] + 1)",
  "STATS[$I % 5].range", "buffer.readu16(raw, $N)", "assert($B and $N)", "tame[i + N - 90]",
  'error("<<" .. $T .. ">>")', 'assert($B and $N, ("<<%s>>"):format($N))', "$A[$I % 4] + 1",
  "select($I % 3 - 1, $N)", '#("%d"):format(2.0) + #type(some($I % 2, 1))', "record[i].absent",
}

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
  "kernel.set(sumF, $I % 5, $N)", "kernel.min(sumF, u8[i] % 5, $N)", "kernel.max(sumI, $I % 3, $N)",
  "kernel.set(sumAlias, $I & 3, $I)", "record[i].a = $N",
  "do local u = record[i]; u.c = u.c + $N end",
  "if u8[i] > 250 then print($X, $T, $W) end", "do local t = $V; t.x = $N end",
  "do local t = $V; t.z, t.extra = t.z + $N, $B and $N or nil end",
  "do local t = $V; t:scale($N) end",
  "do local t = $A; t[$I % 3 + 1] = $N end", "rawset($V, 'x', $N)",
  "do local t = $A; t[math.min(math.max(math.floor(tame[i]), 1), 3)] = $N end",
  "do local t = {} if $B then t[#t + 1] = $N end if $B then table.insert(t, 1, $N) end "
    .. "table.insert(t, 2.5) ra[i] = table.remove(t, 1) + #t "
    .. "for _, n in ipairs(t) do rc[i] = n end end",
  "do local t, m = { $V, $V }, $V for n = 1, $I % 4 do t[n % 2 + 1].x = $N "
    .. "t[$I % 2 + 1], m = m, $V end ra[i], rc[i] = t[1].x, t[2].x + m.z end",
  "do local t, n = $A, rb[i] if n >= 1 and n <= 3 then t[n] = $N end end",
  "do local t = setmetatable({ 1 }, Doubling) t[$I % 2 + 1] = $N; rc[i] = t[1] + t[2] end",
}

-- The generic loops, with the sorts of their variables.
local WALKS = {
  { "ipairs(LIST)", "I", "N" }, { "ipairs($R.list)", "I", "N" }, { "ipairs(LONG40)", "I", "N" },
  { "ipairs($A)", "I", "N" }, { "ipairs(BLASTS)", "I", "W" }, { "ipairs(IDS)", "I", "N" },
  { "range(1, 3)", "I" }, { "range(0, $I % 4)", "I" }, { "range(1, 30)", "I" },
  { "halves, $I % 4, 0", "I", "N" }, { "ipairs({ $V, $V })", "I", "V" }, { "pairs(few)", "I", "N" },
  { "town:near(px[i], pz[i], $B and 1 or 1.5)", "I", "N", "N" },
  { "town:near(px[i] + tame[i], pz[i], 1)", "I", "N", "N" },
}
local BOUNDS = {
  { "I", "1, 3" }, { "I", "0, $I % 5" }, { "I", "$I % 4, 0, -1" }, { "I", "1, count" },
  { "I", "0, 29, 7" }, { "I", "1, tame[i]" }, { "I", "u8[i] % 3, 2.5" }, { "N", "0.5, tame[i]" },
  { "I", "math.maxinteger - 2, math.maxinteger, 1 + $I % 3" }, { "N", "1, 0, -0.5" },
  { "I", "math.mininteger + 3, -math.huge, -2" }, { "I", "-2, 2, $B and 2 or -1" },
  { "N", "math.floor(tame[i]), 2" }, { "N", "$B and 0 or 0.5, 2" }, { "I", "i, i + 2" },
  { "I", "1, 0/0" }, { "I", "0, 30" },
}

return {
  FLOATS = FLOATS, INTS = INTS, TYPES = TYPES, LEAVES = LEAVES, FORMS = FORMS, RISKS = RISKS,
  STORES = STORES, BOUNDS = BOUNDS, WALKS = WALKS,
}
