// A small engine that embeds Kessrel. It owns the window, the OpenGL context and the Lua state. The
// script runs the battle and uploads it; the engine draws the unit buffer with a shader of its own.
//
//   host SCRIPT [FRAMES]      `make host` builds it and runs examples/host.lua
//
// Built with -DKESSREL_STATIC and libkessrel.a, it loads no .so of Kessrel's.
#include <GL/glew.h>
#include <GLFW/glfw3.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { UNIT_STRIDE = 32 }; // K.UNIT_STRIDE

// OpenGL 4.3 promises a vertex shader no storage block, so the record comes as two attributes.
static const char *const VERTEX =
    "#version 430 core\n"
    "layout(location = 0) in vec4 place; // x, y, z, heading\n"
    "layout(location = 1) in vec4 life;  // kind, state, stateTime, seed\n"
    "layout(location = 0) uniform vec2 field;\n"
    "out vec3 color;\n"
    "void main() {\n"
    "  bool empty = life.y == 0.0, soldier = life.x == 1.0;\n"
    "  gl_Position = empty ? vec4(2, 2, 2, 1) : vec4(vec2(-2, 2) * place.xz / field, 0, 1);\n"
    "  gl_PointSize = life.x < 3.0 ? 2.0 : life.x * life.x - 5.0;\n"
    "  color = soldier ? vec3(0.3, 0.6, 1.0) : vec3(1.0, 0.4, 0.2);\n"
    "}\n";

static const char *const FRAGMENT = "#version 430 core\n"
                                    "in vec3 color;\n"
                                    "out vec4 pixel;\n"
                                    "void main() { pixel = vec4(color, 1); }\n";

static int fail(const char *message) {
  (void)fprintf(stderr, "host: %s\n", message ? message : "an error that is no string");
  return EXIT_FAILURE;
}

static GLFWwindow *open_window(void) {
  if (!glfwInit()) return NULL;
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  GLFWwindow *window = glfwCreateWindow(900, 660, "A host of Kessrel", NULL, NULL);
  if (!window) return NULL;
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  glewInit(); // It reports a failure if it was built for another window system, and works anyway.
  return GLEW_VERSION_4_3 ? window : NULL;
}

// Kessrel puts back every binding that it uses, so these are set once and never again.
static bool set_up_drawing(void) {
  const char *sources[] = {VERTEX, FRAGMENT};
  GLuint program = glCreateProgram(), array;
  for (int k = 0; k < 2; k++) {
    GLuint shader = glCreateShader(k == 0 ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
    glShaderSource(shader, 1, &sources[k], NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  glUseProgram(program);

  glGenVertexArrays(1, &array);
  glBindVertexArray(array);
  for (GLuint k = 0; k < 2; k++) {
    glEnableVertexAttribArray(k);
    glVertexAttribFormat(k, 4, GL_FLOAT, GL_FALSE, 16 * k);
    glVertexAttribBinding(k, 0);
  }
  glEnable(GL_PROGRAM_POINT_SIZE);
  return glGetError() == GL_NO_ERROR;
}

#ifdef KESSREL_STATIC
int luaopen_game_sim_core(lua_State *L);
int luaopen_game_sim_gl(lua_State *L);

static void preload_kessrel(lua_State *L) {
  static const luaL_Reg modules[] = {
      {"game.sim.core", luaopen_game_sim_core}, {"game.sim.gl", luaopen_game_sim_gl}, {NULL, NULL}};
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(L, modules, 0);
  lua_pop(L, 1);
}
#endif

// Calls the function that the script returned, and draws the buffer that it names.
static bool draw_frame(lua_State *L, GLuint query) {
  lua_pushvalue(L, -1);
  if (lua_pcall(L, 0, 4, 0) != LUA_OK) return false;
  glBindVertexBuffer(0, (GLuint)lua_tointeger(L, -4), 0, UNIT_STRIDE);
  glUniform2f(0, (float)lua_tonumber(L, -2), (float)lua_tonumber(L, -1));
  glClear(GL_COLOR_BUFFER_BIT);
  glBeginQuery(GL_SAMPLES_PASSED, query);
  glDrawArrays(GL_POINTS, 0, (GLsizei)lua_tointeger(L, -3));
  glEndQuery(GL_SAMPLES_PASSED);
  lua_pop(L, 4);
  return true;
}

static int run(lua_State *L, GLFWwindow *window, const char *script, long limit) {
  if (luaL_loadfile(L, script) != LUA_OK || lua_pcall(L, 0, 1, 0) != LUA_OK)
    return fail(lua_tostring(L, -1));

  GLuint query, pixels = 0;
  glGenQueries(1, &query);
  long frames = 0;
  for (; frames != limit && !glfwWindowShouldClose(window); frames++) {
    int width, height;
    glfwGetFramebufferSize(window, &width, &height);
    glViewport(0, 0, width, height);
    if (!draw_frame(L, query)) return fail(lua_tostring(L, -1));
    glfwSwapBuffers(window);
    glfwPollEvents();
  }

  if (frames > 0) glGetQueryObjectuiv(query, GL_QUERY_RESULT, &pixels);
  if (glGetError() != GL_NO_ERROR) return fail("OpenGL reported an error");
  printf("drew %ld frames, the last with %u pixels of units\n", frames, pixels);
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  if (argc < 2) return fail("usage: host SCRIPT [FRAMES]");
  GLFWwindow *window = open_window();
  if (!window || !set_up_drawing()) return fail("cannot open a window with OpenGL 4.3");

  lua_State *L = luaL_newstate();
  if (!L) return fail("not enough memory");
  luaL_openlibs(L);
#ifdef KESSREL_STATIC
  preload_kessrel(L);
#endif
  int status = run(L, window, argv[1], argc > 2 ? strtol(argv[2], NULL, 10) : -1);

  // Either order is safe. This one lets the script's buffers be deleted while there is a context.
  lua_close(L);
  glfwTerminate();
  return status;
}
