// A state's hashes and its save. A hash copies nothing. A save first lists where its bytes lie, and
// then copies them once, straight into the string.
#include "api/state/state.h"
#include "state/digest.h"

// The stack of a method.
enum { SELF = 1, OBJECTS, MET };

typedef struct piece {
  const void *bytes;
  size_t size;
} piece;

// A sink that lists pieces. It copies the small ones, which may not last, next to each other.
typedef struct lister {
  ks_sink sink;
  ks_scratch *pieces, *copies;
  piece *last_copy; // unless a piece has come after it
  bool after_copy;
} lister;

static void list_piece(ks_sink *sink, const void *bytes, size_t size) {
  lister *self = (lister *)sink;
  bool small = size <= KS_SMALL_PIECE;
  if (small) {
    void *copy = ks_scratch_take(self->copies, size);
    if (copy) bytes = memcpy(copy, bytes, size);
  }
  if (!small || !self->after_copy) {
    self->last_copy = ks_scratch_take(self->pieces, sizeof(piece));
    if (self->last_copy) *self->last_copy = (piece){bytes, 0};
  }
  if (self->last_copy) self->last_copy->size += size;
  self->after_copy = small;
}

// A part whose bytes are not in one place.
typedef struct scattered {
  lua_State *L;
  ks_parts *parts;
  int32_t index;
  bool plain; // false once a table has been refused
} scattered;

static void write_strided(const ks_span *span, ks_sink *out) {
  unsigned char elements[KS_SMALL_PIECE];
  int size = ks_type_size(span->type);
  for (int64_t first = 0, most = KS_SMALL_PIECE / size; first < span->count; first += most) {
    int64_t count = span->count - first < most ? span->count - first : most;
    ks_span part = {ks_span_at(span, first), span->stride, count, span->type};
    ks_span_copy_bits((ks_span){elements, size, count, span->type}, part);
    ks_put(out, elements, (size_t)(count * size));
  }
}

static void write_scattered(void *context, ks_sink *out) {
  scattered *self = context;
  const ks_part *part = &self->parts->parts[self->index];
  if (part->kind == KS_UNITS_PART) {
    ks_units_write(part->object, out);
  } else if (part->kind == KS_WORLD_PART) {
    ks_snapshot_write_body(part->object, out);
  } else if (part->kind == KS_VIEW_PART) {
    write_strided(&((ks_view *)part->object)->span, out);
  } else {
    lua_rawgeti(self->L, OBJECTS, self->index + 1);
    self->plain = ks_plain_write(self->L, MET, self->parts, out);
    lua_pop(self->L, 1);
  }
}

// The part's bytes, if they are in one place.
static bool whole(const ks_part *part, piece *all) {
  if (part->kind == KS_BUFFER_PART) {
    *all = (piece){ks_buffer_data(part->object), (size_t)((ks_buffer *)part->object)->size};
    return true;
  }
  if (part->kind != KS_VIEW_PART) return false;
  const ks_span *span = &((ks_view *)part->object)->span;
  *all = (piece){span->data, (size_t)ks_span_extent(span)};
  return span->stride == ks_type_size(span->type);
}

// Gives each entry its size and hash, and `out` the bodies. False with no message is a table that
// is not plain, or too little room to sort one.
static bool write_bodies(lua_State *L, ks_parts *self, ks_sink *out, ks_error *error) {
  error->text[0] = 0;
  for (int32_t k = 0; k < self->count; k++) {
    ks_entry *entry = &self->entries[k];
    if (!ks_part_usable(&self->parts[k], entry->name, error)) return false;
    size_t start = out->size;
    piece all;
    if (whole(&self->parts[k], &all)) {
      entry->hash = ks_digest(all.bytes, all.size, 0);
      ks_put(out, all.bytes, all.size);
    } else {
      scattered part = {L, self, k, true};
      entry->hash = ks_digest_stream(write_scattered, &part, out);
      if (!part.plain) return false;
    }
    entry->size = out->size - start;
  }
  return true;
}

// Gives more room to a scratch that had too little. False if none had.
static bool grow(lua_State *L, ks_parts *self) {
  bool grown = false;
  for (int k = 0; k < KS_SCRATCHES; k++) {
    ks_scratch *scratch = &self->scratch[k];
    if (scratch->used <= scratch->room) continue;
    size_t room = scratch->used + scratch->used / 2 + KS_SMALL_PIECE;
    unsigned char *bytes = ks_new_block(L, room, 0);
    lua_setiuservalue(L, SELF, KS_FIRST_SCRATCH + k);
    *scratch = (ks_scratch){.bytes = bytes, .room = room};
    grown = true;
  }
  return grown;
}

// Fills in the head, and with `listing` the pieces. Until an allocation, those are the save.
static bool write_all(lua_State *L, ks_parts *self, bool listing, uint64_t *hash, ks_error *error) {
  luaL_checkstack(L, KS_PLAIN_STACK, NULL);
  bool written;
  do {
    lua_settop(L, SELF);
    lua_getiuservalue(L, SELF, KS_OBJECTS);
    lua_createtable(L, 0, self->tables);
    self->tables = 0;
    for (int k = 0; k < KS_SCRATCHES; k++) self->scratch[k].used = 0;
    lister out = {.sink.take = listing ? list_piece : NULL,
                  .pieces = &self->scratch[KS_PIECES],
                  .copies = &self->scratch[KS_COPIES]};
    written = write_bodies(L, self, &out.sink, error);
  } while (grow(L, self));
  if (written) *hash = ks_save_finish_head(self->entries, self->count, self->head, self->head_size);
  return written;
}

// hash() gives an integer. Here and below, a failure is nil and a message, which may be empty.
static int parts_hash(lua_State *L) {
  uint64_t hash;
  ks_error error;
  if (!write_all(L, luaL_checkudata(L, SELF, KS_PARTS), false, &hash, &error))
    return ks_push_failure(L, &error);
  lua_pushinteger(L, (lua_Integer)hash);
  return 1;
}

// hashes() gives a list of each part's.
static int parts_hashes(lua_State *L) {
  if (parts_hash(L) == 2) return 2;
  const ks_parts *self = lua_touserdata(L, SELF);
  lua_createtable(L, self->count, 0);
  for (int32_t k = 0; k < self->count; k++) {
    lua_pushinteger(L, (lua_Integer)self->entries[k].hash);
    lua_rawseti(L, -2, k + 1);
  }
  return 1;
}

// A luaL_Buffer can run finalisers before the pieces are copied, and in Lua 5.4 it copies twice and
// needs twice the memory. But Lua reads a dumped function's constant piece by piece into the new
// string. So a save is loaded as the constant of `return "..."`, in the place of this one.
#define STAND_IN "0123456789012345678901234567890123456789+"

// The upvalues of `save`: that function's dump before the constant's size, and after its bytes.
enum { BEFORE = 1, AFTER };

typedef struct loader {
  piece first[3], last;
  const piece *pieces;
  size_t count, next;
} loader;

static const char *next_piece(lua_State *L, void *context, size_t *size) {
  (void)L;
  loader *self = context;
  size_t k = self->next++;
  piece next = k < 3 ? self->first[k] : k - 3 < self->count ? self->pieces[k - 3] : self->last;
  *size = next.size;
  return next.bytes;
}

static piece upvalue_piece(lua_State *L, int upvalue) {
  piece text;
  text.bytes = lua_tolstring(L, lua_upvalueindex(upvalue), &text.size);
  return text;
}

static int parts_save(lua_State *L) {
  ks_parts *self = luaL_checkudata(L, SELF, KS_PARTS);
  uint64_t hash;
  ks_error error;
  if (!write_all(L, self, true, &hash, &error)) return ks_push_failure(L, &error);

  // A dump has the size plus 1, seven bits to a byte from the highest. The top bit marks the last
  // byte in Lua 5.4, and every other byte in 5.5.
  enum { MORE = LUA_VERSION_NUM == 504 ? 0 : 128 };
  uint64_t size = self->head_size + 1;
  for (int32_t k = 0; k < self->count; k++) size += self->entries[k].size;
  unsigned char digits[10] = {0}, *digit = digits + sizeof digits;
  for (; size > 0; size >>= 7) *--digit = (size & 127) | MORE;
  digits[sizeof digits - 1] ^= 128;

  const ks_scratch *pieces = &self->scratch[KS_PIECES];
  loader text = {.first = {upvalue_piece(L, BEFORE),
                           {digit, (size_t)(digits + sizeof digits - digit)},
                           {self->head, self->head_size}},
                 .last = upvalue_piece(L, AFTER),
                 .pieces = (const piece *)pieces->bytes,
                 .count = pieces->used / sizeof(piece)};
  if (lua_load(L, next_piece, &text, "=save", "b") != LUA_OK) return lua_error(L);
  lua_call(L, 0, 1);
  return 1;
}

typedef struct dump {
  size_t size;
  char bytes[256];
} dump;

static int add_to_dump(lua_State *L, const void *bytes, size_t size, void *context) {
  (void)L;
  dump *self = context;
  if (size == 0) return 0; // Lua 5.5 ends with a null pointer
  if (size > sizeof self->bytes - self->size) return 1;
  memcpy(self->bytes + self->size, bytes, size);
  self->size += size;
  return 0;
}

// Adds to the table on top of the stack.
void ks_add_writing_methods(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"hash", parts_hash}, {"hashes", parts_hashes}, {"save", parts_save}, {NULL, NULL}};
  dump frame = {0};
  if (luaL_loadstring(L, "return '" STAND_IN "'") != LUA_OK) lua_error(L);
  lua_dump(L, add_to_dump, &frame, true);
  lua_pop(L, 1);
  size_t at = 1, length = strlen(STAND_IN);
  while (at + length <= frame.size && memcmp(frame.bytes + at, STAND_IN, length) != 0) at++;
  if (at + length > frame.size) ks_raise(L, "this Lua dumps a function as no " LUA_VERSION " does");
  lua_pushlstring(L, frame.bytes, at - 1);
  lua_pushlstring(L, frame.bytes + at + length, frame.size - at - length);
  luaL_setfuncs(L, methods, AFTER);
}
