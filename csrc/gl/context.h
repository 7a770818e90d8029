// Finding an OpenGL 4.3 context: the one that the host has made current, or else one of our own.
#ifndef KS_GL_CONTEXT_H
#define KS_GL_CONTEXT_H

#include <GL/glew.h>

#include "base/error.h"

#define KS_GL_MAJOR 4
#define KS_GL_MINOR 3

// Starts zeroed. At most one of `window` and `headless` is set.
typedef struct ks_gl_context {
  struct GLFWwindow *window; // hidden until gl/window.h shows it
  void *display, *headless;  // an EGLDisplay, and its EGLContext
  bool loaded;               // GLEW has its function pointers
} ks_gl_context;

// Whether any context is current on this thread. With none, glvnd answers every call with 0. Asking
// EGL and GLX would cost a system call each.
static inline bool ks_gl_is_current(void) { return glGetString(GL_VERSION) != NULL; }

// Leaves a context of 4.3 or later current.
bool ks_gl_acquire(ks_gl_context *context, ks_error *error);

// Leaves our own window's context current, in place of whichever was.
bool ks_gl_acquire_window(ks_gl_context *context, ks_error *error);

// Destroys our own context, if there is one. A host's is left alone.
void ks_gl_release(ks_gl_context *context);

// "host", "glfw" or "egl": who made the current context.
const char *ks_gl_owner(const ks_gl_context *context);

static inline GLint ks_gl_integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

#endif
