// The viewer's window. A Lua state has at most one: the hidden window of its own context.
#include "gl/window.h"
#include "api/gl/module.h"

static struct GLFWwindow *need_window(lua_State *L) {
  struct GLFWwindow *window = ks_get_context(L)->window;
  if (!window) ks_raise(L, "the window has gone, with its context");
  return window;
}

// claimWindow() makes the window's context current. It gives true, or nil and the reason.
static int gl_claim_window(lua_State *L) {
  ks_error error;
  if (ks_gl_acquire_window(ks_get_context(L), &error)) {
    lua_pushboolean(L, true);
    return 1;
  }
  luaL_pushfail(L);
  lua_pushstring(L, error.text);
  return 2;
}

static int gl_show_window(lua_State *L) {
  int width = (int)ks_arg_integer(L, 1, "width", 1, INT16_MAX);
  int height = (int)ks_arg_integer(L, 2, "height", 1, INT16_MAX);
  ks_gl_window_show(need_window(L), width, height);
  return 0;
}

static int gl_hide_window(lua_State *L) {
  ks_gl_window_hide(ks_get_context(L));
  return 0;
}

static int gl_set_title(lua_State *L) {
  ks_gl_window_set_title(need_window(L), ks_arg_string(L, 1, "title", NULL));
  return 0;
}

static int gl_swap(lua_State *L) {
  ks_gl_window_swap(need_window(L));
  return 0;
}

static void set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

static void push_event(lua_State *L, const ks_gl_event *event) {
  static const char *const actions[] = {"press", "repeat", "release", "scroll"};
  lua_createtable(L, 0, 4);
  lua_pushstring(L, actions[event->action]);
  lua_setfield(L, -2, "action");
  lua_pushstring(L, event->name);
  lua_setfield(L, -2, "name");
  set_number(L, "x", event->x);
  set_number(L, "y", event->y);
}

// poll(seconds, x, y) takes the pointer's last place. It gives a list of events, then the pointer's
// x and y, the width, the height, and "closed" if the window is to go.
static int gl_poll(lua_State *L) {
  double seconds = ks_arg_number(L, 1, "seconds");
  ks_gl_input input = {.x = ks_arg_number(L, 2, "x"), .y = ks_arg_number(L, 3, "y")};
  ks_gl_window_poll(need_window(L), seconds > 1 ? 1 : seconds, &input);
  lua_createtable(L, input.count, 0);
  for (int k = 0; k < input.count; k++) {
    push_event(L, &input.events[k]);
    lua_rawseti(L, -2, k + 1);
  }
  lua_pushnumber(L, input.x);
  lua_pushnumber(L, input.y);
  lua_pushinteger(L, input.width);
  lua_pushinteger(L, input.height);
  lua_pushstring(L, input.closing ? "closed" : NULL);
  return 6;
}

void ks_open_gl_window(lua_State *L) {
  static const luaL_Reg functions[] = {{"claimWindow", gl_claim_window},
                                       {"showWindow", gl_show_window},
                                       {"hideWindow", gl_hide_window},
                                       {"setTitle", gl_set_title},
                                       {"swap", gl_swap},
                                       {"poll", gl_poll},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
