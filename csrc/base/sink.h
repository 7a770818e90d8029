// Where a writer's bytes go: into a string, a hash, or only a count of them.
#ifndef KS_BASE_SINK_H
#define KS_BASE_SINK_H

#include <stddef.h>
#include <string.h>

// A piece of more bytes than this stays as it is until the sink's owner is done, so a sink may keep
// its address. A smaller piece may lie on the writer's stack.
#define KS_SMALL_PIECE 1024

typedef struct ks_sink {
  void (*take)(struct ks_sink *sink, const void *bytes, size_t size); // NULL only to count
  size_t size;                                                        // of all pieces so far
} ks_sink;

static inline void ks_put(ks_sink *sink, const void *bytes, size_t size) {
  if (sink->take && size) sink->take(sink, bytes, size);
  sink->size += size;
}

// A sink that copies to memory with room for all.
typedef struct ks_copier {
  ks_sink sink;
  unsigned char *to;
} ks_copier;

static inline void ks_copier_take(ks_sink *sink, const void *bytes, size_t size) {
  memcpy(((ks_copier *)sink)->to + sink->size, bytes, size);
}

#endif
