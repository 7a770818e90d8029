// What graphics need of a system beside GLFW. It is apart from base/system.h because core needs no
// GL, and has a file for each system in the same way.
#ifndef KS_GL_PLATFORM_H
#define KS_GL_PLATFORM_H

#include "gl/context.h"

// A context with no window, for a machine with no display. `create` leaves `context->headless` NULL
// if there is none to be had. `leave` makes any such context, a host's too, no longer current.
void ks_gl_headless_create(ks_gl_context *context);
void ks_gl_headless_enter(const ks_gl_context *context);
void ks_gl_headless_leave(void);
bool ks_gl_headless_is_current(const ks_gl_context *context);
void ks_gl_headless_destroy(const ks_gl_context *context);

// The end of a sentence, for when no context can be made.
const char *ks_gl_no_driver(void);

// Whether a swap of the current context may wait for the display.
bool ks_gl_may_wait_for_display(void);

// Outliving a window that another program destroys or kills. Xlib's own answer is to end the
// process. Its handlers belong to the whole process, so they are ours only while a window shows.
void ks_gl_display_watch(void);
void ks_gl_display_unwatch(void);

// Whether the watched display has reported an error since the watch began.
bool ks_gl_display_failed(void);

// Whether the connection has broken. GLFW cannot make another, so this lasts.
bool ks_gl_display_disconnected(void);

#endif
