// game.sim.buffer: the calls of Luau's buffer library. api/memory.h says what a buffer is.
#include "api/core.h"
#include "api/memory.h"

// An offset, a count or a size, truncated toward zero. What no integer holds is out of every range.
static inline int64_t arg_amount(lua_State *L, int arg, const char *name) {
  int whole;
  lua_Integer amount = lua_tointegerx(L, arg, &whole);
  if (whole) return amount;
  double x = ks_arg_number(L, arg, name);
  return ks_fits_integer(x) ? (int64_t)x : INT64_MIN;
}

static _Noreturn void out_of_bounds(lua_State *L, int arg, int64_t count, const char *unit,
                                    const ks_buffer *buffer) {
  ks_raise(L, "buffer access out of bounds: offset %s and a count of %I %s, in %I bytes",
           ks_describe(L, arg), (lua_Integer)count, unit, (lua_Integer)buffer->size);
}

// The `count` bytes at `offset`, which came from `arg`.
static inline unsigned char *reach(lua_State *L, ks_buffer *buffer, int arg, int64_t offset,
                                   int64_t count) {
  if (offset < 0 || count < 0 || count > buffer->size - offset)
    out_of_bounds(L, arg, count, "bytes", buffer);
  return ks_buffer_data(buffer) + offset;
}

static inline unsigned char *arg_bytes(lua_State *L, int64_t count) {
  ks_buffer *buffer = ks_arg_buffer(L, 1, "b");
  return reach(L, buffer, 2, arg_amount(L, 2, "offset"), count);
}

// The count at `arg`, or all that follows `offset`.
static int64_t arg_count_or_rest(lua_State *L, int arg, const ks_buffer *buffer, int64_t offset) {
  if (!lua_isnoneornil(L, arg)) return arg_amount(L, arg, "count");
  return offset < 0 || offset > buffer->size ? 0 : buffer->size - offset;
}

// Luau takes a string that spells a number wherever it takes a number.
static inline void store_argument(lua_State *L, int arg, void *to, ks_type type) {
  if (ks_store_element(L, arg, to, type)) return;
  if (!lua_isnumber(L, arg)) ks_arg_refuse(L, arg, "value", "a number");
  ks_store_number(to, type, lua_tonumber(L, arg));
}

// X(name, type): the types that Luau has.
#define ACCESSORS(X)                                                                               \
  X(i8, KS_I8)                                                                                     \
  X(u8, KS_U8)                                                                                     \
  X(i16, KS_I16)                                                                                   \
  X(u16, KS_U16)                                                                                   \
  X(i32, KS_I32)                                                                                   \
  X(u32, KS_U32)                                                                                   \
  X(f32, KS_F32)                                                                                   \
  X(f64, KS_F64)

#define DEFINE_ACCESSORS(name, type)                                                               \
  static int buffer_read##name(lua_State *L) {                                                     \
    ks_push_element(L, arg_bytes(L, ks_type_size(type)), type);                                    \
    return 1;                                                                                      \
  }                                                                                                \
  static int buffer_write##name(lua_State *L) {                                                    \
    store_argument(L, 3, arg_bytes(L, ks_type_size(type)), type);                                  \
    return 0;                                                                                      \
  }
ACCESSORS(DEFINE_ACCESSORS)

static int buffer_create(lua_State *L) {
  int64_t size = arg_amount(L, 1, "size");
  if (size < 0 || size > KS_MAX_BYTES) ks_arg_refuse(L, 1, "size", "from 0 to 1073741824 (1 GiB)");
  ks_push_buffer(L, size);
  return 1;
}

static int buffer_fromstring(lua_State *L) {
  size_t size;
  const char *text = ks_arg_string(L, 1, "text", &size);
  if (size > KS_MAX_BYTES) ks_arg_refuse(L, 1, "text", "at most 1 GiB");
  memcpy(ks_buffer_data(ks_push_buffer(L, (int64_t)size)), text, size);
  return 1;
}

static int buffer_tostring(lua_State *L) {
  ks_buffer *buffer = ks_arg_buffer(L, 1, "b");
  lua_pushlstring(L, (const char *)ks_buffer_data(buffer), (size_t)buffer->size);
  return 1;
}

static int buffer_len(lua_State *L) {
  lua_pushinteger(L, ks_arg_buffer(L, 1, "b")->size);
  return 1;
}

static int buffer_address(lua_State *L) {
  lua_pushlightuserdata(L, ks_buffer_data(ks_arg_buffer(L, 1, "b")));
  return 1;
}

static int buffer_copy(lua_State *L) {
  ks_buffer *target = ks_arg_buffer(L, 1, "target"), *source = ks_arg_buffer(L, 3, "source");
  int64_t to = arg_amount(L, 2, "targetOffset");
  int64_t from = lua_isnoneornil(L, 4) ? 0 : arg_amount(L, 4, "sourceOffset");
  int64_t count = arg_count_or_rest(L, 5, source, from);
  const unsigned char *bytes = reach(L, source, 4, from, count);
  memmove(reach(L, target, 2, to, count), bytes, (size_t)count);
  return 0;
}

static int buffer_fill(lua_State *L) {
  ks_buffer *buffer = ks_arg_buffer(L, 1, "b");
  int64_t offset = arg_amount(L, 2, "offset");
  unsigned char value;
  store_argument(L, 3, &value, KS_U8);
  int64_t count = arg_count_or_rest(L, 4, buffer, offset);
  memset(reach(L, buffer, 2, offset, count), value, (size_t)count);
  return 0;
}

static int buffer_readstring(lua_State *L) {
  int64_t count = arg_amount(L, 3, "count");
  lua_pushlstring(L, (const char *)arg_bytes(L, count), (size_t)count);
  return 1;
}

static int buffer_writestring(lua_State *L) {
  size_t size;
  const char *text = ks_arg_string(L, 3, "text", &size);
  int64_t count = lua_isnoneornil(L, 4) ? (int64_t)size : arg_amount(L, 4, "count");
  if (count > (int64_t)size) ks_arg_refuse(L, 4, "count", "at most the string's length");
  memcpy(arg_bytes(L, count), text, (size_t)count);
  return 0;
}

// Up to 32 bits, which lie in up to 5 bytes.
typedef struct bit_field {
  unsigned char *bytes;
  size_t size;
  int shift;
  uint64_t mask, word;
} bit_field;

static bit_field arg_bit_field(lua_State *L) {
  ks_buffer *buffer = ks_arg_buffer(L, 1, "b");
  int64_t offset = arg_amount(L, 2, "bitOffset"), count = arg_amount(L, 3, "bitCount");
  if (count < 0 || count > 32) ks_arg_refuse(L, 3, "bitCount", "from 0 to 32");
  if (offset < 0 || count > buffer->size * 8 - offset) out_of_bounds(L, 2, count, "bits", buffer);
  bit_field field = {.bytes = ks_buffer_data(buffer) + offset / 8, .shift = (int)(offset % 8)};
  field.size = (size_t)(field.shift + count + 7) / 8;
  field.mask = ((UINT64_C(1) << count) - 1) << field.shift;
  memcpy(&field.word, field.bytes, field.size);
  return field;
}

static int buffer_readbits(lua_State *L) {
  bit_field field = arg_bit_field(L);
  lua_pushinteger(L, (lua_Integer)((field.word & field.mask) >> field.shift));
  return 1;
}

static int buffer_writebits(lua_State *L) {
  bit_field field = arg_bit_field(L);
  uint32_t value;
  store_argument(L, 4, &value, KS_U32);
  field.word = (field.word & ~field.mask) | (((uint64_t)value << field.shift) & field.mask);
  memcpy(field.bytes, &field.word, field.size);
  return 0;
}

void ks_open_buffer(lua_State *L) {
#define LIST_ACCESSORS(name, type)                                                                 \
  {"read" #name, buffer_read##name}, {"write" #name, buffer_write##name},
  static const luaL_Reg functions[] = {{"create", buffer_create},
                                       {"fromstring", buffer_fromstring},
                                       {"tostring", buffer_tostring},
                                       {"len", buffer_len},
                                       {"address", buffer_address},
                                       {"copy", buffer_copy},
                                       {"fill", buffer_fill},
                                       {"readstring", buffer_readstring},
                                       {"writestring", buffer_writestring},
                                       {"readbits", buffer_readbits},
                                       {"writebits", buffer_writebits},
                                       ACCESSORS(LIST_ACCESSORS){NULL, NULL}};
  static const luaL_Reg no_metamethods[] = {{NULL, NULL}};
  ks_push_metatable(L, KS_BUFFER, no_metamethods);
  lua_pop(L, 1);
  luaL_newlib(L, functions);
}
