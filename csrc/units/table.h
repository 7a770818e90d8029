// The unit table: where each slot's bytes are and which blocks are free. It has no rules, and its
// callers have checked slots and ranges.
#ifndef KS_UNITS_TABLE_H
#define KS_UNITS_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/sink.h"

#define KS_MAX_SLOTS (1 << 24)
#define KS_MAX_KIND 255
#define KS_MAX_CASTES 64

// K.UNIT_FIELDS and K.UNIT_STATE define these; spec/units_spec.lua holds them equal.
typedef struct ks_unit {
  float x, y, z, heading, kind, state, state_time, seed;
} ks_unit;
enum { KS_STATE_EMPTY = 0, KS_STATE_LAST = 255 };

typedef struct ks_caste {
  int32_t kind, blocks, size;
  int32_t first;      // its first slot
  int32_t first_word; // where its bits start in `taken`
  int32_t free;
  int32_t search; // no word of its bits before this one has a free block
} ks_caste;

typedef struct ks_units {
  ks_unit *slots;
  uint64_t *taken; // a bit per block
  int32_t capacity, words, caste_count;
  ks_caste castes[KS_MAX_CASTES];
} ks_units;

// Lays out one more caste in a table that starts zeroed. The owner then points `slots` and `taken`
// at zeroed memory for `capacity` units and `words` words.
bool ks_units_add_caste(ks_units *units, int32_t kind, int32_t blocks, int32_t size,
                        ks_error *error);

// NULL if the table has no such kind.
ks_caste *ks_units_caste(ks_units *units, int64_t kind);

// The first slot of the lowest free block, or -1.
int32_t ks_units_alloc(ks_units *units, ks_caste *caste);
bool ks_units_free(ks_units *units, ks_caste *caste, int32_t first, ks_error *error);

void ks_units_clear(ks_units *units, int32_t first, int32_t count);
int32_t ks_units_count_live(const ks_units *units, int32_t first, int32_t count);
void ks_units_reset(ks_units *units);

// A snapshot, in the format of docs/units.md. Only one that passes the check may be applied. An
// error is worded to follow the name of the text, as in "is a damaged snapshot".
size_t ks_units_snapshot_size(const ks_units *units);
void ks_units_write(const ks_units *units, ks_sink *out);
bool ks_units_check(const ks_units *units, const void *text, size_t size, ks_error *error);
void ks_units_apply(ks_units *units, const void *text);

#endif
