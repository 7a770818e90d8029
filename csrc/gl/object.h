// A GL object that knows whether it still exists. A host may destroy or replace its context at any
// time, and the next one hands out the same ids, perhaps at the same address. So each object gets a
// label that no other has, and it exists while the current context has that id with that label.
#ifndef KS_GL_OBJECT_H
#define KS_GL_OBJECT_H

#include "gl/context.h"

typedef struct ks_gl_object {
  GLenum type; // GL_BUFFER, GL_PROGRAM, GL_TEXTURE, GL_RENDERBUFFER or GL_FRAMEBUFFER
  GLuint id;   // 0 once it is closed
  char label[48];
} ks_gl_object;

// Takes over `id`, which has been bound at least once if its type needs that to exist.
void ks_gl_object_adopt(ks_gl_object *object, GLenum type, GLuint id);

bool ks_gl_object_exists(const ks_gl_object *object);

// Deletes it if it exists. Otherwise it went, or will go, with its context. Safe to repeat.
void ks_gl_object_close(ks_gl_object *object);

#endif
