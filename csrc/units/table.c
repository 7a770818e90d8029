#include "units/table.h"

#include <string.h>

static int32_t words_for(int32_t blocks) { return (blocks + 63) / 64; }

bool ks_units_add_caste(ks_units *units, int32_t kind, int32_t blocks, int32_t size,
                        ks_error *error) {
  if (units->caste_count == KS_MAX_CASTES)
    return ks_fail(error, "castes must have at most %d entries", KS_MAX_CASTES);
  if (ks_units_caste(units, kind)) return ks_fail(error, "castes has kind %d twice", kind);
  if ((int64_t)blocks * size > KS_MAX_SLOTS - units->capacity)
    return ks_fail(error, "castes must add up to at most %d slots", KS_MAX_SLOTS);
  units->castes[units->caste_count++] = (ks_caste){.kind = kind,
                                                   .blocks = blocks,
                                                   .size = size,
                                                   .first = units->capacity,
                                                   .first_word = units->words,
                                                   .free = blocks};
  units->capacity += blocks * size;
  units->words += words_for(blocks);
  return true;
}

ks_caste *ks_units_caste(ks_units *units, int64_t kind) {
  for (int k = 0; k < units->caste_count; k++)
    if (units->castes[k].kind == kind) return &units->castes[k];
  return NULL;
}

int32_t ks_units_alloc(ks_units *units, ks_caste *caste) {
  if (caste->free == 0) return -1;
  // A free block exists, and its bit comes before the unused bits of the last word.
  uint64_t *taken = units->taken + caste->first_word;
  while (taken[caste->search] == UINT64_MAX) caste->search++;
  int bit = __builtin_ctzll(~taken[caste->search]);
  taken[caste->search] |= UINT64_C(1) << bit;
  caste->free--;
  return caste->first + (caste->search * 64 + bit) * caste->size;
}

bool ks_units_free(ks_units *units, ks_caste *caste, int32_t first, ks_error *error) {
  int32_t place = first - caste->first, slots = caste->blocks * caste->size;
  if (place < 0 || place >= slots)
    return ks_fail(error, "first is slot %d of another caste: kind %d has slots %d to %d", first,
                   caste->kind, caste->first, caste->first + slots - 1);
  if (place % caste->size != 0)
    return ks_fail(error, "first must start a block, but slot %d is inside the block at %d", first,
                   first - place % caste->size);
  int32_t block = place / caste->size;
  uint64_t *word = &units->taken[caste->first_word + block / 64], bit = UINT64_C(1) << block % 64;
  if (!(*word & bit)) return ks_fail(error, "first is block %d, which is already free", first);
  *word &= ~bit;
  caste->free++;
  if (block / 64 < caste->search) caste->search = block / 64;
  ks_units_clear(units, first, caste->size);
  return true;
}

void ks_units_clear(ks_units *units, int32_t first, int32_t count) {
  memset(units->slots + first, 0, (size_t)count * sizeof(ks_unit));
}

int32_t ks_units_count_live(const ks_units *units, int32_t first, int32_t count) {
  int32_t live = 0;
  for (int32_t k = 0; k < count; k++) live += units->slots[first + k].state != KS_STATE_EMPTY;
  return live;
}

static void recount(ks_units *units) {
  for (ks_caste *caste = units->castes; caste < units->castes + units->caste_count; caste++) {
    caste->free = caste->blocks;
    caste->search = 0;
    for (int32_t k = 0; k < words_for(caste->blocks); k++)
      caste->free -= __builtin_popcountll(units->taken[caste->first_word + k]);
  }
}

static size_t taken_size(const ks_units *units) { return (size_t)units->words * sizeof(uint64_t); }
static size_t slots_size(const ks_units *units) {
  return (size_t)units->capacity * sizeof(ks_unit);
}

void ks_units_reset(ks_units *units) {
  ks_units_clear(units, 0, units->capacity);
  memset(units->taken, 0, taken_size(units));
  recount(units);
}

typedef struct header {
  char magic[4];
  int32_t version, caste_count;
  int32_t castes[KS_MAX_CASTES][3];
} header;

static size_t header_size(const ks_units *units) {
  return offsetof(header, castes) + (size_t)units->caste_count * sizeof(int32_t[3]);
}

static header describe(const ks_units *units) {
  header head = {.magic = {'K', 'S', 'U', 'T'}, .version = 1, .caste_count = units->caste_count};
  for (int k = 0; k < units->caste_count; k++) {
    head.castes[k][0] = units->castes[k].kind;
    head.castes[k][1] = units->castes[k].blocks;
    head.castes[k][2] = units->castes[k].size;
  }
  return head;
}

size_t ks_units_snapshot_size(const ks_units *units) {
  return header_size(units) + taken_size(units) + slots_size(units);
}

_Static_assert(sizeof(header) <= KS_SMALL_PIECE, "a sink does not keep a header's address");

void ks_units_write(const ks_units *units, ks_sink *out) {
  header head = describe(units);
  ks_put(out, &head, header_size(units));
  ks_put(out, units->taken, taken_size(units));
  ks_put(out, units->slots, slots_size(units));
}

// Whether `bits` marks a block past the end of some caste.
static bool has_stray_bit(const ks_units *units, const char *bits) {
  for (const ks_caste *caste = units->castes; caste < units->castes + units->caste_count; caste++) {
    if (caste->blocks % 64 == 0) continue;
    uint64_t last;
    memcpy(&last, bits + (size_t)(caste->first_word + caste->blocks / 64) * 8, sizeof last);
    if (last >> caste->blocks % 64) return true;
  }
  return false;
}

bool ks_units_check(const ks_units *units, const void *text, size_t size, ks_error *error) {
  header ours = describe(units), theirs = {0};
  memcpy(&theirs, text, size < header_size(units) ? size : header_size(units));
  if (size < offsetof(header, castes) || memcmp(theirs.magic, ours.magic, sizeof ours.magic) != 0)
    return ks_fail(error, "is not a snapshot of a unit table");
  if (theirs.version != ours.version)
    return ks_fail(error, "is a snapshot of version %d, and this release reads version %d",
                   theirs.version, ours.version);
  if (size >= header_size(units) && memcmp(&theirs, &ours, header_size(units)) != 0)
    return ks_fail(error, "is a snapshot of a table with other castes");
  if (size != ks_units_snapshot_size(units))
    return ks_fail(error, "has %zu bytes, and a snapshot of this table has %zu", size,
                   ks_units_snapshot_size(units));
  if (has_stray_bit(units, (const char *)text + header_size(units)))
    return ks_fail(error, "is a damaged snapshot: it owns a block that does not exist");
  return true;
}

void ks_units_apply(ks_units *units, const void *text) {
  const char *bits = (const char *)text + header_size(units);
  memcpy(units->taken, bits, taken_size(units));
  memcpy(units->slots, bits + taken_size(units), slots_size(units));
  recount(units);
}
