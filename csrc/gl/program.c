#include "gl/program.h"

static bool attach(GLuint program, GLenum stage, const char *source, ks_gl_log *log) {
  GLuint shader = glCreateShader(stage);
  GLint compiled = GL_FALSE;
  glShaderSource(shader, 1, &source, NULL);
  glCompileShader(shader);
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled)
    glAttachShader(program, shader);
  else
    glGetShaderInfoLog(shader, sizeof log->text, NULL, log->text);
  glDeleteShader(shader); // it lasts while it is attached
  return compiled;
}

static GLint count_resources(GLuint program, GLenum kind) {
  GLint count = 0;
  glGetProgramInterfaceiv(program, kind, GL_ACTIVE_RESOURCES, &count);
  return count;
}

bool ks_gl_program_create(ks_gl_object *program, const char *const *sources, int count,
                          ks_gl_log *log) {
  GLuint id = glCreateProgram();
  GLint linked = GL_FALSE;
  log->text[0] = '\0';
  if (count == 1 ? attach(id, GL_COMPUTE_SHADER, sources[0], log)
                 : attach(id, GL_VERTEX_SHADER, sources[0], log) &&
                       attach(id, GL_FRAGMENT_SHADER, sources[1], log)) {
    glLinkProgram(id);
    glGetProgramiv(id, GL_LINK_STATUS, &linked);
    if (!linked) glGetProgramInfoLog(id, sizeof log->text, NULL, log->text);
  }
  if (!linked) {
    glDeleteProgram(id);
    return false;
  }
  GLuint blocks = (GLuint)count_resources(id, GL_SHADER_STORAGE_BLOCK);
  for (GLuint block = 0; block < blocks; block++) glShaderStorageBlockBinding(id, block, block);
  ks_gl_object_adopt(program, GL_PROGRAM, id);
  return true;
}

static GLint property(GLuint program, GLenum kind, GLint index, GLenum name) {
  GLint value = 0;
  glGetProgramResourceiv(program, kind, (GLuint)index, 1, &name, 1, NULL, &value);
  return value;
}

bool ks_gl_program_resource(GLuint program, GLenum kind, GLint index, ks_gl_resource *resource) {
  if (index >= count_resources(program, kind)) return false;
  *resource = (ks_gl_resource){0};
  glGetProgramResourceName(program, kind, (GLuint)index, sizeof resource->name, NULL,
                           resource->name);
  if (kind == GL_SHADER_STORAGE_BLOCK) {
    resource->size = property(program, kind, index, GL_BUFFER_DATA_SIZE);
    return true;
  }
  resource->type = property(program, kind, index, GL_TYPE);
  resource->length = property(program, kind, index, GL_ARRAY_SIZE);
  if (kind == GL_UNIFORM) {
    resource->location = property(program, kind, index, GL_LOCATION);
    return true;
  }
  resource->block = property(program, kind, index, GL_BLOCK_INDEX);
  resource->offset = property(program, kind, index, GL_OFFSET);
  resource->stride = property(program, kind, index, GL_ARRAY_STRIDE);
  resource->matrix_stride = property(program, kind, index, GL_MATRIX_STRIDE);
  resource->top_length = property(program, kind, index, GL_TOP_LEVEL_ARRAY_SIZE);
  resource->top_stride = property(program, kind, index, GL_TOP_LEVEL_ARRAY_STRIDE);
  return true;
}

ks_gl_shape ks_gl_shape_of(GLenum type) {
#define VECTORS(TYPE, scalar)                                                                      \
  case TYPE: return (ks_gl_shape){scalar, 1, 1};                                                   \
  case TYPE##_VEC2: return (ks_gl_shape){scalar, 2, 1};                                            \
  case TYPE##_VEC3: return (ks_gl_shape){scalar, 3, 1};                                            \
  case TYPE##_VEC4: return (ks_gl_shape){scalar, 4, 1};
  switch (type) {
    VECTORS(GL_FLOAT, 'f')
    VECTORS(GL_INT, 'i')
    VECTORS(GL_UNSIGNED_INT, 'u')
    VECTORS(GL_BOOL, 'b')
  case GL_FLOAT_MAT2: return (ks_gl_shape){'f', 2, 2};
  case GL_FLOAT_MAT3: return (ks_gl_shape){'f', 3, 3};
  case GL_FLOAT_MAT4: return (ks_gl_shape){'f', 4, 4};
  default: return (ks_gl_shape){0};
  }
}

void ks_gl_program_set(GLuint program, GLint location, ks_gl_shape shape, int count,
                       const void *values) {
#define BY_ROWS(suffix)                                                                            \
  (shape.rows == 1   ? glProgramUniform1##suffix                                                   \
   : shape.rows == 2 ? glProgramUniform2##suffix                                                   \
   : shape.rows == 3 ? glProgramUniform3##suffix                                                   \
                     : glProgramUniform4##suffix)(program, location, count, values)
  if (shape.columns > 1)
    (shape.rows == 2   ? glProgramUniformMatrix2fv
     : shape.rows == 3 ? glProgramUniformMatrix3fv
                       : glProgramUniformMatrix4fv)(program, location, count, GL_FALSE, values);
  else if (shape.scalar == 'f')
    BY_ROWS(fv);
  else if (shape.scalar == 'u')
    BY_ROWS(uiv);
  else
    BY_ROWS(iv);
}

GLuint ks_gl_program_use(GLuint program) {
  GLuint before = (GLuint)ks_gl_integer(GL_CURRENT_PROGRAM);
  glUseProgram(program);
  // A program that the host deleted while it was current has only now gone.
  return glIsProgram(before) ? before : 0;
}

// A size of 0 is the whole buffer, as GL reports a binding made with glBindBufferBase.
static void bind_range(GLuint binding, ks_gl_range range) {
  if (range.buffer && range.size)
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, range.buffer, range.offset, range.size);
  else
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, range.buffer);
}

static ks_gl_range bound_range(GLuint binding) {
  GLint buffer = 0;
  ks_gl_range range = {0};
  glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, binding, &buffer);
  glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, binding, &range.offset);
  glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, binding, &range.size);
  range.buffer = (GLuint)buffer;
  return range;
}

void ks_gl_program_dispatch(GLuint program, const GLuint groups[3], const ks_gl_range *ranges,
                            int count) {
  ks_gl_range before[KS_GL_MAX_BLOCKS];
  GLuint general = (GLuint)ks_gl_integer(GL_SHADER_STORAGE_BUFFER_BINDING);
  for (int k = 0; k < count; k++) {
    before[k] = bound_range((GLuint)k);
    bind_range((GLuint)k, ranges[k]);
  }
  GLuint hosts = ks_gl_program_use(program);
  glDispatchCompute(groups[0], groups[1], groups[2]);
  glMemoryBarrier(GL_ALL_BARRIER_BITS);
  ks_gl_program_use(hosts);
  for (int k = 0; k < count; k++) bind_range((GLuint)k, before[k]);
  glBindBuffer(GL_SHADER_STORAGE_BUFFER, general);
}
