// Preloaded into a process, this gives its GL libraries the quirks of other machines'.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

// A GLEW built for EGL loads all of GL under X11, and then reports an error.
unsigned glewInit(void) {
  REAL(glewInit)();
  return 3;
}

// The first EGL device is one more, which has nothing better than OpenGL ES.
static char old_device;
static bool on_old_device;

static EGLBoolean query_devices(EGLint room, EGLDeviceEXT *devices, EGLint *count) {
  PFNEGLQUERYDEVICESEXTPROC query =
      (PFNEGLQUERYDEVICESEXTPROC)REAL(eglGetProcAddress)("eglQueryDevicesEXT");
  devices[0] = &old_device;
  EGLBoolean done = query(room - 1, devices + 1, count);
  ++*count;
  return done;
}

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name) {
  if (strcmp(name, "eglQueryDevicesEXT") != 0) return REAL(eglGetProcAddress)(name);
  return (__eglMustCastToProperFunctionPointerType)query_devices;
}

EGLDisplay eglGetPlatformDisplay(EGLenum platform, void *device, const EGLAttrib *attributes) {
  on_old_device = device == &old_device;
  if (on_old_device) platform = EGL_PLATFORM_SURFACELESS_MESA, device = NULL;
  return REAL(eglGetPlatformDisplay)(platform, device, attributes);
}

EGLContext eglCreateContext(EGLDisplay display, EGLConfig config, EGLContext shared,
                            const EGLint *version) {
  static const EGLint es[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
  if (!on_old_device) return REAL(eglCreateContext)(display, config, shared, version);
  if (version) return EGL_NO_CONTEXT;
  eglBindAPI(EGL_OPENGL_ES_API);
  return REAL(eglCreateContext)(display, config, shared, es);
}
