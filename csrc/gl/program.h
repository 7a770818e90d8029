// Shader programs: compiling, what they declare, their uniforms, and running compute programs.
// Every call leaves the context's bindings as it found them.
#ifndef KS_GL_PROGRAM_H
#define KS_GL_PROGRAM_H

#include "gl/buffer.h"

#define KS_GL_MAX_BLOCKS 16

typedef struct ks_gl_log {
  char text[4096];
} ks_gl_log;

// One source is a compute shader; two are a vertex and a fragment shader. Storage block k gets
// binding k, whatever the source says.
bool ks_gl_program_create(ks_gl_object *program, const char *const *sources, int count,
                          ks_gl_log *log);

// A uniform, a storage block, or a variable in such a block.
typedef struct ks_gl_resource {
  char name[256];
  GLint type, length;           // of a uniform or a variable; the length of an open array is 0
  GLint location;               // of a uniform
  GLint size;                   // of a block: the least bytes that it needs
  GLint block, offset;          // of a variable
  GLint stride, matrix_stride;  // of a variable: between its elements, and its matrix's columns
  GLint top_length, top_stride; // of the array in the block that a variable lies in
} ks_gl_resource;

// `kind` is GL_UNIFORM, GL_SHADER_STORAGE_BLOCK or GL_BUFFER_VARIABLE. False past the last.
bool ks_gl_program_resource(GLuint program, GLenum kind, GLint index, ks_gl_resource *resource);

// What a GLSL type is made of. `scalar` is 'f', 'i', 'u' or 'b', or 0 for a type that cannot be
// set.
typedef struct ks_gl_shape {
  char scalar;
  int rows, columns;
} ks_gl_shape;

ks_gl_shape ks_gl_shape_of(GLenum type);

// `values` holds `count` values of that shape, four bytes to a scalar.
void ks_gl_program_set(GLuint program, GLint location, ks_gl_shape shape, int count,
                       const void *values);

// Makes `program` current, and returns the one to give back to this function afterwards.
GLuint ks_gl_program_use(GLuint program);

typedef struct ks_gl_range {
  GLuint buffer;
  GLint64 offset, size;
} ks_gl_range;

// Runs the work groups with ranges[k] as block k. Whatever GL does next sees what they wrote.
void ks_gl_program_dispatch(GLuint program, const GLuint groups[3], const ks_gl_range *ranges,
                            int count);

#endif
