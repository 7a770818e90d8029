// Buffers in video memory. Every call leaves the context's bindings as it found them. Callers have
// checked that the buffer exists and that a range lies within it.
#ifndef KS_GL_BUFFER_H
#define KS_GL_BUFFER_H

#include "base/element.h"
#include "gl/object.h"

typedef struct ks_gl_buffer {
  ks_gl_object object;
  int64_t size;
  int64_t stride; // of the records that the CPU keeps in it, or 0 if it has not said
} ks_gl_buffer;

// Makes the GL object, zeroed, for a buffer whose size is set.
bool ks_gl_buffer_create(ks_gl_buffer *buffer, ks_error *error);

void ks_gl_buffer_clear(const ks_gl_buffer *buffer);

// In video memory the span's elements lie side by side from `offset`, whatever its stride.
bool ks_gl_buffer_write(const ks_gl_buffer *buffer, int64_t offset, ks_span from, ks_error *error);
bool ks_gl_buffer_read(const ks_gl_buffer *buffer, int64_t offset, ks_span to, ks_error *error);

#endif
