// Buffers and views as Lua holds them. core.so makes them; core.so and gl.so both read them through
// this header and the metatables in the registry.
#ifndef KS_API_MEMORY_H
#define KS_API_MEMORY_H

#include "api/args.h"
#include "store/cause.h"

#define KS_BUFFER "game.sim.buffer"
#define KS_VIEW "game.sim.view"
#define KS_MAX_BYTES (INT64_C(1) << 30)

// A buffer's bytes are inside its userdata, from the first cache line after this header. So they
// never move, the collector counts them, and no finaliser can free them early.
typedef struct ks_buffer {
  uintptr_t seal; // its own address, xor KS_BUFFER_SEAL
  int64_t size;
} ks_buffer;

#define KS_BUFFER_SEAL ((uintptr_t)UINT64_C(0x6b73627566666572))
#define KS_BUFFER_OVERHEAD (sizeof(ks_buffer) + 63)

static inline unsigned char *ks_buffer_data(ks_buffer *buffer) {
  unsigned char *after = (unsigned char *)(buffer + 1);
  return after + (-(uintptr_t)after & 63);
}

// luaL_testudata would double the cost of an access. Only a full userdata has both a length and an
// address, and the length check keeps every access inside that userdata, whoever made it.
static inline ks_buffer *ks_buffer_test(lua_State *L, int index) {
  ks_buffer *buffer = lua_touserdata(L, index);
  size_t length = lua_rawlen(L, index);
  bool ours = buffer && length >= KS_BUFFER_OVERHEAD &&
              buffer->seal == ((uintptr_t)buffer ^ KS_BUFFER_SEAL) &&
              (size_t)buffer->size == length - KS_BUFFER_OVERHEAD;
  return ours ? buffer : NULL;
}

static inline ks_buffer *ks_arg_buffer(lua_State *L, int arg, const char *name) {
  ks_buffer *buffer = ks_buffer_test(L, arg);
  if (!buffer) ks_arg_refuse(L, arg, name, "a buffer");
  return buffer;
}

// What an owner whose rows come and go shares with its views. It lies inside the owner's userdata.
typedef struct ks_lease {
  uint64_t epoch; // the owner adds 1 to make every view made so far stale
  int64_t count;  // the length of those views, which may grow under them
  ks_cause cause; // why the epoch last rose
} ks_lease;

// Its one user value is the owner of its memory.
typedef struct ks_view {
  ks_span span;
  const ks_lease *lease; // NULL if the memory lasts as long as the owner, at a fixed length
  uint64_t epoch;
  int64_t capacity; // -1, or for a kernel.list the count that it may grow to
  bool readonly;
} ks_view;

// The end of the message about a stale view or chunk: its cause, and what to do.
static inline const char *ks_why_stale(ks_cause cause) {
  static const char *const reasons[] = {
      [KS_ROW_DROPPED] = "a row of its store was deleted; ask the store for it again",
      [KS_STORE_RELEASED] = "its store was released; ask the store for it again",
      [KS_ENTITY_SPAWNED] = "an entity was spawned in its archetype; get it from a new w:query",
      [KS_ENTITY_DELETED] = "an entity of its archetype was deleted; get it from a new w:query",
      [KS_ENTITY_MOVED_IN] = "an entity entered its archetype by gaining or losing a component; "
                             "get it from a new w:query",
      [KS_ENTITY_MOVED_OUT] = "an entity left its archetype by gaining or losing a component; get "
                              "it from a new w:query",
      [KS_WORLD_RESTORED] = "its world was restored; get it from a new w:query",
  };
  return reasons[cause];
}

// The view is stale.
static inline const char *ks_view_why_stale(const ks_view *view) {
  return ks_why_stale(view->lease->cause);
}

// Brings the view's count up to date. False if it is stale.
static inline bool ks_view_refresh(ks_view *view) {
  if (!view->lease) return true;
  if (view->lease->epoch != view->epoch) return false;
  view->span.count = view->lease->count;
  return true;
}

// A view that is not stale. Any Lua allocation can run a finaliser that makes it so: take spans
// after the last allocation and before the work.
static inline ks_view *ks_arg_view(lua_State *L, int arg, const char *name) {
  ks_view *view = luaL_testudata(L, arg, KS_VIEW);
  if (!view) ks_arg_refuse(L, arg, name, "a view");
  if (!ks_view_refresh(view)) ks_arg_fail(L, arg, "%s is stale: %s", name, ks_view_why_stale(view));
  return view;
}

static inline ks_view *ks_arg_writable_view(lua_State *L, int arg, const char *name) {
  ks_view *view = ks_arg_view(L, arg, name);
  if (view->readonly) ks_arg_fail(L, arg, "%s is a read-only view", name);
  return view;
}

static inline ks_view *ks_arg_list(lua_State *L, int arg) {
  ks_view *list = luaL_testudata(L, arg, KS_VIEW);
  if (!list || list->capacity < 0) ks_arg_refuse(L, arg, "list", "a kernel.list");
  return list;
}

// The key of an __index or a __newindex on `count` elements. Only core.so has these.
_Noreturn void ks_refuse_index(lua_State *L, int64_t count);

static inline int64_t ks_arg_index(lua_State *L, int64_t count) {
  lua_Integer index;
  if (!ks_to_integer(L, 2, &index) || index < 0 || index >= count) ks_refuse_index(L, count);
  return index;
}

static inline void ks_push_element(lua_State *L, const void *from, ks_type type) {
  if (ks_type_is_float(type))
    lua_pushnumber(L, ks_load_number(from, type));
  else
    lua_pushinteger(L, ks_load_integer(from, type));
}

// Stores the Lua value at `index`. False, with nothing written, if it is no number.
static inline bool ks_store_element(lua_State *L, int index, void *to, ks_type type) {
  if (!ks_type_is_float(type) && lua_isinteger(L, index)) {
    ks_store_integer(to, type, lua_tointeger(L, index));
    return true;
  }
  if (lua_type(L, index) != LUA_TNUMBER) return false;
  ks_store_number(to, type, lua_tonumber(L, index));
  return true;
}

// Pushes a zeroed buffer of 0 to KS_MAX_BYTES bytes.
static inline ks_buffer *ks_push_buffer(lua_State *L, int64_t size) {
  ks_buffer *buffer = ks_new_block(L, (size_t)size + KS_BUFFER_OVERHEAD, 0);
  *buffer = (ks_buffer){.seal = (uintptr_t)buffer ^ KS_BUFFER_SEAL, .size = size};
  memset(ks_buffer_data(buffer), 0, (size_t)size);
  luaL_setmetatable(L, KS_BUFFER);
  return buffer;
}

// Pushes a writable view of `span`, which keeps the value at `owner` alive.
static inline ks_view *ks_push_view(lua_State *L, int owner, ks_span span) {
  owner = lua_absindex(L, owner);
  ks_view *view = lua_newuserdatauv(L, sizeof *view, 1);
  *view = (ks_view){.span = span, .capacity = -1};
  lua_pushvalue(L, owner);
  lua_setiuservalue(L, -2, 1);
  luaL_setmetatable(L, KS_VIEW);
  return view;
}

// Pushes a view of `count` zeroed elements, at most KS_MAX_BYTES in all, on a buffer of its own.
static inline ks_view *ks_push_fresh_view(lua_State *L, ks_type type, int64_t count) {
  int size = ks_type_size(type);
  ks_buffer *buffer = ks_push_buffer(L, count * size);
  ks_view *view = ks_push_view(L, -1, (ks_span){ks_buffer_data(buffer), size, count, type});
  lua_remove(L, -2);
  return view;
}

#endif
