// Text as triangles, in stb's small bitmap font. A line is 12 units high.
#ifndef KS_GL_TEXT_H
#define KS_GL_TEXT_H

#include <stdint.h>

// Enough for any one character.
#define KS_GL_GLYPH_VERTICES (6 * 16)

typedef struct ks_gl_text_vertex {
  float x, y;
  uint32_t color;
} ks_gl_text_vertex;

// Writes a character's triangles, from the pen's place and in its colour, and moves the pen on.
// Returns how many vertices that took. What is not printable ASCII shows as a question mark.
int ks_gl_text_glyph(char character, ks_gl_text_vertex *pen, float scale, ks_gl_text_vertex *out);

#endif
