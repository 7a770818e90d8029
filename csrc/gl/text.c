#include "gl/text.h"

#include <stdint.h>
#include <string.h>

// Static, so that a host that links us in may have an stb of its own.
#pragma GCC diagnostic ignored "-Wunused-function"
#ifndef __clang_analyzer__ // which would judge stb's code
#define STBTT_STATIC
#define STBTT_assert(condition) ((void)0)
#define STB_TRUETYPE_IMPLEMENTATION
#endif
#include <stb/stb_truetype.h>

_Static_assert(sizeof(stbtt_fontinfo) <= sizeof(((ks_gl_font *)0)->private_), "room for stb");

enum { HEADER = 12, ENTRY = 16 };

const char *ks_gl_font_builtin(size_t *size) {
  static const char bytes[] =
#include "font.inc"
      ;
  *size = sizeof bytes - 1;
  return bytes;
}

static uint32_t word(const unsigned char *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

// The head table holds the whole file's checksum, at byte 8, which its own leaves out.
static uint32_t checksum(const unsigned char *table, size_t size, bool head) {
  uint32_t sum = 0;
  for (size_t k = 0; k < size; k++)
    if (!head || k / 4 != 2) sum += (uint32_t)table[k] << (24 - k % 4 * 8);
  return sum;
}

static bool is_read(const unsigned char *tag) {
  for (const char *name = "cmapheadhheahmtxmaxplocaglyfkernGPOSCFF "; *name; name += 4)
    if (memcmp(tag, name, 4) == 0) return true;
  return false;
}

// stb_truetype follows a file's offsets unchecked, so a file that is cut or damaged must stop here.
static bool check_tables(const unsigned char *file, size_t size, size_t start, ks_error *error) {
  if (start > size - HEADER) return ks_fail(error, "is cut short");
  size_t count = word(file + start + 4) >> 16;
  if (count > (size - start - HEADER) / ENTRY) return ks_fail(error, "is cut short");
  size_t summed = 0;
  for (size_t k = 0; k < count; k++) {
    const unsigned char *entry = file + start + HEADER + k * ENTRY;
    size_t offset = word(entry + 8), length = word(entry + 12);
    if (offset > size || length > size - offset) return ks_fail(error, "is cut short");
    if (!is_read(entry)) continue;
    summed += length;
    if (length < 4 || summed > size ||
        checksum(file + offset, length, memcmp(entry, "head", 4) == 0) != word(entry + 4))
      return ks_fail(error, "is damaged: its table %.4s fails its checksum", (const char *)entry);
  }
  return true;
}

static const stbtt_fontinfo *info(const ks_gl_font *font) {
  return (const stbtt_fontinfo *)font->private_;
}

static float scale_of(const ks_gl_font *font, float size) {
  return stbtt_ScaleForMappingEmToPixels(info(font), size);
}

bool ks_gl_font_open(ks_gl_font *font, const char *bytes, size_t size, ks_error *error) {
  const unsigned char *file = (const unsigned char *)bytes;
  int start = size >= HEADER + ENTRY ? stbtt_GetFontOffsetForIndex(file, 0) : -1;
  if (start >= 0 && !check_tables(file, size, (size_t)start, error)) return false;
  if (start < 0 || !stbtt_InitFont((stbtt_fontinfo *)font->private_, file, start) ||
      !(scale_of(font, 16) <= 1))
    return ks_fail(error, "is not a TrueType or OpenType font");
  int ascent, descent;
  stbtt_GetFontVMetrics(info(font), &ascent, &descent, NULL);
  font->ascent = (float)ascent * scale_of(font, 1);
  font->descent = (float)-descent * scale_of(font, 1);
  return true;
}

ks_gl_glyph ks_gl_font_glyph(const ks_gl_font *font, int code, float size) {
  ks_gl_glyph glyph = {.index = stbtt_FindGlyphIndex(info(font), code)};
  float scale = scale_of(font, size);
  int advance, right, bottom;
  stbtt_GetGlyphHMetrics(info(font), glyph.index, &advance, NULL);
  stbtt_GetGlyphBitmapBox(info(font), glyph.index, scale, scale, &glyph.left, &glyph.top, &right,
                          &bottom);
  glyph.width = right > glyph.left ? right - glyph.left : 0;
  glyph.height = bottom > glyph.top ? bottom - glyph.top : 0;
  glyph.advance = (float)advance * scale;
  return glyph;
}

void ks_gl_font_shade(const ks_gl_font *font, ks_gl_glyph glyph, float size, unsigned char *to,
                      int pitch) {
  float scale = scale_of(font, size);
  stbtt_MakeGlyphBitmap(info(font), to, glyph.width, glyph.height, pitch, scale, scale,
                        glyph.index);
}

float ks_gl_font_kerning(const ks_gl_font *font, int first, int second) {
  return (float)stbtt_GetGlyphKernAdvance(info(font), first, second) * scale_of(font, 1);
}
