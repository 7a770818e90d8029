// For game.sim.window. A Lua state has at most one window: the hidden one of its own context.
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

// fillScreen() gives the four numbers that leaveScreen takes.
static int gl_fill_screen(lua_State *L) {
  ks_gl_frame frame = ks_gl_window_fill_screen(need_window(L));
  const int numbers[] = {frame.x, frame.y, frame.width, frame.height};
  for (int k = 0; k < 4; k++) lua_pushinteger(L, numbers[k]);
  return 4;
}

static int gl_leave_screen(lua_State *L) {
  int n[4];
  for (int k = 0; k < 4; k++) n[k] = (int)ks_arg_integer(L, 1 + k, "frame", INT32_MIN, INT32_MAX);
  if (n[2] > 0 && n[3] > 0)
    ks_gl_window_leave_screen(need_window(L), (ks_gl_frame){n[0], n[1], n[2], n[3]});
  return 0;
}

// poll(seconds, x, y, list) takes the pointer's last place, and puts the four fields of each event
// in the list. It gives their count, then x, y, width, height, scale and closing of a ks_gl_input.
static int gl_poll(lua_State *L) {
  double seconds = ks_arg_number(L, 1, "seconds");
  ks_gl_input input = {.x = ks_arg_number(L, 2, "x"), .y = ks_arg_number(L, 3, "y")};
  luaL_checktype(L, 4, LUA_TTABLE);
  ks_gl_window_poll(need_window(L), seconds > 1 ? 1 : seconds, &input);
  for (int k = 0; k < input.count; k++) {
    const ks_gl_event *event = &input.events[k];
    const double fields[] = {event->action, event->value, event->x, event->y};
    for (int field = 0; field < 4; field++) {
      lua_pushnumber(L, fields[field]);
      lua_rawseti(L, 4, 4 * k + field + 1);
    }
  }
  lua_pushinteger(L, input.count);
  lua_pushnumber(L, input.x);
  lua_pushnumber(L, input.y);
  lua_pushinteger(L, input.width);
  lua_pushinteger(L, input.height);
  lua_pushnumber(L, input.scale);
  lua_pushboolean(L, input.closing);
  return 7;
}

void ks_open_gl_window(lua_State *L) {
  static const luaL_Reg functions[] = {{"claimWindow", gl_claim_window},
                                       {"showWindow", gl_show_window},
                                       {"hideWindow", gl_hide_window},
                                       {"setTitle", gl_set_title},
                                       {"fillScreen", gl_fill_screen},
                                       {"leaveScreen", gl_leave_screen},
                                       {"swap", gl_swap},
                                       {"poll", gl_poll},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
