// A picture off screen, with depth: drawing into it, reading it, showing it and saving it. A
// context without a display has no framebuffer of its own, so this is the one path for windows and
// files.
#ifndef KS_GL_CANVAS_H
#define KS_GL_CANVAS_H

#include <stdio.h>

#include "gl/object.h"

#define KS_GL_MAX_SIDE 8192

typedef struct ks_gl_canvas {
  int width, height, samples;
  ks_gl_object framebuffer, color, depth;
  ks_gl_object resolved, resolved_color; // one sample a pixel, if `samples` is more than 1
} ks_gl_canvas;

// Where draws go. They use viewport 0 and its scissor test, and a host's others are not touched.
typedef struct ks_gl_target {
  GLint framebuffer;
  GLfloat viewport[4];
  bool scissor;
} ks_gl_target;

// Makes the GL objects of a zeroed canvas whose width, height and samples are set.
bool ks_gl_canvas_create(ks_gl_canvas *canvas, ks_error *error);
void ks_gl_canvas_close(ks_gl_canvas *canvas);

// Clears the canvas and sends draws to it. Returns where they went before.
ks_gl_target ks_gl_canvas_begin(const ks_gl_canvas *canvas, const float color[4]);

// Returns where draws went before.
ks_gl_target ks_gl_target_set(ks_gl_target target);

// Fills `rgba` with four bytes a pixel, the top row first.
void ks_gl_canvas_read(const ks_gl_canvas *canvas, unsigned char *rgba);

// Copies the canvas to the window's back buffer.
void ks_gl_canvas_show(const ks_gl_canvas *canvas);

// Writes those pixels as an opaque PNG, and spoils them. Sets errno if it fails.
bool ks_gl_write_png(const char *path, unsigned char *rgba, int width, int height);

#endif
