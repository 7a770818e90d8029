#include "gl/window.h"

#include <GLFW/glfw3.h>
#include <math.h>

#include "base/system.h"
#include "gl/platform.h"

// The window points at an input only during ks_gl_window_poll.
static void add_event(GLFWwindow *window, ks_gl_action action, double value) {
  ks_gl_input *input = glfwGetWindowUserPointer(window);
  if (input && input->count < KS_GL_MAX_EVENTS)
    input->events[input->count++] = (ks_gl_event){action, value, input->x, input->y};
}

static ks_gl_action action_of(int action) {
  return action == GLFW_PRESS ? KS_GL_PRESS : action == GLFW_REPEAT ? KS_GL_REPEAT : KS_GL_RELEASE;
}

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
  (void)scancode, (void)modifiers;
  add_event(window, action_of(action), key);
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers) {
  (void)modifiers;
  add_event(window, action_of(action), button);
}

static void on_text(GLFWwindow *window, unsigned code) { add_event(window, KS_GL_TEXT, code); }

static void on_scroll(GLFWwindow *window, double x, double y) {
  (void)x;
  if (y != 0) add_event(window, KS_GL_SCROLL, y);
}

// On a slow frame, the pointer may have moved far since a click. Each event gets its own place.
static void on_move(GLFWwindow *window, double x, double y) {
  ks_gl_input *input = glfwGetWindowUserPointer(window);
  if (input) input->x = x * input->density, input->y = y * input->density;
}

// Pixels to one of GLFW's screen units: more than 1 on a dense display under Wayland.
static double density(GLFWwindow *window) {
  int units, pixels;
  glfwGetWindowSize(window, &units, NULL);
  glfwGetFramebufferSize(window, &pixels, NULL);
  return units > 0 && pixels > 0 ? (double)pixels / units : 1;
}

static float scale(GLFWwindow *window) {
  float across = 0;
  glfwGetWindowContentScale(window, &across, NULL);
  return across >= 0.25F && across <= 8 ? across : 1;
}

void ks_gl_window_show(GLFWwindow *window, int width, int height) {
  ks_gl_display_watch();
  glfwSetKeyCallback(window, on_key);
  glfwSetMouseButtonCallback(window, on_button);
  glfwSetCharCallback(window, on_text);
  glfwSetScrollCallback(window, on_scroll);
  glfwSetCursorPosCallback(window, on_move);
  glfwSetWindowShouldClose(window, GLFW_FALSE);
  double units = scale(window) / density(window);
  glfwSetWindowSize(window, (int)ceil(width * units), (int)ceil(height * units));
  glfwShowWindow(window);
  glfwSwapInterval(ks_gl_may_wait_for_display());
}

static GLFWmonitor *monitor_at(int x, int y) {
  int count;
  GLFWmonitor **monitors = glfwGetMonitors(&count);
  for (int k = 0; k < count; k++) {
    ks_gl_frame area;
    glfwGetMonitorWorkarea(monitors[k], &area.x, &area.y, &area.width, &area.height);
    if (x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height)
      return monitors[k];
  }
  return glfwGetPrimaryMonitor();
}

ks_gl_frame ks_gl_window_fill_screen(GLFWwindow *window) {
  ks_gl_frame frame;
  glfwGetWindowPos(window, &frame.x, &frame.y);
  glfwGetWindowSize(window, &frame.width, &frame.height);
  GLFWmonitor *monitor = monitor_at(frame.x + frame.width / 2, frame.y + frame.height / 2);
  const GLFWvidmode *mode = monitor ? glfwGetVideoMode(monitor) : NULL;
  if (mode)
    glfwSetWindowMonitor(window, monitor, 0, 0, mode->width, mode->height, mode->refreshRate);
  return frame;
}

void ks_gl_window_leave_screen(GLFWwindow *window, ks_gl_frame frame) {
  glfwSetWindowMonitor(window, NULL, frame.x, frame.y, frame.width, frame.height, GLFW_DONT_CARE);
}

void ks_gl_window_hide(ks_gl_context *context) {
  if (context->window && !ks_gl_display_failed()) {
    if (glfwGetWindowMonitor(context->window))
      ks_gl_window_leave_screen(context->window, (ks_gl_frame){0, 0, 64, 64});
    glfwHideWindow(context->window);
    glfwGetWindowAttrib(context->window, GLFW_VISIBLE); // waits for any error that is on its way
  }
  if (ks_gl_display_failed()) ks_gl_release(context);
  ks_gl_display_unwatch();
}

void ks_gl_window_set_title(GLFWwindow *window, const char *title) {
  glfwSetWindowTitle(window, title);
}

void ks_gl_window_swap(GLFWwindow *window) { glfwSwapBuffers(window); }

void ks_gl_window_poll(GLFWwindow *window, double seconds, ks_gl_input *input) {
  // glfwWaitEventsTimeout would not do: on Wayland each swap brings an event that ends the wait,
  // and on a broken X connection it never ends.
  if (seconds > 0) ks_system_sleep(seconds);

  input->density = density(window);
  input->scale = scale(window);
  input->count = 0;

  glfwSetWindowUserPointer(window, input);
  glfwPollEvents();
  glfwSetWindowUserPointer(window, NULL);

  glfwGetFramebufferSize(window, &input->width, &input->height);
  if (glfwGetWindowAttrib(window, GLFW_ICONIFIED)) input->width = input->height = 0;
  input->closing = glfwWindowShouldClose(window) || ks_gl_display_failed();
}
