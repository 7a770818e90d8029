// The host of glhost.inc, with the contexts of hidden windows.
#include <GL/glew.h>
#include <GLFW/glfw3.h>
#include <lauxlib.h>
#include <lua.h>

// use([context]) makes it current, or with none leaves none current.
static int use(lua_State *L) {
  glfwMakeContextCurrent(lua_touserdata(L, 1));
  if (lua_touserdata(L, 1) && glewInit() != GLEW_OK) return luaL_error(L, "glewInit failed");
  return 0;
}

// create() gives a new context.
static int create(lua_State *L) {
  glfwInit();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  GLFWwindow *window = glfwCreateWindow(64, 64, "Host", NULL, NULL);
  if (!window) return luaL_error(L, "glfwCreateWindow failed");
  lua_pushlightuserdata(L, window);
  return 1;
}

static int destroy(lua_State *L) {
  glfwDestroyWindow(lua_touserdata(L, 1));
  return 0;
}

#include "glhost.inc"
