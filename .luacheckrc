std = "lua54"
max_line_length = 100
-- march.lua is one source for Lua 5.4, LuaJIT and Luau, and reads the globals of all three.
files["bench/march.lua"] = { std = "max", read_globals = { "buffer" } }
files["spec"] = { std = "+busted" }
exclude_files = { "build" }
