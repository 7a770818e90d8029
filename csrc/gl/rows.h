// Gathers columns of any type into rows of floats in video memory, for instanced draws.
#ifndef KS_GL_ROWS_H
#define KS_GL_ROWS_H

#include "gl/buffer.h"

#define KS_GL_MAX_COLUMNS 16

// A span with a stride of 0 gives every row one value.
typedef struct ks_gl_rows {
  int64_t first, count; // which every span has
  ks_span mask;         // a row is left out where this is 0
  int width;
  ks_span columns[KS_GL_MAX_COLUMNS];
} ks_gl_rows;

// Gives the buffer new storage, so that no earlier draw is waited for, and fills it. A row with a
// value that is not finite is left out. Returns how many are left, or -1 if memory ran out,
// and the greatest value of their first column.
int64_t ks_gl_rows_write(const ks_gl_rows *rows, ks_gl_buffer *buffer, float *greatest);

#endif
