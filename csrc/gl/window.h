// Showing our own context's window, and what the user does to it.
#ifndef KS_GL_WINDOW_H
#define KS_GL_WINDOW_H

#include "gl/context.h"

#define KS_GL_MAX_EVENTS 64

typedef enum ks_gl_action { KS_GL_PRESS, KS_GL_REPEAT, KS_GL_RELEASE, KS_GL_SCROLL } ks_gl_action;

typedef struct ks_gl_event {
  ks_gl_action action;
  char name[16]; // of the key or the button: "a", "space", "f5", "mouse1"
  double x, y;   // the pointer, in pixels from the top left; for a scroll, how far it went
} ks_gl_event;

typedef struct ks_gl_input {
  int width, height; // in pixels; 0 while the window is minimised
  double x, y;       // the pointer; the caller carries it over from one poll to the next
  double density;    // pixels to one of GLFW's screen units
  bool closing;      // by its close button, or from outside
  int count;
  ks_gl_event events[KS_GL_MAX_EVENTS]; // the oldest first; any more are dropped
} ks_gl_input;

void ks_gl_window_show(struct GLFWwindow *window, int width, int height);
void ks_gl_window_set_title(struct GLFWwindow *window, const char *title);
void ks_gl_window_swap(struct GLFWwindow *window);

// Hides the context's window, if it has one. If that was destroyed from outside, the context goes.
void ks_gl_window_hide(ks_gl_context *context);

// Sleeps for `seconds`, at most 1, and gathers what has happened since the last call.
void ks_gl_window_poll(struct GLFWwindow *window, double seconds, ks_gl_input *input);

#endif
