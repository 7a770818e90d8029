// The host of glhost.inc, with EGL's contexts.
#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <lauxlib.h>
#include <lua.h>

static EGLDisplay display(void) {
  EGLDisplay found = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
  eglInitialize(found, NULL, NULL);
  return found;
}

// use([context]) makes it current, or with none leaves none current.
static int use(lua_State *L) {
  if (!eglMakeCurrent(display(), EGL_NO_SURFACE, EGL_NO_SURFACE, lua_touserdata(L, 1)))
    return luaL_error(L, "eglMakeCurrent failed");
  return 0;
}

// create() gives a new context.
static int create(lua_State *L) {
  static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3,
                                   EGL_NONE};
  eglBindAPI(EGL_OPENGL_API);
  EGLContext context = eglCreateContext(display(), EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  if (!context) return luaL_error(L, "eglCreateContext failed");
  lua_pushlightuserdata(L, context);
  return 1;
}

static int destroy(lua_State *L) {
  if (eglGetCurrentContext() == lua_touserdata(L, 1)) eglReleaseThread();
  eglDestroyContext(display(), lua_touserdata(L, 1));
  return 0;
}

#include "glhost.inc"
