// Makes tables equal to others in place, all or nothing. Only a new key can need memory, so the new
// keys go in first, and come out again if one fails.
#include "api/state/state.h"

// From `plan`: each table to change, with the one that it is to be like; and a list of the table
// and the key of every new key.
#define MODELS(plan) (plan)
#define NEW_KEYS(plan) ((plan) + 1)

void ks_graft_exclude(lua_State *L, int plan) {
  lua_pushboolean(L, false);
  lua_rawset(L, MODELS(plan));
}

// Whether the value on top of the stack is a table that can stay. One that is reached twice stays
// at one of its places, and gives way to a new table at the other.
static bool can_stay(lua_State *L, int plan) {
  int top = lua_gettop(L);
  lua_pushvalue(L, top);
  bool stays =
      lua_istable(L, top) && lua_rawget(L, MODELS(plan)) == LUA_TNIL && !lua_getmetatable(L, top);
  lua_settop(L, top);
  return stays;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the model, which ks_plain_read made
static void plan_table(lua_State *L, int plan, lua_Integer *listed) {
  int model = lua_gettop(L), table = model - 1, key = model + 1, value = model + 2;
  lua_pushvalue(L, table);
  lua_pushvalue(L, model);
  lua_rawset(L, MODELS(plan));
  for (lua_pushnil(L); lua_next(L, model); lua_settop(L, key)) {
    lua_pushvalue(L, key);
    if (lua_rawget(L, table) == LUA_TNIL) {
      lua_pushvalue(L, table);
      lua_rawseti(L, NEW_KEYS(plan), ++*listed);
      lua_pushvalue(L, key);
      lua_rawseti(L, NEW_KEYS(plan), ++*listed);
    } else if (lua_istable(L, value) && can_stay(L, plan)) {
      lua_pushvalue(L, key);
      lua_pushvalue(L, -2);
      lua_rawset(L, model);
      lua_pushvalue(L, value);
      plan_table(L, plan, listed);
    }
  }
  lua_pop(L, 2);
}

void ks_graft_plan(lua_State *L, int plan) {
  lua_Integer listed = (lua_Integer)lua_rawlen(L, NEW_KEYS(plan));
  plan_table(L, plan, &listed);
}

// If the plan itself ran out of memory, its list may end in a table with no key.
static void set_new_keys(lua_State *L, int plan, bool present) {
  for (lua_Integer k = 2, last = (lua_Integer)lua_rawlen(L, NEW_KEYS(plan)); k <= last; k += 2) {
    lua_rawgeti(L, NEW_KEYS(plan), k - 1);
    lua_rawgeti(L, NEW_KEYS(plan), k);
    if (present)
      lua_pushboolean(L, false);
    else
      lua_pushnil(L);
    lua_rawset(L, -3);
    lua_pop(L, 1);
  }
}

void ks_graft_add_keys(lua_State *L, int plan) { set_new_keys(L, plan, true); }
void ks_graft_undo(lua_State *L, int plan) { set_new_keys(L, plan, false); }

void ks_graft_finish(lua_State *L, int plan) {
  int table = lua_gettop(L) + 1, model = table + 1;
  for (lua_pushnil(L); lua_next(L, MODELS(plan)); lua_pop(L, 1)) {
    if (!lua_istable(L, model)) continue;
    lua_pushnil(L);
    while (lua_next(L, table)) { // every key takes the model's value, which may be nil
      lua_copy(L, -2, -1);
      lua_pushvalue(L, -1);
      lua_rawget(L, model);
      lua_rawset(L, table);
    }
  }
}
