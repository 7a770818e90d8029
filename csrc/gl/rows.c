#include "gl/rows.h"

#include <math.h>
#include <stdlib.h>

static int64_t gather(const ks_gl_rows *rows, float *out, float *greatest) {
  *greatest = -INFINITY;
  int64_t kept = 0;
  for (int64_t row = rows->first; row < rows->first + rows->count; row++) {
    if (ks_load_number(ks_span_at(&rows->mask, row), rows->mask.type) == 0) continue;
    bool finite = true;
    float first = 0;
    for (int k = 0; k < rows->width; k++) {
      const ks_span *column = &rows->columns[k];
      float value = (float)ks_load_number(ks_span_at(column, row), column->type);
      out[kept * rows->width + k] = value;
      if (k == 0) first = value;
      finite &= isfinite(value) != 0;
    }
    if (finite && first > *greatest) *greatest = first;
    kept += finite;
  }
  return kept;
}

int64_t ks_gl_rows_write(const ks_gl_rows *rows, ks_gl_buffer *buffer, float *greatest) {
  size_t stride = (size_t)rows->width * sizeof(float);
  float *floats = malloc((size_t)rows->count * stride);
  if (!floats) return -1;
  int64_t kept = gather(rows, floats, greatest);
  if (kept > 0) {
    GLuint before = (GLuint)ks_gl_integer(GL_COPY_WRITE_BUFFER_BINDING);
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffer->object.id);
    glBufferData(GL_COPY_WRITE_BUFFER, kept * (int64_t)stride, floats, GL_STREAM_DRAW);
    GLint64 size = 0;
    glGetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
    glBindBuffer(GL_COPY_WRITE_BUFFER, before);
    buffer->size = size;
    if (size != kept * (int64_t)stride) kept = -1;
  }
  free(floats);
  return kept;
}
