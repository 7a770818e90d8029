// Reading PNG, JPEG, BMP and TGA files from memory, through stb_image. It calls no GL.
#ifndef KS_GL_IMAGE_H
#define KS_GL_IMAGE_H

#include <stddef.h>

#include "base/error.h"

#define KS_GL_MAX_IMAGE_SIDE 8192

// In both, the error is the rest of a sentence that starts with the file's name.
bool ks_gl_image_measure(const char *file, size_t size, int *width, int *height, ks_error *error);

// Fills `rgba` with four bytes a pixel, the top row first, for the size that was measured. With
// `premultiply`, each colour is multiplied by its alpha, so that filtering leaves no fringe.
bool ks_gl_image_decode(const char *file, size_t size, bool premultiply, unsigned char *rgba,
                        size_t pixels, ks_error *error);

#endif
