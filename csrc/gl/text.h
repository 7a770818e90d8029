// TrueType fonts, through stb_truetype: measuring and shading one glyph at a time. It calls no GL.
// Sizes are pixels to the em, and y runs down from the baseline.
#ifndef KS_GL_TEXT_H
#define KS_GL_TEXT_H

#include <stddef.h>

#include "base/error.h"

// It points into the file's bytes, which must outlive it.
typedef struct ks_gl_font {
  _Alignas(8) unsigned char private_[256];
  float ascent, descent; // in ems; both are positive
} ks_gl_font;

typedef struct ks_gl_glyph {
  int index, left, top, width, height;
  float advance;
} ks_gl_glyph;

const char *ks_gl_font_builtin(size_t *size);

// The error is the rest of a sentence that starts with the file's name.
bool ks_gl_font_open(ks_gl_font *font, const char *bytes, size_t size, ks_error *error);

// A code point that the font lacks gets the font's own sign for that.
ks_gl_glyph ks_gl_font_glyph(const ks_gl_font *font, int code, float size);

// Writes the glyph's coverage, a byte a pixel, with rows `pitch` apart.
void ks_gl_font_shade(const ks_gl_font *font, ks_gl_glyph glyph, float size, unsigned char *to,
                      int pitch);

// In ems, what to add to the advance between two glyphs, by their indices.
float ks_gl_font_kerning(const ks_gl_font *font, int first, int second);

#endif
