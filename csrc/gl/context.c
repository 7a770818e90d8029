// GLFW and EGL's displays belong to the whole process, and a host may be using them too. So neither
// is ever terminated: only the window or the context that we made is destroyed.
#include "gl/context.h"

#include <GLFW/glfw3.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gl/platform.h"

enum { MAJOR = KS_GL_MAJOR, MINOR = KS_GL_MINOR };

// GLFW and GLEW keep globals, so Lua states on different threads take turns to set them up.
static pthread_mutex_t libraries = PTHREAD_MUTEX_INITIALIZER;

static bool fail_glfw(ks_error *error) {
  const char *reason = NULL;
  glfwGetError(&reason);
  return ks_fail(error, "cannot open a window with OpenGL %d.%d: %s", MAJOR, MINOR,
                 reason ? reason : "GLFW gave no reason");
}

// The window stays hidden, so that showing it later keeps the context and all that is in it.
static bool create_glfw_window(ks_gl_context *context, ks_error *error) {
  if (ks_gl_display_disconnected())
    return ks_fail(error, "the connection to the display has broken");
  if (!glfwInit()) return fail_glfw(error);
  ks_gl_headless_leave();
  glfwDefaultWindowHints();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, MAJOR);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, MINOR);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  context->window = glfwCreateWindow(64, 64, "Kessrel", NULL, NULL);
  bool made = context->window || fail_glfw(error);
  glfwDefaultWindowHints();
  return made;
}

// GLFW on X11, and GTK under its Wayland decorations, set the process's locale from the
// environment. That would change how the script's own numbers and letters read.
static bool create_window(ks_gl_context *context, ks_error *error) {
  char *locale = strdup(setlocale(LC_ALL, NULL));
  if (!locale) return ks_fail(error, "not enough memory");
  bool made = create_glfw_window(context, error);
  if (strcmp(locale, setlocale(LC_ALL, NULL)) != 0) (void)setlocale(LC_ALL, locale);
  free(locale);
  return made;
}

static void make_own_current(ks_gl_context *context) {
  ks_error no_window;
  pthread_mutex_lock(&libraries);
  if (!context->window && !context->headless && !create_window(context, &no_window))
    ks_gl_headless_create(context);
  pthread_mutex_unlock(&libraries);
  if (context->window)
    glfwMakeContextCurrent(context->window);
  else if (context->headless)
    ks_gl_headless_enter(context);
}

static bool check_version(ks_error *error) {
  const char *version = (const char *)glGetString(GL_VERSION);
  if (!version)
    return ks_fail(error, "the GPU needs OpenGL %d.%d, and %s", MAJOR, MINOR, ks_gl_no_driver());
  char *rest;
  long major = strtol(version, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
  if (major > MAJOR || (major == MAJOR && minor >= MINOR)) return true;
  return ks_fail(error, "the GPU needs OpenGL %d.%d, and found %s on %s", MAJOR, MINOR, version,
                 (const char *)glGetString(GL_RENDERER));
}

static bool load_functions(ks_gl_context *context, ks_error *error) {
  if (context->loaded) return true;
  pthread_mutex_lock(&libraries);
  // A GLEW built for GLX fails under EGL, and one built for EGL under GLX, but only after it has
  // loaded all of GL.
  GLenum status = glewInit();
  context->loaded = GLEW_VERSION_4_3;
  pthread_mutex_unlock(&libraries);
  return context->loaded || ks_fail(error, "GLEW cannot load OpenGL %d.%d: %s", MAJOR, MINOR,
                                    (const char *)glewGetErrorString(status));
}

bool ks_gl_acquire(ks_gl_context *context, ks_error *error) {
  bool ours = !ks_gl_is_current();
  if (ours) make_own_current(context);
  if (check_version(error) && load_functions(context, error)) return true;
  if (ours) ks_gl_release(context);
  return false;
}

bool ks_gl_acquire_window(ks_gl_context *context, ks_error *error) {
  pthread_mutex_lock(&libraries);
  bool made = context->window || create_window(context, error);
  pthread_mutex_unlock(&libraries);
  if (!made) return false;
  ks_gl_headless_leave();
  if (context->headless) ks_gl_headless_destroy(context);
  context->headless = NULL;
  glfwMakeContextCurrent(context->window);
  return ks_gl_acquire(context, error);
}

void ks_gl_release(ks_gl_context *context) {
  if (context->window) {
    pthread_mutex_lock(&libraries);
    glfwDestroyWindow(context->window);
    pthread_mutex_unlock(&libraries);
  } else if (context->headless) {
    ks_gl_headless_destroy(context);
  }
  context->window = context->headless = NULL;
}

const char *ks_gl_owner(const ks_gl_context *context) {
  if (context->window && glfwGetCurrentContext() == context->window) return "glfw";
  if (context->headless && ks_gl_headless_is_current(context)) return "egl";
  return "host";
}
