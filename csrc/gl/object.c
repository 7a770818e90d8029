#include "gl/object.h"

#include <stdio.h>
#include <string.h>

#include "base/system.h"

void ks_gl_object_adopt(ks_gl_object *object, GLenum type, GLuint id) {
  *object = (ks_gl_object){.type = type, .id = id};
  // No two objects are at one address at one time.
  (void)snprintf(object->label, sizeof object->label, "kessrel %p %llx", (void *)object,
                 (unsigned long long)(ks_system_seconds() * 1e9));
  glObjectLabel(type, id, -1, object->label);
}

// Asking for the label of an id that is not in use would leave an error for the host to find.
static bool is_in_use(const ks_gl_object *object) {
  switch (object->type) {
  case GL_BUFFER: return glIsBuffer(object->id);
  case GL_PROGRAM: return glIsProgram(object->id);
  case GL_TEXTURE: return glIsTexture(object->id);
  case GL_RENDERBUFFER: return glIsRenderbuffer(object->id);
  default: return glIsFramebuffer(object->id);
  }
}

bool ks_gl_object_exists(const ks_gl_object *object) {
  if (!object->id || !ks_gl_is_current() || !is_in_use(object)) return false;
  char label[sizeof object->label] = "";
  glGetObjectLabel(object->type, object->id, sizeof label, NULL, label);
  return strcmp(label, object->label) == 0;
}

void ks_gl_object_close(ks_gl_object *object) {
  if (ks_gl_object_exists(object)) {
    switch (object->type) {
    case GL_BUFFER: glDeleteBuffers(1, &object->id); break;
    case GL_PROGRAM: glDeleteProgram(object->id); break;
    case GL_TEXTURE: glDeleteTextures(1, &object->id); break;
    case GL_RENDERBUFFER: glDeleteRenderbuffers(1, &object->id); break;
    default: glDeleteFramebuffers(1, &object->id); break;
    }
  }
  object->id = 0;
}
