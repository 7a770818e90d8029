// gl/platform.h for Windows. A hidden window can always be made there, so no context is headless,
// and there is no connection to a display that could break.
#include "gl/platform.h"

void ks_gl_headless_create(ks_gl_context *context) { (void)context; }
void ks_gl_headless_enter(const ks_gl_context *context) { (void)context; }
void ks_gl_headless_leave(void) {}
bool ks_gl_headless_is_current(const ks_gl_context *context) { return (void)context, false; }
void ks_gl_headless_destroy(const ks_gl_context *context) { (void)context; }

const char *ks_gl_no_driver(void) {
  return "found no OpenGL driver that has it (install the driver from the graphics card's maker)";
}

bool ks_gl_may_wait_for_display(void) { return true; }

void ks_gl_display_watch(void) {}
void ks_gl_display_unwatch(void) {}
bool ks_gl_display_failed(void) { return false; }
bool ks_gl_display_disconnected(void) { return false; }
