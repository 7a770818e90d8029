// A world as bytes, and back. docs/world.md has the format. Its body is all that follows the
// header. An error is worded to follow the name of the text, as in "is a damaged snapshot".
#ifndef KS_STORE_SNAPSHOT_H
#define KS_STORE_SNAPSHOT_H

#include "base/error.h"
#include "base/sink.h"
#include "store/world.h"

// A snapshot that is being read. A copy of it reads on from the same place.
typedef struct ks_snapshot {
  const unsigned char *at, *end;
  uint32_t components, slots, vacant, archetypes;
} ks_snapshot;

// One archetype of a snapshot.
typedef struct ks_section {
  ks_set components, accessories;
  uint32_t rows;
  const unsigned char *entities; // the columns follow them
} ks_section;

size_t ks_snapshot_size(ks_world *world);
void ks_snapshot_write(ks_world *world, unsigned char *to);
void ks_snapshot_write_body(ks_world *world, ks_sink *out);

// Checks the header, the checksum and the components, and stops before the first section.
bool ks_snapshot_open(ks_snapshot *snapshot, const ks_world *world, const void *text, size_t size,
                      ks_error *error);
bool ks_snapshot_open_body(ks_snapshot *snapshot, const ks_world *world, const void *body,
                           size_t size, ks_error *error);

// Checks all the rest. `seen` is scratch memory of `snapshot.slots` bytes.
bool ks_snapshot_check(ks_snapshot snapshot, const ks_world *world, unsigned char *seen,
                       ks_error *error);

// Reads the next section. False if it is malformed, which none is after ks_snapshot_check.
bool ks_snapshot_section(ks_snapshot *snapshot, const ks_world *world, ks_section *section);

// Replaces the world's entities with those of a checked snapshot. The world has room for its slots,
// and has its archetypes with their blocks.
void ks_snapshot_apply(ks_snapshot snapshot, ks_world *world);

#endif
