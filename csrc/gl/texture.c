#include "gl/texture.h"

#define FORMAT(name, internal, format, type, bytes) {internal, format, type, bytes},
static const struct {
  GLenum internal, format, type;
  size_t bytes;
} formats[] = {KS_GL_FORMATS(FORMAT)};

size_t ks_gl_texture_bytes(const ks_gl_texture *texture) {
  return (size_t)texture->width * (size_t)texture->height * formats[texture->format].bytes;
}

// Returns what the active unit held.
static GLuint exchange(GLuint id) {
  GLuint before = (GLuint)ks_gl_integer(GL_TEXTURE_BINDING_2D);
  glBindTexture(GL_TEXTURE_2D, id);
  return before;
}

bool ks_gl_texture_create(ks_gl_texture *texture, ks_error *error) {
  bool picture = texture->sampling != KS_GL_DATA;
  int levels = 1;
  while (picture && (texture->width | texture->height) >> levels) levels++;
  GLint wrap = texture->sampling == KS_GL_REPEATED ? GL_REPEAT : GL_CLAMP_TO_EDGE, width = 0;
  GLuint id = 0;
  glGenTextures(1, &id);
  GLuint before = exchange(id);
  glTexStorage2D(GL_TEXTURE_2D, levels, formats[texture->format].internal, texture->width,
                 texture->height);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER,
                  picture ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, picture ? GL_LINEAR : GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap);
  glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
  exchange(before);
  if (width != texture->width) {
    glGetError();
    glDeleteTextures(1, &id);
    return ks_fail(error, "not enough video memory for a texture of %dx%d", texture->width,
                   texture->height);
  }
  ks_gl_object_adopt(&texture->object, GL_TEXTURE, id);
  return true;
}

// With a host's unpacking in force, GL would read past the end of our memory.
static void exchange_unpacking(GLint values[5]) {
  static const GLenum names[] = {GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS,
                                 GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SWAP_BYTES};
  for (int k = 0; k < 5; k++) {
    GLint before = ks_gl_integer(names[k]);
    glPixelStorei(names[k], values[k]);
    values[k] = before;
  }
}

void ks_gl_texture_write(const ks_gl_texture *texture, const void *texels) {
  GLint unpacking[5] = {1};
  GLuint before = exchange(texture->object.id);
  GLuint source = (GLuint)ks_gl_integer(GL_PIXEL_UNPACK_BUFFER_BINDING);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  exchange_unpacking(unpacking);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, texture->width, texture->height,
                  formats[texture->format].format, formats[texture->format].type, texels);
  if (texture->sampling != KS_GL_DATA) glGenerateMipmap(GL_TEXTURE_2D);
  exchange_unpacking(unpacking);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, source);
  exchange(before);
}

ks_gl_unit ks_gl_texture_bind(GLuint unit, ks_gl_unit next) {
  GLenum active = (GLenum)ks_gl_integer(GL_ACTIVE_TEXTURE);
  glActiveTexture(GL_TEXTURE0 + unit);
  ks_gl_unit before = {exchange(next.texture), (GLuint)ks_gl_integer(GL_SAMPLER_BINDING)};
  glBindSampler(unit, next.sampler);
  glActiveTexture(active);
  return before;
}
