// What the bindings of game.sim.state share. lua/game/sim/state.lua names the parts and words the
// mistakes in them; here they become bytes and come back.
//
// A save or a hash runs no Lua from its first part to its last, so no finaliser can tear it. If its
// scratch memory proves too small, it gets more and starts again.
#ifndef KS_API_STATE_STATE_H
#define KS_API_STATE_STATE_H

#include "api/units.h"
#include "api/world/world.h"
#include "state/save.h"

#define KS_PARTS "game.sim.parts"
#define KS_MAX_PARTS 65536
#define KS_MAX_PLAIN_DEPTH 100

// What the walks over plain data need of the Lua stack.
#define KS_PLAIN_STACK (6 * KS_MAX_PLAIN_DEPTH + LUA_MINSTACK)

typedef enum ks_kind {
  KS_UNITS_PART,
  KS_WORLD_PART,
  KS_BUFFER_PART,
  KS_VIEW_PART,
  KS_PLAIN_PART
} ks_kind;

typedef struct ks_part {
  ks_kind kind;
  void *object; // the userdata, unless it is plain data
} ks_part;

// The memory of a userdata. `used` goes on counting past `room`.
typedef struct ks_scratch {
  unsigned char *bytes;
  size_t used, room;
} ks_scratch;

// NULL if there is too little room.
static inline void *ks_scratch_take(ks_scratch *scratch, size_t size) {
  scratch->used += size;
  return scratch->bytes && scratch->used <= scratch->room ? scratch->bytes + scratch->used - size
                                                          : NULL;
}

enum { KS_SORTING, KS_PIECES, KS_COPIES, KS_SCRATCHES };

// The user values of a ks_parts.
enum {
  KS_OBJECTS = 1, // each part's userdata or table, from 1; the entries' strings, as keys
  KS_HEAD,
  KS_FIRST_SCRATCH,
};

typedef struct ks_parts {
  int32_t count;
  ks_entry *entries;
  ks_part *parts;
  unsigned char *head; // room for a save's header and directory
  size_t head_size;
  int tables; // how many the last hash or save met
  ks_scratch scratch[KS_SCRATCHES];
} ks_parts;

// Whether the part can be saved or restored just now. The error starts with the part's name.
static inline bool ks_part_usable(const ks_part *part, const char *name, ks_error *error) {
  if (part->kind == KS_VIEW_PART && !ks_view_refresh(part->object))
    return ks_fail(error, "part \"%.100s\" is stale: %s", name, ks_view_why_stale(part->object));
  const ks_world *world = part->kind == KS_WORLD_PART ? part->object : NULL;
  for (int32_t id = 0; world && id < world->component_count; id++)
    if (world->shapes[id]->form == KS_BOXED)
      return ks_fail(error,
                     "part \"%.100s\" is a world with the \"value\" component %.100s, which no "
                     "save can hold: keep those values in a table of plain data",
                     name, ks_def_of(world->shapes[id])->label);
  return true;
}

// Pushes nil and the message, and returns 2.
static inline int ks_push_failure(lua_State *L, const ks_error *error) {
  luaL_pushfail(L);
  lua_pushstring(L, error->text);
  return 2;
}

// plain.c. Each needs KS_PLAIN_STACK.

// Writes the table on top of the stack, and runs no finaliser. `met` is the index of a table that
// collects the tables of all parts. False if it is not plain, or KS_SORTING is past its room.
bool ks_plain_write(lua_State *L, int met, ks_parts *parts, ks_sink *out);

// Pushes the table that the bytes hold. False, with rubbish pushed, if they are malformed.
bool ks_plain_read(lua_State *L, const unsigned char *bytes, size_t size);

// graft.c makes tables equal to others in place, nested ones too, and runs no finaliser. A plan is
// KS_GRAFT_TABLES tables from index `plan`, which start empty.
#define KS_GRAFT_TABLES 2

// Keeps the table on top of the stack from being taken for a nested one, and pops it.
void ks_graft_exclude(lua_State *L, int plan);

// Plans to make a table like the one above it, and pops both. It changes only the upper one.
void ks_graft_plan(lua_State *L, int plan);

// Only the first can run out of memory, and the second takes back whatever it did.
void ks_graft_add_keys(lua_State *L, int plan);
void ks_graft_undo(lua_State *L, int plan);
void ks_graft_finish(lua_State *L, int plan);

// write.c and restore.c have the methods of a ks_parts, and module.c makes one.
void ks_add_writing_methods(lua_State *L);
extern const luaL_Reg ks_reading_methods[];

#endif
