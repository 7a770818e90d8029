// Tables of plain data as bytes, and back. Equal tables give equal bytes, whatever the order of
// `pairs`. docs/state.md has the format.
#include <stdlib.h>

#include "api/state/state.h"

typedef enum tag { FALSE_TAG, TRUE_TAG, INTEGER_TAG, FLOAT_TAG, STRING_TAG, TABLE_TAG } tag;

// A key or a value, off the Lua stack. Its table keeps it alive.
typedef struct atom {
  tag tag;
  union {
    int64_t integer;
    double number;
    size_t size;
  };
  const void *address; // of a string's bytes, or of a table
} atom;

typedef struct pair {
  atom key, value;
} pair;

typedef struct writer {
  lua_State *L;
  int met;
  int *tables;
  ks_scratch *sorting;
  ks_sink *out;
  size_t held;
  unsigned char piece[KS_SMALL_PIECE];
} writer;

static void flush(writer *self) {
  ks_put(self->out, self->piece, self->held);
  self->held = 0;
}

static inline void put(writer *self, const void *bytes, size_t size) {
  if (size > sizeof self->piece - self->held) flush(self);
  if (size > sizeof self->piece) {
    ks_put(self->out, bytes, size);
    return;
  }
  memcpy(self->piece + self->held, bytes, size);
  self->held += size;
}

// Seven bits to a byte, the lowest first, with the top bit set on all but the last.
static inline void put_count(writer *self, uint64_t count) {
  for (; count >= 128; count >>= 7) put(self, &(unsigned char){(unsigned char)(count | 128)}, 1);
  put(self, &(unsigned char){(unsigned char)count}, 1);
}

// Notes the table on top of the stack under its address. False if it was met before.
static bool meet(const writer *self) {
  ++*self->tables;
  lua_State *L = self->L;
  const void *address = lua_topointer(L, -1);
  bool fresh = lua_rawgetp(L, self->met, address) == LUA_TNIL;
  lua_copy(L, -2, -1);
  lua_rawsetp(L, self->met, address);
  return fresh;
}

static inline bool to_atom(lua_State *L, int index, int type, atom *to) {
  if (type == LUA_TNUMBER && lua_isinteger(L, index)) {
    *to = (atom){INTEGER_TAG, .integer = lua_tointeger(L, index)};
  } else if (type == LUA_TNUMBER) {
    *to = (atom){FLOAT_TAG, .number = lua_tonumber(L, index)};
  } else if (type == LUA_TSTRING) {
    to->tag = STRING_TAG;
    to->address = lua_tolstring(L, index, &to->size);
  } else if (type == LUA_TBOOLEAN) {
    *to = (atom){.tag = lua_toboolean(L, index) ? TRUE_TAG : FALSE_TAG};
  } else {
    return false;
  }
  return true;
}

// The value on top of the stack.
static inline bool to_value(const writer *self, int type, atom *to) {
  if (type != LUA_TTABLE) return to_atom(self->L, -1, type, to);
  *to = (atom){TABLE_TAG, .address = lua_topointer(self->L, -1)};
  return meet(self);
}

static int compare_keys(const void *left, const void *right) {
  const atom *a = left, *b = right;
  if (a->tag != b->tag) return a->tag < b->tag ? -1 : 1;
  if (a->tag == INTEGER_TAG) return (a->integer > b->integer) - (a->integer < b->integer);
  if (a->tag == FLOAT_TAG) return (a->number > b->number) - (a->number < b->number);
  if (a->tag != STRING_TAG) return 0;
  // Most names differ in their first byte.
  size_t common = a->size < b->size ? a->size : b->size;
  int order = common ? *(const unsigned char *)a->address - *(const unsigned char *)b->address : 0;
  if (!order) order = memcmp(a->address, b->address, common);
  return order ? order : (a->size > b->size) - (a->size < b->size);
}

// Most tables are records of a few fields, for which a call of qsort costs more than the sorting.
static void sort_pairs(pair *pairs, size_t count) {
  if (count > 12) {
    qsort(pairs, count, sizeof *pairs, compare_keys);
    return;
  }
  for (size_t sorted = 1; sorted < count; sorted++) {
    pair next = pairs[sorted];
    size_t at = sorted;
    for (; at > 0 && compare_keys(&pairs[at - 1], &next) > 0; at--) pairs[at] = pairs[at - 1];
    pairs[at] = next;
  }
}

static bool put_table(writer *self, int depth);

// NOLINTNEXTLINE(misc-no-recursion): at most KS_MAX_PLAIN_DEPTH deep
static bool put_atom(writer *self, const atom *value, int depth) {
  put(self, &(unsigned char){(unsigned char)value->tag}, 1);
  if (value->tag == INTEGER_TAG) {
    put(self, &value->integer, 8);
  } else if (value->tag == FLOAT_TAG) {
    unsigned char bits[8];
    ks_store_number(bits, KS_F64, value->number);
    put(self, bits, 8);
  } else if (value->tag == STRING_TAG) {
    put_count(self, value->size);
    put(self, value->address, value->size);
  } else if (value->tag == TABLE_TAG) {
    lua_rawgetp(self->L, self->met, value->address);
    if (!put_table(self, depth + 1)) return false;
    lua_pop(self->L, 1);
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool put_table(writer *self, int depth) {
  lua_State *L = self->L;
  int table = lua_gettop(L);
  if (depth > KS_MAX_PLAIN_DEPTH || lua_getmetatable(L, table)) return false;

  // The list is the keys from 1 up to the first that is absent, which `#` need not find.
  lua_Integer length = 0;
  for (; lua_rawgeti(L, table, length + 1) != LUA_TNIL; lua_pop(L, 1)) length++;
  lua_pop(L, 1);

  size_t start = self->sorting->used, count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    pair next;
    if (!to_atom(L, -2, lua_type(L, -2), &next.key)) return false;
    if (next.key.tag == INTEGER_TAG && next.key.integer >= 1 && next.key.integer <= length)
      continue;
    if (!to_value(self, lua_type(L, -1), &next.value)) return false;
    pair *place = ks_scratch_take(self->sorting, sizeof next);
    if (place) *place = next;
    count++;
  }
  if (self->sorting->used > self->sorting->room) return false;
  pair *pairs = count ? (pair *)(self->sorting->bytes + start) : NULL;
  sort_pairs(pairs, count);

  put_count(self, (uint64_t)length);
  put_count(self, count);
  for (lua_Integer k = 1; k <= length; k++) {
    atom value;
    if (!to_value(self, lua_rawgeti(L, table, k), &value) || !put_atom(self, &value, depth))
      return false;
    lua_pop(L, 1);
  }
  for (size_t k = 0; k < count; k++)
    if (!put_atom(self, &pairs[k].key, depth) || !put_atom(self, &pairs[k].value, depth))
      return false;
  self->sorting->used = start;
  return true;
}

bool ks_plain_write(lua_State *L, int met, ks_parts *parts, ks_sink *out) {
  writer self = {L, met, &parts->tables, &parts->scratch[KS_SORTING], .out = out};
  int top = lua_gettop(L);
  bool plain = meet(&self) && put_table(&self, 1);
  flush(&self);
  lua_settop(L, top);
  return plain;
}

typedef struct reader {
  lua_State *L;
  const unsigned char *at, *end;
  // Every value takes a byte, so the tables together may claim no more of them than the text has.
  uint64_t unclaimed;
} reader;

static bool take_count(reader *self, uint64_t *count) {
  *count = 0;
  for (int shift = 0; shift < 56 && self->at < self->end; shift += 7) {
    unsigned char byte = *self->at++;
    *count |= (uint64_t)(byte & 127) << shift;
    if (byte < 128) return byte > 0 || shift == 0;
  }
  return false;
}

static bool take_table(reader *self, int depth);

// Pushes the next key or value, and describes it.
// NOLINTNEXTLINE(misc-no-recursion): at most KS_MAX_PLAIN_DEPTH deep
static bool take_atom(reader *self, atom *taken, int depth) {
  if (self->at == self->end || *self->at > TABLE_TAG) return false;
  *taken = (atom){.tag = *self->at++};
  if (taken->tag == TABLE_TAG) return take_table(self, depth + 1);
  uint64_t size = taken->tag >= INTEGER_TAG ? 8 : 0;
  if (taken->tag == STRING_TAG && !take_count(self, &size)) return false;
  if (size > (uint64_t)(self->end - self->at)) return false;
  if (taken->tag == STRING_TAG) {
    taken->address = self->at;
    taken->size = size;
    lua_pushlstring(self->L, taken->address, size);
  } else if (taken->tag == INTEGER_TAG) {
    lua_pushinteger(self->L, taken->integer = ks_load_integer(self->at, KS_I64));
  } else if (taken->tag == FLOAT_TAG) {
    lua_pushnumber(self->L, taken->number = ks_load_number(self->at, KS_F64));
  } else {
    lua_pushboolean(self->L, taken->tag == TRUE_TAG);
  }
  self->at += size;
  return true;
}

// Whether a table could have written this key, after a list of that length.
static bool is_key(const atom *key, uint64_t length) {
  if (key->tag == INTEGER_TAG) return key->integer < 1 || (uint64_t)key->integer > length + 1;
  if (key->tag != FLOAT_TAG) return key->tag != TABLE_TAG;
  return key->number == key->number && (double)ks_truncate(key->number) != key->number;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool take_table(reader *self, int depth) {
  uint64_t length, count; // each is below 2^56
  if (depth > KS_MAX_PLAIN_DEPTH || !take_count(self, &length) || !take_count(self, &count) ||
      length + 2 * count > self->unclaimed || length > INT32_MAX || count > INT32_MAX)
    return false;
  self->unclaimed -= length + 2 * count;
  lua_createtable(self->L, (int)length, (int)count);
  atom key, value, previous = {0};
  for (uint64_t k = 1; k <= length; k++) {
    if (!take_atom(self, &value, depth)) return false;
    lua_rawseti(self->L, -2, (lua_Integer)k);
  }
  for (uint64_t k = 0; k < count; k++, previous = key) {
    if (!take_atom(self, &key, depth) || !is_key(&key, length) ||
        (k > 0 && compare_keys(&previous, &key) >= 0) || !take_atom(self, &value, depth))
      return false;
    lua_rawset(self->L, -3);
  }
  return true;
}

bool ks_plain_read(lua_State *L, const unsigned char *bytes, size_t size) {
  reader self = {L, bytes, bytes + size, size};
  return take_table(&self, 1) && self.at == self.end;
}
