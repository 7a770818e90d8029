#include "gl/text.h"

#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_easy_font.h>

int ks_gl_text_glyph(char character, ks_gl_text_vertex *pen, float scale, ks_gl_text_vertex *out) {
  static const int corners[6] = {0, 1, 2, 0, 2, 3};
  char text[2] = "?";
  if (character >= ' ' && character <= '~') text[0] = character;
  float quads[KS_GL_GLYPH_VERTICES / 6][4][4]; // a corner is x, y, z and a colour
  int count = 6 * stb_easy_font_print(0, 0, text, NULL, quads, sizeof quads);
  for (int k = 0; k < count; k++) {
    const float *corner = quads[k / 6][corners[k % 6]];
    out[k] =
        (ks_gl_text_vertex){pen->x + corner[0] * scale, pen->y + corner[1] * scale, pen->color};
  }
  pen->x += (float)stb_easy_font_width(text) * scale;
  return count;
}
