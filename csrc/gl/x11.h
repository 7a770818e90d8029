// Outliving a window that another program destroys or kills. Xlib's own answer is to end the
// process. Its handlers belong to the whole process, so they are ours only while a window shows.
#ifndef KS_GL_X11_H
#define KS_GL_X11_H

#include <stdbool.h>

// Watches the display of the current context, if that is GLX's.
void ks_gl_x11_watch(void);
void ks_gl_x11_unwatch(void);

// Whether the watched display has reported an error since the watch began.
bool ks_gl_x11_failed(void);

// Whether the connection has broken. GLFW cannot make another, so this lasts.
bool ks_gl_x11_disconnected(void);

#endif
