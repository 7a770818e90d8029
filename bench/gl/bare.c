// The baselines of the GL benchmarks, as a Lua module of plain OpenGL calls with nothing of
// Kessrel's in them. It works in whichever context is current.
#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>
#include <lauxlib.h>
#include <lua.h>

// A box for each slot, sized and coloured by caste, turned by its heading and lit by one light.
static const char *const VERTEX =
    "#version 430 core\n"
    "layout(location = 0) in vec3 corner;\n"
    "layout(location = 1) in vec3 normal;\n"
    "layout(location = 2) in vec4 place;\n"
    "layout(location = 3) in float kind;\n"
    "layout(location = 0) uniform mat4 viewProjection;\n"
    "out vec3 color;\n"
    "void main() {\n"
    "  vec2 size = kind < 1.5 ? vec2(0.4, 0.9) : kind < 2.5 ? vec2(0.35, 0.3)\n"
    "            : kind < 3.5 ? vec2(0.9, 1.3) : vec2(3, 5);\n"
    "  float s = sin(place.w), c = cos(place.w);\n"
    "  mat3 turn = mat3(c, 0, -s, 0, 1, 0, s, 0, c);\n"
    "  vec3 at = place.xyz + turn * ((corner + vec3(0, 1, 0)) * size.xyx);\n"
    "  gl_Position = viewProjection * vec4(at, 1);\n"
    "  color = vec3(kind / 4, 0.5, 1 / kind) * (0.6 + 0.4 * dot(turn * normal, vec3(0.577)));\n"
    "}\n";

static const char *const FRAGMENT = "#version 430 core\n"
                                    "in vec3 color;\n"
                                    "out vec4 pixel;\n"
                                    "void main() { pixel = vec4(color, 1); }\n";

static GLuint link_program(void) {
  const char *sources[] = {VERTEX, FRAGMENT};
  GLuint program = glCreateProgram();
  for (int k = 0; k < 2; k++) {
    GLuint shader = glCreateShader(k == 0 ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
    glShaderSource(shader, 1, &sources[k], NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  return program;
}

// Six faces of four corners and two triangles, anticlockwise from outside.
static void upload_box(void) {
  float vertices[24][6] = {{0}};
  GLushort indices[36];
  for (int face = 0; face < 6; face++) {
    int axis = face / 2;
    float sign = face % 2 ? -1.0F : 1.0F;
    for (int k = 0; k < 4; k++) {
      float *vertex = vertices[4 * face + k];
      vertex[axis] = vertex[3 + axis] = sign;
      vertex[(axis + 1) % 3] = k == 1 || k == 2 ? sign : -sign;
      vertex[(axis + 2) % 3] = k >= 2 ? 1 : -1;
    }
    for (int k = 0; k < 6; k++) indices[6 * face + k] = (GLushort)(4 * face + "\0\1\2\0\2\3"[k]);
  }
  GLuint buffers[2];
  glGenBuffers(2, buffers);
  glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
  glBufferData(GL_ARRAY_BUFFER, sizeof vertices, vertices, GL_STATIC_DRAW);
  glBindVertexBuffer(0, buffers[0], 0, sizeof *vertices);
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
  glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices, GL_STATIC_DRAW);
}

// setUpBoxes(unitBuffer, m1, ..., m16) leaves all that drawBoxes needs bound.
static int set_up_boxes(lua_State *L) {
  static const struct {
    GLint size;
    GLuint offset, binding;
  } attributes[] = {{3, 0, 0}, {3, 12, 0}, {4, 0, 1}, {1, 16, 1}};
  float matrix[16];
  for (int k = 0; k < 16; k++) matrix[k] = (float)luaL_checknumber(L, 2 + k);
  glUseProgram(link_program());
  glUniformMatrix4fv(0, 1, GL_FALSE, matrix);

  GLuint array;
  glGenVertexArrays(1, &array);
  glBindVertexArray(array);
  upload_box();
  glBindVertexBuffer(1, (GLuint)luaL_checkinteger(L, 1), 0, 32);
  glVertexBindingDivisor(1, 1);
  for (GLuint k = 0; k < 4; k++) {
    glEnableVertexAttribArray(k);
    glVertexAttribFormat(k, attributes[k].size, GL_FLOAT, GL_FALSE, attributes[k].offset);
    glVertexAttribBinding(k, attributes[k].binding);
  }
  glEnable(GL_DEPTH_TEST);
  glEnable(GL_CULL_FACE);
  return 0;
}

static int draw_boxes(lua_State *L) {
  GLsizei count = (GLsizei)luaL_checkinteger(L, 1);
  glDrawElementsInstanced(GL_TRIANGLES, 36, GL_UNSIGNED_SHORT, NULL, count);
  return 0;
}

// subData(buffer, address, size, times)
static int sub_data(lua_State *L) {
  glBindBuffer(GL_SHADER_STORAGE_BUFFER, (GLuint)luaL_checkinteger(L, 1));
  const void *bytes = lua_touserdata(L, 2);
  GLsizeiptr size = luaL_checkinteger(L, 3);
  for (lua_Integer left = luaL_checkinteger(L, 4); left > 0; left--)
    glBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, size, bytes);
  return 0;
}

static int finish(lua_State *L) {
  glFinish();
  GLenum error = glGetError();
  return error ? luaL_error(L, "OpenGL error %d", (int)error) : 0;
}

int luaopen_bench_gl_bare(lua_State *L) {
  static const luaL_Reg functions[] = {{"setUpBoxes", set_up_boxes},
                                       {"drawBoxes", draw_boxes},
                                       {"subData", sub_data},
                                       {"finish", finish},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
