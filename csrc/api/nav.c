// The private half of game.sim.nav: the memory of a flow, and solving it.
//
// That memory is five lists, which game.sim.state saves like any others. Two are the field that
// walkers read. Three are a solve's, and are empty between solves.
#include <math.h>

#include "api/core.h"
#include "api/memory.h"
#include "nav/search.h"

#define SOLVER "game.sim.nav.solver"

// A solver's user values, from 1.
enum { DISTANCES, AIMS, NEXT_DISTANCES, NEXT_AIMS, WORDS, LISTS };

typedef struct solver {
  ks_nav_layout layout;
  ks_view *lists[LISTS];
} solver;

// Its memory is left untouched, as much of it is never needed. No script can read past its end.
static ks_view *push_list(lua_State *L, ks_type type, int64_t capacity) {
  int size = ks_type_size(type);
  unsigned char *data = ks_new_block(L, (size_t)(capacity * size), 0);
  ks_view *list = ks_push_view(L, -1, (ks_span){data, size, 0, type});
  list->capacity = capacity;
  lua_remove(L, -2);
  return list;
}

// solver(width, depth) gives a solver, its lists by name, and the origin and stride of its fields.
static int nav_solver(lua_State *L) {
  static const char *const names[] = {"distances", "aims", "nextDistances", "nextAims", "search"};
  int32_t width = (int32_t)ks_arg_integer(L, 1, "width", 1, KS_NAV_MAX_SIDE);
  int32_t depth = (int32_t)ks_arg_integer(L, 2, "depth", 1, KS_NAV_MAX_SIDE);
  if (width * depth > KS_NAV_MAX_CELLS) ks_raise(L, "too many cells");
  solver *self = lua_newuserdatauv(L, sizeof *self, LISTS);
  self->layout = ks_nav_lay_out(width, depth);
  lua_createtable(L, 0, LISTS);
  for (int k = 0; k < LISTS; k++) {
    self->lists[k] = push_list(L, k == DISTANCES || k == NEXT_DISTANCES ? KS_I64 : KS_U32,
                               k == WORDS ? self->layout.most : self->layout.elements);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -4, k + 1);
    lua_setfield(L, -2, names[k]);
  }
  luaL_getmetatable(L, SOLVER);
  lua_setmetatable(L, -3);
  lua_pushinteger(L, self->layout.origin);
  lua_pushinteger(L, self->layout.stride);
  return 4;
}

static ks_nav_search search_of(const solver *self) {
  const ks_span *words = &self->lists[WORDS]->span, *aims = &self->lists[NEXT_AIMS]->span;
  const ks_span *distances = &self->lists[NEXT_DISTANCES]->span;
  return (ks_nav_search){
      .layout = self->layout,
      .words = (uint32_t *)words->data,
      .distances = (uint64_t *)distances->data,
      .aims = (uint32_t *)aims->data,
      .used = (int32_t)words->count,
      .cleared = (int32_t)(aims->count < distances->count ? aims->count : distances->count)};
}

static void set_lengths(solver *self, int64_t used, int64_t cleared) {
  self->lists[WORDS]->span.count = used;
  self->lists[NEXT_DISTANCES]->span.count = self->lists[NEXT_AIMS]->span.count = cleared;
}

// Gives each of two lists the other's memory, so that both keep their identity.
static void exchange(lua_State *L, solver *self, int first, int second) {
  ks_span span = self->lists[first]->span;
  self->lists[first]->span = self->lists[second]->span;
  self->lists[second]->span = span;
  lua_getiuservalue(L, 1, first + 1);
  lua_getiuservalue(L, 1, second + 1);
  lua_getiuservalue(L, -2, 1);
  lua_getiuservalue(L, -2, 1);
  lua_setiuservalue(L, -4, 1);
  lua_setiuservalue(L, -2, 1);
  lua_pop(L, 2);
}

// Pushes goal k of the table or the view at `arg`.
static void push_goal(lua_State *L, int arg, const ks_view *view, int64_t k) {
  if (view)
    ks_push_element(L, ks_span_at(&view->span, k), view->span.type);
  else
    lua_rawgeti(L, arg, k + 1);
}

static int refuse(lua_State *L, const char *message) {
  lua_pushstring(L, message);
  return 1;
}

// start(solver, costs, goals) gives nothing, or what is wrong, and has then changed nothing. It
// allocates only to say that, so no finaliser comes between its checks and its work.
static int nav_start(lua_State *L) {
  enum { COSTS = 2, GOALS };
  solver *self = luaL_checkudata(L, 1, SOLVER);
  lua_settop(L, GOALS);
  int cells = self->layout.width * self->layout.depth;
  ks_view *costs = luaL_testudata(L, COSTS, KS_VIEW), *view = luaL_testudata(L, GOALS, KS_VIEW);
  if (!costs || !ks_view_refresh(costs) || costs->span.type != KS_U8 || costs->span.count != cells)
    return refuse(L, "map.cost must be a view with a u8 for each cell");
  if (view && !ks_view_refresh(view))
    return refuse(L, lua_pushfstring(L, "goals is stale: %s", ks_view_why_stale(view)));
  if (!view && !lua_istable(L, GOALS))
    return refuse(L, lua_pushfstring(L, "goals must be an array, a view or a list of cells, got %s",
                                     ks_describe(L, GOALS)));

  int64_t count = view ? view->span.count : (int64_t)lua_rawlen(L, GOALS), keys = 0;
  if (!view)
    for (lua_pushnil(L); lua_next(L, GOALS); lua_pop(L, 1)) keys++;
  if (keys > count) return refuse(L, "goals must be an array of cells, with no other keys");
  for (int64_t k = 0; k < count; k++, lua_pop(L, 1)) {
    lua_Integer cell;
    push_goal(L, GOALS, view, k);
    bool whole = ks_to_integer(L, -1, &cell);
    if (whole && cell >= 0 && cell < cells) continue;
    return refuse(L, lua_pushfstring(L, "goals[%I] must be a cell from 0 to %d, got %s%s",
                                     (lua_Integer)(view ? k : k + 1), cells - 1, ks_describe(L, -1),
                                     whole && cell == -1 ? ": a point off the map" : ""));
  }

  // The goals may be this very flow's own lists, which the start overwrites.
  if (view == self->lists[WORDS]) return refuse(L, "goals must not be the flow's own memory");
  ks_nav_search search = search_of(self);
  ks_nav_start(&search, &costs->span);
  for (int64_t k = 0; k < count; k++, lua_pop(L, 1)) {
    push_goal(L, GOALS, view, k);
    ks_nav_add_goal(&search, (int32_t)lua_tointeger(L, -1));
  }
  set_lengths(self, search.used, search.cleared);
  return 0;
}

// resume(solver, budget) gives whether no solve is under way any more, or nil if it was damaged.
static int nav_resume(lua_State *L) {
  solver *self = luaL_checkudata(L, 1, SOLVER);
  double budget = fmin(fmax(ceil(ks_arg_number(L, 2, "budget")), 0), INT32_MAX);
  ks_nav_search search = search_of(self);
  if (search.used == 0) {
    lua_pushboolean(L, true);
    return 1;
  }
  ks_nav_progress progress = ks_nav_resume(&search, (int64_t)budget);
  set_lengths(self, search.used, search.cleared);
  if (progress == KS_NAV_DONE) {
    exchange(L, self, DISTANCES, NEXT_DISTANCES);
    exchange(L, self, AIMS, NEXT_AIMS);
  }
  if (progress != KS_NAV_UNDER_WAY) set_lengths(self, 0, 0);
  lua_pushboolean(L, progress == KS_NAV_DONE);
  return progress != KS_NAV_DAMAGED;
}

void ks_open_nav(lua_State *L) {
  static const luaL_Reg none[] = {{NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"solver", nav_solver}, {"start", nav_start}, {"resume", nav_resume}, {NULL, NULL}};
  ks_push_metatable(L, SOLVER, none);
  lua_pop(L, 1);
  luaL_newlib(L, functions);
  ks_set_integer(L, "MAX_SIDE", KS_NAV_MAX_SIDE);
  ks_set_integer(L, "MAX_CELLS", KS_NAV_MAX_CELLS);
  ks_set_integer(L, "STRAIGHT", KS_NAV_STRAIGHT);
  ks_set_integer(L, "NO_WAY", (lua_Integer)KS_NAV_NO_WAY);
}
