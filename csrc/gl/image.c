#include "gl/image.h"

#include <limits.h>
#include <stdlib.h>

// Static, so that a host that links us in may have an stb of its own.
#pragma GCC diagnostic ignored "-Wunused-function"
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_ONLY_TGA
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
#ifndef __clang_analyzer__ // which would judge stb's code
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

bool ks_gl_image_measure(const char *file, size_t size, int *width, int *height, ks_error *error) {
  if (size > INT_MAX ||
      !stbi_info_from_memory((const stbi_uc *)file, (int)size, width, height, NULL) || *width < 1 ||
      *height == 0 || *height == INT_MIN)
    return ks_fail(error, "is not a PNG, JPEG, BMP or TGA image");
  *height = abs(*height); // a BMP that is stored from the top down
  if (*width > KS_GL_MAX_IMAGE_SIDE || *height > KS_GL_MAX_IMAGE_SIDE)
    return ks_fail(error, "is %dx%d, and an image has at most %d pixels a side", *width, *height,
                   KS_GL_MAX_IMAGE_SIDE);
  return true;
}

bool ks_gl_image_decode(const char *file, size_t size, bool premultiply, unsigned char *rgba,
                        size_t pixels, ks_error *error) {
  int width, height;
  stbi_uc *read = stbi_load_from_memory((const stbi_uc *)file, (int)size, &width, &height, NULL, 4);
  bool whole = read && (size_t)width * (size_t)height == pixels;
  for (size_t k = 0; whole && k < 4 * pixels; k++)
    rgba[k] = premultiply && k % 4 < 3 ? (stbi_uc)((read[k] * read[k | 3] + 127) / 255) : read[k];
  stbi_image_free(read);
  return whole || ks_fail(error, "is cut short or damaged");
}
