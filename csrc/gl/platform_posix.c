// gl/platform.h with EGL and Xlib.
#include "gl/platform.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MAX_DEVICES 16

static bool create_headless_on(ks_gl_context *context, EGLenum platform, void *device,
                               const EGLint *version) {
  EGLDisplay display = eglGetPlatformDisplay(platform, device, NULL);
  if (!display || !eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) return false;
  context->display = display;
  context->headless = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  return context->headless != NULL;
}

// EGL_DEFAULT_DISPLAY needs a display. Devices come first: that is all that NVIDIA's driver offers,
// and beside it Mesa's surfaceless platform would draw in software.
static bool create_headless_with(ks_gl_context *context, const EGLint *version) {
  PFNEGLQUERYDEVICESEXTPROC query =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  EGLDeviceEXT devices[MAX_DEVICES];
  EGLint count = 0;
  if (query && query(MAX_DEVICES, devices, &count))
    for (EGLint k = 0; k < count; k++)
      if (create_headless_on(context, EGL_PLATFORM_DEVICE_EXT, devices[k], version)) return true;
  return create_headless_on(context, EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, version);
}

// If every driver is too old, one gives whatever version it has, so that the error can name it.
void ks_gl_headless_create(ks_gl_context *context) {
  static const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION, KS_GL_MAJOR, EGL_CONTEXT_MINOR_VERSION,
                                  KS_GL_MINOR, EGL_NONE};
  if (!create_headless_with(context, wanted)) create_headless_with(context, NULL);
}

void ks_gl_headless_enter(const ks_gl_context *context) {
  eglMakeCurrent(context->display, EGL_NO_SURFACE, EGL_NO_SURFACE, context->headless);
}

// Making a GLX context current over an EGL one ends the process with an X error, and GLFW does so
// even to create a window.
void ks_gl_headless_leave(void) {
  if (eglGetCurrentContext())
    eglMakeCurrent(eglGetCurrentDisplay(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

bool ks_gl_headless_is_current(const ks_gl_context *context) {
  return eglGetCurrentContext() == context->headless;
}

void ks_gl_headless_destroy(const ks_gl_context *context) {
  if (ks_gl_headless_is_current(context)) eglReleaseThread();
  eglDestroyContext(context->display, context->headless);
}

const char *ks_gl_no_driver(void) {
  return "found no OpenGL driver through GLFW or EGL "
         "(on Debian, install libegl-mesa0 and libgl1-mesa-dri)";
}

// A swap that waits for the display never returns on Wayland while the window is out of sight, and
// takes a second under Xwayland. Nor will Wayland say when that is. Its compositors never tear, so
// there the caller alone sets the pace. GLFW uses EGL only on Wayland.
bool ks_gl_may_wait_for_display(void) {
  return !eglGetCurrentContext() && !getenv("WAYLAND_DISPLAY");
}

// Xlib comes with GLX, so it is looked up there, and a host that links us in need not name it.
static void *xlib;
#define XLIB(name) ((__typeof__(name) *)dlsym(xlib, #name))

static Display *watched;
static XErrorHandler others_error;
static XIOErrorHandler others_break;
static atomic_bool failed, disconnected;

static int on_error(Display *display, XErrorEvent *event) {
  if (display != watched) return others_error(display, event);
  failed = true;
  return 0;
}

static int on_break(Display *display) {
  if (display != watched) return others_break(display);
  failed = disconnected = true;
  return 0;
}

static void carry_on(Display *display, void *unused) { (void)display, (void)unused; }

void ks_gl_display_watch(void) {
  if (watched || !glXGetCurrentDisplay()) return;
  if (!xlib) xlib = dlopen("libX11.so.6", RTLD_LAZY);
  if (!xlib || !XLIB(XSetIOErrorExitHandler)) return; // it came with Xlib 1.7
  watched = glXGetCurrentDisplay();
  others_error = XLIB(XSetErrorHandler)(on_error);
  others_break = XLIB(XSetIOErrorHandler)(on_break);
  XLIB(XSetIOErrorExitHandler)(watched, carry_on, NULL);
}

void ks_gl_display_unwatch(void) {
  if (!watched) return;
  XLIB(XSetErrorHandler)(others_error);
  XLIB(XSetIOErrorHandler)(others_break);
  XLIB(XSetIOErrorExitHandler)(watched, NULL, NULL);
  watched = NULL;
  failed = false;
}

bool ks_gl_display_failed(void) { return failed; }

bool ks_gl_display_disconnected(void) { return disconnected; }
