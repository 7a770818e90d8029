// Drawing triangles into the bound framebuffer. A draw sets the depth test, culling and blending
// and puts them back. The viewport, the scissor, the stencil and the depth function are the host's.
#ifndef KS_GL_DRAW_H
#define KS_GL_DRAW_H

#include "gl/program.h"
#include "gl/texture.h"

#define KS_GL_MAX_ATTRIBUTES 16
#define KS_GL_MAX_TEXTURES 8

typedef enum ks_gl_pass {
  KS_GL_BACKDROP, // covers what is there
  KS_GL_SOLID,    // tests and writes depth
  KS_GL_BLENDED,  // does so too, and blends a colour that is premultiplied by its alpha
  KS_GL_GLAZE,    // tests depth and blends, but hides nothing
  KS_GL_OVERLAY,  // blends over everything
} ks_gl_pass;

// Integer types reach the shader as 0 to 1, or -1 to 1.
typedef struct ks_gl_attribute {
  GLuint buffer;
  GLenum type;
  GLint count, offset, stride;
  bool instanced;
} ks_gl_attribute;

// With no `commands`, it is `count` vertices, `instances` times. With them it is `count` indirect
// commands from `offset`. Either way it goes through `indices`, which are u32, if there are any.
typedef struct ks_gl_draw {
  GLuint program, indices, commands;
  ks_gl_pass pass;
  GLint count, instances, offset, attribute_count, texture_count;
  GLuint textures[KS_GL_MAX_TEXTURES];              // by unit
  ks_gl_attribute attributes[KS_GL_MAX_ATTRIBUTES]; // by location
} ks_gl_draw;

void ks_gl_draw_run(const ks_gl_draw *draw);

#endif
