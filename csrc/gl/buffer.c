#include "gl/buffer.h"

// No draw or dispatch reads this target, and it is not part of a vertex array's state.
#define TARGET GL_COPY_WRITE_BUFFER

// Returns what was bound before.
static GLuint bind(GLuint id) {
  GLuint before = (GLuint)ks_gl_integer(GL_COPY_WRITE_BUFFER_BINDING);
  glBindBuffer(TARGET, id);
  return before;
}

bool ks_gl_buffer_create(ks_gl_buffer *buffer, ks_error *error) {
  GLuint id = 0;
  glGenBuffers(1, &id);
  GLuint before = bind(id);
  glBufferData(TARGET, buffer->size, NULL, GL_DYNAMIC_DRAW);
  // glGetError could be the host's, from earlier, so the size tells whether there was room.
  GLint64 size = 0;
  glGetBufferParameteri64v(TARGET, GL_BUFFER_SIZE, &size);
  glBindBuffer(TARGET, before);
  if (size != buffer->size) {
    glGetError();
    glDeleteBuffers(1, &id);
    return ks_fail(error, "not enough video memory for %lld bytes", (long long)buffer->size);
  }
  ks_gl_object_adopt(&buffer->object, GL_BUFFER, id);
  ks_gl_buffer_clear(buffer);
  return true;
}

void ks_gl_buffer_clear(const ks_gl_buffer *buffer) {
  GLuint before = bind(buffer->object.id);
  glClearBufferData(TARGET, GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE, NULL);
  glBindBuffer(TARGET, before);
}

// Moves the elements of a span with gaps, one by one, through a mapping of the bound buffer.
static bool copy_strided(int64_t offset, ks_span span, bool write, ks_error *error) {
  int size = ks_type_size(span.type);
  GLbitfield access = write ? GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT : GL_MAP_READ_BIT;
  unsigned char *mapped = glMapBufferRange(TARGET, offset, span.count * size, access);
  if (!mapped) {
    glGetError();
    return ks_fail(error, "not enough memory to map the GPU buffer");
  }
  for (int64_t k = 0; k < span.count; k++) {
    unsigned char *packed = mapped + k * size, *element = ks_span_at(&span, k);
    memcpy(write ? packed : element, write ? element : packed, (size_t)size);
  }
  glUnmapBuffer(TARGET);
  return true;
}

static bool copy(const ks_gl_buffer *buffer, int64_t offset, ks_span span, bool write,
                 ks_error *error) {
  if (span.count == 0) return true;
  bool done = true;
  GLuint before = bind(buffer->object.id);
  if (span.stride != ks_type_size(span.type))
    done = copy_strided(offset, span, write, error);
  else if (write)
    glBufferSubData(TARGET, offset, ks_span_extent(&span), span.data);
  else
    glGetBufferSubData(TARGET, offset, ks_span_extent(&span), span.data);
  glBindBuffer(TARGET, before);
  return done;
}

bool ks_gl_buffer_write(const ks_gl_buffer *buffer, int64_t offset, ks_span from, ks_error *error) {
  return copy(buffer, offset, from, true, error);
}

bool ks_gl_buffer_read(const ks_gl_buffer *buffer, int64_t offset, ks_span to, ks_error *error) {
  return copy(buffer, offset, to, false, error);
}
