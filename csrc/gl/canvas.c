#include "gl/canvas.h"

#include <errno.h>
// Static, so that a host that links us in may have an stb of its own.
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

// Attaches new storage to the bound draw framebuffer.
static void attach(ks_gl_object *storage, const ks_gl_canvas *canvas, GLenum attachment,
                   int samples) {
  GLuint id = 0, before = (GLuint)ks_gl_integer(GL_RENDERBUFFER_BINDING);
  GLenum format = attachment == GL_DEPTH_ATTACHMENT ? GL_DEPTH_COMPONENT24 : GL_RGBA8;
  glGenRenderbuffers(1, &id);
  glBindRenderbuffer(GL_RENDERBUFFER, id);
  glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format,
                                   canvas->width, canvas->height);
  glBindRenderbuffer(GL_RENDERBUFFER, before);
  glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, attachment, GL_RENDERBUFFER, id);
  ks_gl_object_adopt(storage, GL_RENDERBUFFER, id);
}

static void bind_new(ks_gl_object *framebuffer) {
  GLuint id = 0;
  glGenFramebuffers(1, &id);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, id);
  ks_gl_object_adopt(framebuffer, GL_FRAMEBUFFER, id);
}

static bool is_complete(void) {
  return glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

bool ks_gl_canvas_create(ks_gl_canvas *canvas, ks_error *error) {
  GLuint before = (GLuint)ks_gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
  bind_new(&canvas->framebuffer);
  attach(&canvas->color, canvas, GL_COLOR_ATTACHMENT0, canvas->samples);
  attach(&canvas->depth, canvas, GL_DEPTH_ATTACHMENT, canvas->samples);
  bool complete = is_complete();
  if (complete && canvas->samples > 1) {
    bind_new(&canvas->resolved);
    attach(&canvas->resolved_color, canvas, GL_COLOR_ATTACHMENT0, 1);
    complete = is_complete();
  }
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, before);
  if (complete) return true;
  glGetError();
  ks_gl_canvas_close(canvas);
  return ks_fail(error, "not enough video memory for a canvas of %dx%d", canvas->width,
                 canvas->height);
}

void ks_gl_canvas_close(ks_gl_canvas *canvas) {
  ks_gl_object_close(&canvas->framebuffer);
  ks_gl_object_close(&canvas->color);
  ks_gl_object_close(&canvas->depth);
  ks_gl_object_close(&canvas->resolved);
  ks_gl_object_close(&canvas->resolved_color);
}

ks_gl_target ks_gl_target_set(ks_gl_target target) {
  ks_gl_target before = {.framebuffer = ks_gl_integer(GL_DRAW_FRAMEBUFFER_BINDING),
                         .scissor = glIsEnabledi(GL_SCISSOR_TEST, 0)};
  glGetFloati_v(GL_VIEWPORT, 0, before.viewport);
  GLuint id = (GLuint)target.framebuffer;
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, glIsFramebuffer(id) ? id : 0);
  glViewportIndexedfv(0, target.viewport);
  (target.scissor ? glEnablei : glDisablei)(GL_SCISSOR_TEST, 0);
  return before;
}

static ks_gl_target whole(const ks_gl_canvas *canvas, GLuint framebuffer) {
  return (ks_gl_target){
      (GLint)framebuffer, {0, 0, (float)canvas->width, (float)canvas->height}, false};
}

ks_gl_target ks_gl_canvas_begin(const ks_gl_canvas *canvas, const float color[4]) {
  ks_gl_target before = ks_gl_target_set(whole(canvas, canvas->framebuffer.id));
  const float farthest = 1;
  GLboolean depth_write = (GLboolean)ks_gl_integer(GL_DEPTH_WRITEMASK);
  glDepthMask(GL_TRUE);
  glClearBufferfv(GL_COLOR, 0, color);
  glClearBufferfv(GL_DEPTH, 0, &farthest);
  glDepthMask(depth_write);
  return before;
}

// Copies the bound read framebuffer, and leaves the copy bound in its place.
static void copy_to(const ks_gl_canvas *canvas, GLuint framebuffer) {
  ks_gl_target before = ks_gl_target_set(whole(canvas, framebuffer));
  glBlitFramebuffer(0, 0, canvas->width, canvas->height, 0, 0, canvas->width, canvas->height,
                    GL_COLOR_BUFFER_BIT, GL_NEAREST);
  ks_gl_target_set(before);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

// Binds the finished picture for reading, and returns what was bound.
static GLuint bind_for_reading(const ks_gl_canvas *canvas) {
  GLuint before = (GLuint)ks_gl_integer(GL_READ_FRAMEBUFFER_BINDING);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, canvas->framebuffer.id);
  if (canvas->samples > 1) copy_to(canvas, canvas->resolved.id);
  return before;
}

void ks_gl_canvas_show(const ks_gl_canvas *canvas) {
  GLuint before = bind_for_reading(canvas);
  copy_to(canvas, 0);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, before);
}

// With a host's packing in force, glReadPixels would write past the end of our memory.
static void exchange_packing(GLint values[4]) {
  static const GLenum names[] = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,
                                 GL_PACK_SKIP_PIXELS};
  for (int k = 0; k < 4; k++) {
    GLint before = ks_gl_integer(names[k]);
    glPixelStorei(names[k], values[k]);
    values[k] = before;
  }
}

static void flip_rows(unsigned char *rows, size_t pitch, size_t count) {
  unsigned char aside[4 * KS_GL_MAX_SIDE];
  for (size_t k = 0; k < count / 2; k++) {
    unsigned char *upper = rows + k * pitch, *lower = rows + (count - 1 - k) * pitch;
    memcpy(aside, upper, pitch);
    memcpy(upper, lower, pitch);
    memcpy(lower, aside, pitch);
  }
}

void ks_gl_canvas_read(const ks_gl_canvas *canvas, unsigned char *rgba) {
  GLint packing[4] = {4, 0, 0, 0};
  GLuint framebuffer = bind_for_reading(canvas);
  GLuint pack_buffer = (GLuint)ks_gl_integer(GL_PIXEL_PACK_BUFFER_BINDING);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  exchange_packing(packing);
  glReadPixels(0, 0, canvas->width, canvas->height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
  exchange_packing(packing);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, pack_buffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  flip_rows(rgba, 4 * (size_t)canvas->width, (size_t)canvas->height);
}

static void write_bytes(void *file, void *bytes, int size) {
  (void)fwrite(bytes, 1, (size_t)size, file);
}

// stbi_write_png would not notice a full disk.
bool ks_gl_write_png(const char *path, unsigned char *rgba, int width, int height) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  for (size_t k = 0; k < (size_t)width * (size_t)height; k++)
    memmove(rgba + 3 * k, rgba + 4 * k, 3);
  bool encoded = stbi_write_png_to_func(write_bytes, file, width, height, 3, rgba, 0);
  int failure = !encoded ? ENOMEM : fflush(file) != 0 || ferror(file) ? errno : 0;
  if (fclose(file) != 0) return false;
  errno = failure;
  return !failure;
}
