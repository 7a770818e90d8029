-- Writes a baked file: the library's own headers, each program's segments for each instruction set,
-- and the table by which the library finds them. Nothing in it is a user's text but the module's
-- name, which has been checked.

local granted = require("game.sim.kernel.native.granted")
local listing = require("game.sim.kernel.native.listing")
local native = require("game.sim.core").native
local printer = require("game.sim.kernel.native.printer")
local segments = require("game.sim.kernel.native.segments")

local file = {}

--- A program, and what its code may assume.
---@class kessrel.native.Form
---@field text string
---@field key integer
---@field granted? kessrel.native.Granted[]
---@field order? integer

local OPENING = [[
// Kernels baked by Kessrel's kernel.bake. Bake them again instead of editing this.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__
#error "fast maths would change the kernels' results: build this file with -fno-fast-math"
#endif
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#else
#pragma GCC optimize("fp-contract=off", "no-tree-ter")
#endif
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#undef KS_LANES_AVX2
#undef KS_LANES_AVX512
]]

--- As csrc/vm/baked.h's ks_baked_set.
local SETS = { "portable", "avx2", "avx512" }
local AVX512 = 3

local MODULE = [[
#include <lua.h>

// lua_close unloads this file, and a finaliser may still run a kernel after that.
static int withdraw(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, KS_BAKED_FILES);
  for (lua_Integer k = (lua_Integer)lua_rawlen(L, -1); k > 0; k--) {
    lua_pushnil(L);
    lua_rawseti(L, -2, k);
  }
  lua_pushboolean(L, 1);
  lua_rawseti(L, -2, 0);
  return 0;
}

KS_EXPORT int luaopen_$NAME(lua_State *L);
int luaopen_$NAME(lua_State *L) {
  if (!rounds_exactly()) {
    lua_pushliteral(L, "the baked kernels of $NAME were built with flags that change how numbers "
                       "round: build them with -ffp-contract=off -fno-fast-math");
    return lua_error(L);
  }
  if (lua_getfield(L, LUA_REGISTRYINDEX, KS_BAKED_FILES) != LUA_TTABLE) {
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, KS_BAKED_FILES);
  }
  if (lua_rawgetp(L, -1, &baked) != LUA_TNIL) return 0;
  lua_pop(L, 1);
  lua_newuserdata(L, 0);
  lua_newtable(L);
  lua_pushcfunction(L, withdraw);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_rawsetp(L, -2, &baked);
  lua_pushlightuserdata(L, (void *)(uintptr_t)&baked);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  return 0;
}
]]

local CACHED = [[
KS_EXPORT const ks_baked_file *ks_baked(void);
const ks_baked_file *ks_baked(void) { return rounds_exactly() ? &baked : NULL; }
]]

--- The headers that baked code needs, each after those that it includes: the text of those that are
--- copied once, and of those that stand on the wide type.
---@return string, string
local function headers()
  local plain, wide, isWide = {}, {}, { ["base/wide.h"] = true }
  local seen = {}
  local function add(name)
    if seen[name] then return end
    seen[name] = true
    local text = ("\n" .. native.header(name)):gsub("\n *//[^\n]*", "")
    text = text:gsub('\n#include "([^"]+)"', function(other)
      add(other)
      isWide[name] = isWide[name] or isWide[other]
      return ""
    end)
    table.insert(isWide[name] and wide or plain, text)
  end
  add("base/system.h")
  add("base/isa.h")
  add("vm/segment.h")
  return table.concat(plain), table.concat(wide)
end

--- The wide headers and the code that stands on them, for one set, under names of its own.
---@param set integer
---@param wide string
---@param code string
---@return string
local function copyFor(set, wide, code)
  local prefix, types, forget = SETS[set] .. "_", {}, {}
  for name in wide:gmatch("\nWIDE_TYPE%(([%w_]+)") do types[name] = prefix .. name end
  for name in wide:gmatch("\n#define ([%w_]+)") do
    forget[#forget + 1] = "#undef " .. name .. "\n"
  end
  local renamed = (wide .. code):gsub("[%w_]+", function(word)
    return types[word] or word:find("^wide_") and prefix .. word
  end)
  local switch = "KS_LANES_" .. SETS[set]:upper()
  return ("\n#define %s\n%s\n#undef %s\n%s"):format(switch, renamed, switch, table.concat(forget))
end

---@param bytes string
---@return string
local function quoted(bytes)
  local lines = {}
  for at = 1, #bytes, 32 do
    local numbers = { bytes:byte(at, at + 31) }
    lines[#lines + 1] = "  " .. table.concat(numbers, ",")
  end
  return "{\n" .. table.concat(lines, ",\n") .. "}"
end

--- Gives the functions of each set, and the tables that name them through a macro for each set.
---@param forms kessrel.native.Form[]
---@param wants fun(form: kessrel.native.Form, set: integer): boolean
---@return string[], string
local function programs(forms, wants)
  local functions, names, tables, rows, texts = { {}, {}, {} }, { {}, {}, {} }, {}, {}, {}
  local function define(set, text)
    if not names[set][text] then
      local number = #functions[set] + 1
      names[set][text] = ("%s(%s_wide_segment%d)"):format(SETS[set]:upper(), SETS[set], number)
      functions[set][number] = ("\nWIDE_OUTLINE int64_t wide_segment%d%s"):format(number, text)
    end
    return names[set][text]
  end
  for place, form in ipairs(forms) do
    local program, entries = listing.read(form.text), {}
    local found = segments.of(program, printer.canPrint)
    for k, segment in ipairs(found) do
      local text, code = printer.segment(program, segment, form.granted), {}
      for set = 1, #SETS do code[set] = wants(form, set) and define(set, text) or "NULL" end
      entries[k] = ("\n  {%d, %d, %d, {%s}}"):format(segment.from, segment.to,
        printer.vectors(segment, form.granted), table.concat(code, ", "))
    end
    local function array(type, name, elements)
      if elements == "" then return "NULL" end
      tables[#tables + 1] = ("static const %s %s%d[] = %s;\n"):format(type, name, place,
        name == "text" and quoted(elements) or "{" .. elements .. "}")
      return name .. place
    end
    texts[form.text] = texts[form.text] or array("unsigned char", "text", form.text)
    rows[place] = ("  {UINT64_C(0x%016x), %s, %d, %d, %s, %s, %s},\n"):format(form.key,
      texts[form.text], #form.text, #found, found[1] and found[1].whole or false,
      array("ks_baked_segment", "segments", table.concat(entries, ",")),
      array("ks_baked_access", "accesses", granted.spell(form.granted)))
  end
  if #rows > 0 then
    tables[#tables + 1] = "static const ks_baked_program programs[] = {\n" .. table.concat(rows)
      .. "};\n"
  end
  tables[#tables + 1] = ("static const ks_baked_file baked = {UINT64_C(0x%016x), %d, %s};\n")
    :format(native.stamp, #rows, #rows > 0 and "programs" or "NULL")
  local code = {}
  for set, list in ipairs(functions) do code[set] = table.concat(list) end
  return code, table.concat(tables)
end

local CHOICE = [[
#define AVX2(code) code
#define AVX512(code) code
static bool rounds_exactly(void) {
  return portable_wide_rounds_exactly() &&
         (ks_baked_best() < KS_BAKED_AVX2 || avx2_wide_rounds_exactly()) &&
         (ks_baked_best() < KS_BAKED_AVX512 || avx512_wide_rounds_exactly());
}
#else
#define AVX2(code) NULL
#define AVX512(code) NULL
#define rounds_exactly portable_wide_rounds_exactly
#endif
#define PORTABLE(code) code

]]

--- All but the entry point, for every instruction set. A form for any memory is a player's last
--- resort, so it is not worth the time to build it for AVX-512.
---@param forms kessrel.native.Form[]
---@return string
local function forAll(forms)
  local plain, wide = headers()
  local code, tables = programs(forms, function(form, set)
    return set ~= AVX512 or form.granted ~= nil
  end)
  return table.concat({
    OPENING, plain, copyFor(1, wide, code[1]), "#ifdef __x86_64__", copyFor(2, wide, code[2]),
    copyFor(3, wide, code[3]), CHOICE, tables, "\n",
  })
end

--- The same for one set.
---@param forms kessrel.native.Form[]
---@param only integer
---@return string
local function forOne(forms, only)
  local plain, wide = headers()
  local code, tables = programs(forms, function(_, set) return set == only end)
  return table.concat({
    OPENING, plain, copyFor(only, wide, code[only]),
    ("#define %s(code) code\n"):format(SETS[only]:upper()),
    ("#define rounds_exactly %s_wide_rounds_exactly\n"):format(SETS[only]), tables, "\n",
  })
end

--- A Lua C module.
---@param name string a C identifier
---@param forms kessrel.native.Form[]
---@param only? integer one instruction set, which this CPU has
---@return string
function file.module(name, forms, only)
  return (only and forOne(forms, only) or forAll(forms)) .. MODULE:gsub("%$NAME", name)
end

--- A library for the cache, which needs no header of Lua's.
---@param form kessrel.native.Form
---@param only integer
---@return string
function file.cached(form, only) return forOne({ form }, only) .. CACHED end

return file
