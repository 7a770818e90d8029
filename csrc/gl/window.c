#include "gl/window.h"

#include <GLFW/glfw3.h>
#include <stdio.h>

#include "base/system.h"
#include "gl/platform.h"

// The window points at an input only during ks_gl_window_poll.
static ks_gl_event *add_event(GLFWwindow *window, ks_gl_action action, const char *name) {
  ks_gl_input *input = glfwGetWindowUserPointer(window);
  if (!input || input->count == KS_GL_MAX_EVENTS) return NULL;
  ks_gl_event *event = &input->events[input->count++];
  *event = (ks_gl_event){.action = action, .x = input->x, .y = input->y};
  (void)snprintf(event->name, sizeof event->name, "%s", name);
  return event;
}

static ks_gl_action action_of(int action) {
  return action == GLFW_PRESS ? KS_GL_PRESS : action == GLFW_REPEAT ? KS_GL_REPEAT : KS_GL_RELEASE;
}

// Keys are named as they lie on a US keyboard, so that WASD is in one place on every layout.
static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
  (void)scancode, (void)modifiers;
  char text[16] = {(char)(key >= 'A' && key <= 'Z' ? key - 'A' + 'a' : key)};
  const char *name = text;
  switch (key) {
  case GLFW_KEY_SPACE: name = "space"; break;
  case GLFW_KEY_ESCAPE: name = "escape"; break;
  case GLFW_KEY_HOME: name = "home"; break;
  case GLFW_KEY_LEFT: name = "left"; break;
  case GLFW_KEY_RIGHT: name = "right"; break;
  case GLFW_KEY_UP: name = "up"; break;
  case GLFW_KEY_DOWN: name = "down"; break;
  case GLFW_KEY_KP_ADD: name = "="; break;
  case GLFW_KEY_KP_SUBTRACT: name = "-"; break;
  default:
    if (key >= GLFW_KEY_F1 && key <= GLFW_KEY_F12)
      (void)snprintf(text, sizeof text, "f%d", key - GLFW_KEY_F1 + 1);
    else if (key < ' ' || key > '~')
      return;
  }
  add_event(window, action_of(action), name);
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers) {
  (void)modifiers;
  char name[] = "mouse1";
  name[5] = (char)('1' + button);
  add_event(window, action_of(action), name);
}

static void on_scroll(GLFWwindow *window, double x, double y) {
  ks_gl_event *event = add_event(window, KS_GL_SCROLL, "wheel");
  if (event) event->x = x, event->y = y;
}

// On a slow frame, the pointer may have moved far since a click. Each event gets its own place.
static void on_move(GLFWwindow *window, double x, double y) {
  ks_gl_input *input = glfwGetWindowUserPointer(window);
  if (input) input->x = x * input->density, input->y = y * input->density;
}

void ks_gl_window_show(GLFWwindow *window, int width, int height) {
  ks_gl_display_watch();
  glfwSetKeyCallback(window, on_key);
  glfwSetMouseButtonCallback(window, on_button);
  glfwSetScrollCallback(window, on_scroll);
  glfwSetCursorPosCallback(window, on_move);
  glfwSetWindowShouldClose(window, GLFW_FALSE);
  glfwSetWindowSize(window, width, height);
  glfwShowWindow(window);
  glfwSwapInterval(ks_gl_may_wait_for_display());
}

void ks_gl_window_hide(ks_gl_context *context) {
  if (context->window && !ks_gl_display_failed()) {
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

  // GLFW gives the pointer in screen units, which on a dense display are not pixels.
  int units, pixels;
  glfwGetWindowSize(window, &units, NULL);
  glfwGetFramebufferSize(window, &pixels, NULL);
  input->density = units > 0 ? (double)pixels / units : 1;
  input->count = 0;

  glfwSetWindowUserPointer(window, input);
  glfwPollEvents();
  glfwSetWindowUserPointer(window, NULL);

  glfwGetFramebufferSize(window, &input->width, &input->height);
  if (glfwGetWindowAttrib(window, GLFW_ICONIFIED)) input->width = input->height = 0;
  input->closing = glfwWindowShouldClose(window) || ks_gl_display_failed();
}
