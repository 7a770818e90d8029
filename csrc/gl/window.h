// Showing our own context's window, and what the user does to it.
#ifndef KS_GL_WINDOW_H
#define KS_GL_WINDOW_H

#include "gl/context.h"

#define KS_GL_MAX_EVENTS 1024

// lua/game/sim/window/screen.lua has these in the same order.
typedef enum ks_gl_action {
  KS_GL_RELEASE,
  KS_GL_PRESS,
  KS_GL_REPEAT,
  KS_GL_SCROLL,
  KS_GL_TEXT,
} ks_gl_action;

typedef struct ks_gl_event {
  ks_gl_action action;
  double value; // GLFW's number for a key, or a button, which is lower; notches; a code point
  double x, y;  // the pointer, in pixels from the top left
} ks_gl_event;

// A window's place on the desktop, in GLFW's screen units.
typedef struct ks_gl_frame {
  int x, y, width, height;
} ks_gl_frame;

typedef struct ks_gl_input {
  int width, height; // in pixels; 0 while the window is minimised
  double x, y;       // the pointer; the caller carries it over from one poll to the next
  double density;    // pixels to one of GLFW's screen units
  float scale;       // pixels to a point, by the user's setting for the display
  bool closing;      // by its close button, or from outside
  int count;
  ks_gl_event events[KS_GL_MAX_EVENTS]; // the oldest first; any more are dropped
} ks_gl_input;

// The size is in points.
void ks_gl_window_show(struct GLFWwindow *window, int width, int height);
void ks_gl_window_set_title(struct GLFWwindow *window, const char *title);
void ks_gl_window_swap(struct GLFWwindow *window);

// Fills the monitor that the window is on, and returns where it was.
ks_gl_frame ks_gl_window_fill_screen(struct GLFWwindow *window);
void ks_gl_window_leave_screen(struct GLFWwindow *window, ks_gl_frame frame);

// Hides the context's window, if it has one. If that was destroyed from outside, the context goes.
void ks_gl_window_hide(ks_gl_context *context);

// Sleeps for `seconds`, at most 1, and gathers what has happened since the last call.
void ks_gl_window_poll(struct GLFWwindow *window, double seconds, ks_gl_input *input);

#endif
