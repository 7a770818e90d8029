// What spec/wine/linux.lua needs, and Lua lacks. It works only under Wine on x86-64 Linux.
#include <lauxlib.h>
#include <lua.h>
#include <process.h>
#include <windows.h>

// start(script) has Linux's shell run a file. Wine starts such a program, but cannot wait for it.
static int start(lua_State *L) {
  const char *script = luaL_checkstring(L, 1);
  lua_pushboolean(L, _spawnl(_P_NOWAIT, "Z:\\bin\\sh", "sh", script, NULL) != -1);
  return 1;
}

static int sleep_for(lua_State *L) {
  Sleep((DWORD)(luaL_checknumber(L, 1) * 1000));
  return 0;
}

// The id that Linux has for this process: its system call 39.
static int linux_id(lua_State *L) {
  lua_Integer id = 39;
  __asm__ volatile("syscall" : "+a"(id) : : "rcx", "r11");
  lua_pushinteger(L, id);
  return 1;
}

__declspec(dllexport) int luaopen_spec_wine_calls(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"start", start}, {"sleep", sleep_for}, {"linuxId", linux_id}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
