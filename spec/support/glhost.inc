// Plays a host for the specs: it makes and destroys real contexts behind Kessrel's back, sets
// awkward state in them, and reports what that state is afterwards. Each system's file includes it.

enum { BINDINGS = 8, VIEWPORTS = 16 };

static GLuint bind_new_buffer(GLenum target) {
  GLuint id;
  glGenBuffers(1, &id);
  glBindBuffer(target, id);
  glBufferData(target, 1024, NULL, GL_STATIC_DRAW);
  return id;
}

static int new_buffer(lua_State *L) {
  lua_pushinteger(L, bind_new_buffer(GL_ARRAY_BUFFER));
  return 1;
}

static int is_buffer(lua_State *L) {
  lua_pushboolean(L, glIsBuffer((GLuint)luaL_checkinteger(L, 1)));
  return 1;
}

// read(id, size) gives the bytes of a buffer.
static int read_buffer(lua_State *L) {
  size_t size = (size_t)luaL_checkinteger(L, 2);
  luaL_Buffer bytes;
  glBindBuffer(GL_COPY_READ_BUFFER, (GLuint)luaL_checkinteger(L, 1));
  glGetBufferSubData(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)size, luaL_buffinitsize(L, &bytes, size));
  luaL_pushresultsize(&bytes, size);
  return 1;
}

static const GLenum CAPABILITIES[] = {GL_BLEND, GL_PRIMITIVE_RESTART, GL_SCISSOR_TEST};

// Gives everything that Kessrel touches a value that is neither the default nor Kessrel's own.
static int meddle(lua_State *L) {
  (void)L;
  GLuint id;
  glGenVertexArrays(1, &id);
  glBindVertexArray(id);
  static const GLenum targets[] = {GL_ARRAY_BUFFER,         GL_ELEMENT_ARRAY_BUFFER,
                                   GL_COPY_WRITE_BUFFER,    GL_PIXEL_PACK_BUFFER,
                                   GL_DRAW_INDIRECT_BUFFER, GL_SHADER_STORAGE_BUFFER};
  for (GLuint k = 0; k < BINDINGS; k += 2) {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, k, bind_new_buffer(GL_ARRAY_BUFFER));
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, k + 1, bind_new_buffer(GL_ARRAY_BUFFER), 256, 64);
  }
  for (size_t k = 0; k < sizeof targets / sizeof *targets; k++) bind_new_buffer(targets[k]);
  const char *source = "#version 430\nlayout(local_size_x = 1) in; void main() {}";
  glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
  glGenRenderbuffers(1, &id);
  glBindRenderbuffer(GL_RENDERBUFFER, id);
  glGenFramebuffers(1, &id);
  glBindFramebuffer(GL_FRAMEBUFFER, id);

  for (size_t k = 0; k < sizeof CAPABILITIES / sizeof *CAPABILITIES; k++) glEnable(CAPABILITIES[k]);
  for (GLuint k = 0; k < VIEWPORTS; k++) {
    glViewportIndexedf(k, 1.5f, 2, 3.25f, 4 + (float)k);
    glScissorIndexed(k, (GLint)k, 0, 1, 1);
    if (k % 2) glDisablei(GL_SCISSOR_TEST, k);
  }
  glDepthMask(GL_FALSE);
  glCullFace(GL_FRONT);
  glFrontFace(GL_CW);
  glBlendEquationSeparate(GL_MIN, GL_MAX);
  glBlendFuncSeparate(GL_DST_COLOR, GL_SRC_COLOR, GL_DST_ALPHA, GL_SRC_ALPHA);
  glPixelStorei(GL_PACK_ALIGNMENT, 8);
  glPixelStorei(GL_PACK_ROW_LENGTH, 5000);
  glPixelStorei(GL_PACK_SKIP_ROWS, 700);
  glPixelStorei(GL_PACK_SKIP_PIXELS, 3);
  return 0;
}

// Sets a field of the table on top of the stack to the values of some state, as text.
static void report(lua_State *L, const char *name, GLenum state) {
  GLint values[4] = {0};
  glGetIntegerv(state, values);
  lua_pushfstring(L, "%d %d %d %d", values[0], values[1], values[2], values[3]);
  lua_setfield(L, -2, name);
}

static void report_viewport(lua_State *L, GLuint index) {
  GLfloat at[4];
  GLint box[4];
  glGetFloati_v(GL_VIEWPORT, index, at);
  glGetIntegeri_v(GL_SCISSOR_BOX, index, box);
  lua_pushfstring(L, "viewport %d", (int)index);
  lua_pushfstring(L, "%f %f %f %f, scissor %d: %d %d %d %d", at[0], at[1], at[2], at[3],
                  glIsEnabledi(GL_SCISSOR_TEST, index), box[0], box[1], box[2], box[3]);
  lua_rawset(L, -3);
}

// state() gives a table: state by its name, and each storage binding as a list from [0].
static int state(lua_State *L) {
  lua_newtable(L);
#define REPORT(name) report(L, #name, GL_##name)
  REPORT(VERTEX_ARRAY_BINDING), REPORT(ARRAY_BUFFER_BINDING), REPORT(ELEMENT_ARRAY_BUFFER_BINDING);
  REPORT(COPY_WRITE_BUFFER_BINDING), REPORT(PIXEL_PACK_BUFFER_BINDING), REPORT(CURRENT_PROGRAM);
  REPORT(DRAW_INDIRECT_BUFFER_BINDING), REPORT(SHADER_STORAGE_BUFFER_BINDING), REPORT(VIEWPORT);
  REPORT(RENDERBUFFER_BINDING), REPORT(DRAW_FRAMEBUFFER_BINDING), REPORT(READ_FRAMEBUFFER_BINDING);
  REPORT(BLEND), REPORT(PRIMITIVE_RESTART), REPORT(SCISSOR_TEST), REPORT(DEPTH_TEST);
  REPORT(CULL_FACE), REPORT(DEPTH_WRITEMASK), REPORT(DEPTH_FUNC), REPORT(CULL_FACE_MODE);
  REPORT(FRONT_FACE), REPORT(BLEND_EQUATION_RGB), REPORT(BLEND_EQUATION_ALPHA);
  REPORT(BLEND_SRC_RGB), REPORT(BLEND_SRC_ALPHA), REPORT(BLEND_DST_RGB), REPORT(BLEND_DST_ALPHA);
  REPORT(PACK_ALIGNMENT), REPORT(PACK_ROW_LENGTH), REPORT(PACK_SKIP_ROWS), REPORT(PACK_SKIP_PIXELS);
  for (GLuint index = 0; index < VIEWPORTS; index++) report_viewport(L, index);
  static const GLenum parts[] = {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
                                 GL_SHADER_STORAGE_BUFFER_SIZE};
  for (GLuint binding = 0; binding < BINDINGS; binding++) {
    lua_newtable(L);
    for (int k = 0; k < 3; k++) {
      GLint64 value = 0;
      glGetInteger64i_v(parts[k], binding, &value);
      lua_pushinteger(L, value);
      lua_rawseti(L, -2, k + 1);
    }
    lua_rawseti(L, -2, binding);
  }
  return 1;
}

static int get_error(lua_State *L) {
  lua_pushinteger(L, glGetError());
  return 1;
}

int luaopen_spec_support_glhost(lua_State *L) {
  static const luaL_Reg functions[] = {{"create", create},      {"use", use},
                                       {"destroy", destroy},    {"newBuffer", new_buffer},
                                       {"isBuffer", is_buffer}, {"read", read_buffer},
                                       {"meddle", meddle},      {"state", state},
                                       {"getError", get_error}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
