#include "gl/draw.h"

typedef struct settings {
  bool depth_test, depth_write, cull, blend, restart;
  GLenum cull_face, front_face, equation[2], source[2], destination[2]; // colour, then alpha
} settings;

// Returns whether it was on.
static bool enable(GLenum capability, bool on) {
  bool before = glIsEnabled(capability);
  if (on != before) (on ? glEnable : glDisable)(capability);
  return before;
}

static GLenum get(GLenum name) { return (GLenum)ks_gl_integer(name); }

// Returns the settings that were in force. Blending is set for the first draw buffer alone, because
// the plain calls would overwrite what a host has set for its others.
static settings exchange(settings next) {
  settings before = {
      .depth_test = enable(GL_DEPTH_TEST, next.depth_test),
      .depth_write = get(GL_DEPTH_WRITEMASK),
      .cull = enable(GL_CULL_FACE, next.cull),
      .blend = glIsEnabledi(GL_BLEND, 0),
      .restart = enable(GL_PRIMITIVE_RESTART, next.restart),
      .cull_face = get(GL_CULL_FACE_MODE),
      .front_face = get(GL_FRONT_FACE),
      .equation = {get(GL_BLEND_EQUATION_RGB), get(GL_BLEND_EQUATION_ALPHA)},
      .source = {get(GL_BLEND_SRC_RGB), get(GL_BLEND_SRC_ALPHA)},
      .destination = {get(GL_BLEND_DST_RGB), get(GL_BLEND_DST_ALPHA)},
  };
  glDepthMask(next.depth_write);
  glCullFace(next.cull_face);
  glFrontFace(next.front_face);
  (next.blend ? glEnablei : glDisablei)(GL_BLEND, 0);
  glBlendEquationSeparatei(0, next.equation[0], next.equation[1]);
  glBlendFuncSeparatei(0, next.source[0], next.destination[0], next.source[1], next.destination[1]);
  return before;
}

static settings settings_of(ks_gl_pass pass) {
  bool in_scene = pass != KS_GL_BACKDROP && pass != KS_GL_OVERLAY;
  return (settings){
      .depth_test = in_scene,
      .depth_write = in_scene && pass != KS_GL_GLAZE,
      .cull = in_scene,
      .blend = pass != KS_GL_BACKDROP && pass != KS_GL_SOLID,
      .cull_face = GL_BACK,
      .front_face = GL_CCW,
      .equation = {GL_FUNC_ADD, GL_FUNC_ADD},
      .source = {GL_ONE, GL_ONE},
      .destination = {GL_ONE_MINUS_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA},
  };
}

static void describe_vertices(const ks_gl_draw *draw) {
  for (GLuint k = 0; k < (GLuint)draw->attribute_count; k++) {
    const ks_gl_attribute *attribute = &draw->attributes[k];
    glEnableVertexAttribArray(k);
    glVertexAttribFormat(k, attribute->count, attribute->type, GL_TRUE, 0);
    glBindVertexBuffer(k, attribute->buffer, attribute->offset, attribute->stride);
    glVertexBindingDivisor(k, attribute->instanced);
  }
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, draw->indices);
}

static void submit(const ks_gl_draw *draw) {
  if (draw->commands) {
    GLuint before = get(GL_DRAW_INDIRECT_BUFFER_BINDING);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, draw->commands);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer
    const void *first = (const void *)(intptr_t)draw->offset;
    glMultiDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_INT, first, draw->count, 0);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, before);
  } else if (draw->indices) {
    glDrawElementsInstanced(GL_TRIANGLES, draw->count, GL_UNSIGNED_INT, NULL, draw->instances);
  } else {
    glDrawArraysInstanced(GL_TRIANGLES, 0, draw->count, draw->instances);
  }
}

// The vertex array lasts for one draw: contexts that share buffers do not share these.
void ks_gl_draw_run(const ks_gl_draw *draw) {
  GLuint array = 0, hosts_array = get(GL_VERTEX_ARRAY_BINDING);
  glGenVertexArrays(1, &array);
  glBindVertexArray(array);
  describe_vertices(draw);
  GLuint hosts_program = ks_gl_program_use(draw->program);
  settings hosts_settings = exchange(settings_of(draw->pass));
  ks_gl_unit hosts_units[KS_GL_MAX_TEXTURES];
  for (int k = 0; k < draw->texture_count; k++)
    hosts_units[k] = ks_gl_texture_bind((GLuint)k, (ks_gl_unit){draw->textures[k], 0});
  submit(draw);
  for (int k = 0; k < draw->texture_count; k++) ks_gl_texture_bind((GLuint)k, hosts_units[k]);
  exchange(hosts_settings);
  ks_gl_program_use(hosts_program);
  glBindVertexArray(hosts_array);
  glDeleteVertexArrays(1, &array);
}
