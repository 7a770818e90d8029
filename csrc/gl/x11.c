#include "gl/x11.h"

#include <GL/glx.h>
#include <dlfcn.h>
#include <stdatomic.h>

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

void ks_gl_x11_watch(void) {
  if (watched || !glXGetCurrentDisplay()) return;
  if (!xlib) xlib = dlopen("libX11.so.6", RTLD_LAZY);
  if (!xlib || !XLIB(XSetIOErrorExitHandler)) return; // it came with Xlib 1.7
  watched = glXGetCurrentDisplay();
  others_error = XLIB(XSetErrorHandler)(on_error);
  others_break = XLIB(XSetIOErrorHandler)(on_break);
  XLIB(XSetIOErrorExitHandler)(watched, carry_on, NULL);
}

void ks_gl_x11_unwatch(void) {
  if (!watched) return;
  XLIB(XSetErrorHandler)(others_error);
  XLIB(XSetIOErrorHandler)(others_break);
  XLIB(XSetIOErrorExitHandler)(watched, NULL, NULL);
  watched = NULL;
  failed = false;
}

bool ks_gl_x11_failed(void) { return failed; }

bool ks_gl_x11_disconnected(void) { return disconnected; }
