// The frame of a save: a header, a directory of parts, and their bodies. It knows nothing of what
// a body holds. docs/state.md has the format.
#ifndef KS_STATE_SAVE_H
#define KS_STATE_SAVE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define KS_SAVE_HEADER 32

// One line of a directory. The members of an object that has several share its name.
typedef struct ks_entry {
  const char *name, *type;
  const unsigned char *body; // of a save that is being read; NULL if it lacks the part
  uint64_t size, hash;
  unsigned char *place; // of those two, in the directory that is being written
} ks_entry;

// The bytes of the header and the directory.
size_t ks_save_head_size(const ks_entry *entries, int32_t count);

// Writes the part of them that never changes: the names and the types.
void ks_save_start_head(ks_entry *entries, int32_t count, unsigned char *to);

// Writes the rest, and returns their checksum, which through the entries' hashes covers the save.
uint64_t ks_save_finish_head(const ks_entry *entries, int32_t count, unsigned char *to,
                             size_t size);

// Checks all of a text that may hold any bytes, and gives each entry its body and size. The entries
// are in the order of their names. If `partial`, a name may be on one side alone.
bool ks_save_read(ks_entry *entries, int32_t count, const void *text, size_t size, bool partial,
                  ks_error *error);

#endif
