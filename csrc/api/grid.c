// game.sim.grid: checks the views of a build or a query, and owns a grid's memory. That memory is a
// userdata, the grid's one user value, so the collector counts it and there is nothing to close.
#include "api/grid.h"
#include "api/core.h"
#include "api/memory.h"
#include "grid/grid.h"

// Every method but `near` starts (g, x, z, first, count).
enum { ARG_X = 2, ARG_Z, ARG_FIRST, ARG_COUNT, ARG_RADIUS, ARG_OUT, ARG_MASK = 6, ARG_SIZE };

static ks_grid *self(lua_State *L) {
  ks_grid *grid = luaL_testudata(L, 1, KS_GRID);
  if (!grid) ks_arg_refuse(L, 1, "g", "a grid (call its methods with a colon)");
  return grid;
}

static ks_grid_engine engine(lua_State *L) {
  const ks_runtime *runtime = ks_get_runtime(L);
  return (ks_grid_engine){runtime->workers, runtime->isa};
}

// A value on the stack and the argument that it came in, which differ for an option.
typedef struct operand {
  int index, arg;
  const char *name;
} operand;

static operand argument(int arg, const char *name) { return (operand){arg, arg, name}; }

static ks_view *to_view(lua_State *L, operand value, bool written) {
  ks_view *view = luaL_testudata(L, value.index, KS_VIEW);
  if (!view)
    ks_arg_fail(L, value.arg, "%s must be a view, got %s", value.name, ks_describe(L, value.index));
  if (!ks_view_refresh(view))
    ks_arg_fail(L, value.arg, "%s is stale: %s", value.name, ks_view_why_stale(view));
  if (written && view->readonly) ks_arg_fail(L, value.arg, "%s is a read-only view", value.name);
  return view;
}

// A view with an element for each of the points.
static ks_span by_slot(lua_State *L, operand value, const ks_grid_points *points, bool written) {
  ks_span span = to_view(L, value, written)->span;
  int end = points->first + points->count;
  if (span.count < end)
    ks_arg_fail(L, value.arg, "%s must have first + count = %d elements or more, but has %I",
                value.name, end, (lua_Integer)span.count);
  return span;
}

static ks_grid_points arg_points(lua_State *L) {
  ks_grid_points points = {.x = ks_arg_view(L, ARG_X, "x")->span, .mask.constant = 1};
  ks_arg_view(L, ARG_Z, "z");
  int64_t first, count;
  ks_arg_range(L, ARG_FIRST,
               points.x.count < KS_GRID_MAX_SLOTS ? points.x.count : KS_GRID_MAX_SLOTS, &first,
               &count);
  points.first = (int32_t)first;
  points.count = (int32_t)count;
  points.z = by_slot(L, argument(ARG_Z, "z"), &points, false);
  return points;
}

// A radius or a size. That of a body has an upper limit.
static ks_grid_amount arg_length(lua_State *L, int arg, const char *name, bool body,
                                 const ks_grid_points *points) {
  if (luaL_testudata(L, arg, KS_VIEW))
    return (ks_grid_amount){.span = by_slot(L, argument(arg, name), points, false)};
  double length = lua_type(L, arg) == LUA_TNUMBER ? lua_tonumber(L, arg) : -1;
  if (!(length >= 0) || (body && length > KS_GRID_MAX_SIZE))
    ks_arg_refuse(L, arg, name,
                  body ? "a view or a number from 0 to 1e9" : "a view or a number, 0 or more");
  return (ks_grid_amount){.constant = length};
}

static int grid_build(lua_State *L) {
  ks_grid *grid = self(L);
  lua_settop(L, ARG_SIZE);
  // The old memory stays the grid's until the new is there, so running out changes nothing.
  lua_getiuservalue(L, 1, 1);
  for (;;) {
    ks_grid_points points = arg_points(L);
    if (!lua_isnil(L, ARG_MASK))
      points.mask.span = by_slot(L, argument(ARG_MASK, "mask"), &points, false);
    if (!lua_isnil(L, ARG_SIZE)) points.radius = arg_length(L, ARG_SIZE, "size", true, &points);
    size_t bytes = ks_grid_bytes(&points), held = lua_rawlen(L, -1);
    if (bytes <= held) {
      ks_grid_build(grid, lua_touserdata(L, -1), &points, engine(L));
      lua_setiuservalue(L, 1, 1);
      return 0;
    }
    // Allocating can run a finaliser that changes the views, so look at them again. A grid that has
    // grown once is likely to grow again.
    lua_pop(L, 1);
    ks_new_block(L, held ? bytes + bytes / 4 : bytes, 0);
  }
}

typedef struct query {
  ks_grid_points askers;
  bool add;
  ks_view *who; // options.askers
} query;

static bool to_flag(lua_State *L, int arg, const char *key) {
  if (!lua_isboolean(L, -1))
    ks_arg_fail(L, arg, "options.%s must be true or false, got %s", key, ks_describe(L, -1));
  return lua_toboolean(L, -1);
}

// The askers, their radius and the options at `arg`, where `extra` is the query's own option or "".
// Nothing here allocates unless it raises, so the spans stay good.
static query arg_query(lua_State *L, int arg, const char *extra) {
  lua_settop(L, arg);
  query q = {.askers = arg_points(L)};
  q.askers.radius = arg_length(L, ARG_RADIUS, "radius", strcmp(extra, "add") == 0, &q.askers);
  if (lua_isnil(L, arg)) return q;
  if (!lua_istable(L, arg)) ks_arg_refuse(L, arg, "options", "a table");
  for (lua_pushnil(L); lua_next(L, arg); lua_pop(L, 1)) {
    size_t size = 0;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &size) : "";
    if (size == 0 || size != strlen(key)) key = "?";
    if (strcmp(key, "mask") == 0)
      q.askers.mask.span = by_slot(L, (operand){arg + 2, arg, "options.mask"}, &q.askers, false);
    else if (strcmp(key, "outsiders") == 0)
      q.askers.outsiders = to_flag(L, arg, key);
    else if (strcmp(key, extra) != 0)
      ks_arg_fail(L, arg, "options has an unknown key %s: this query takes mask, outsiders%s%s",
                  ks_describe(L, arg + 1), *extra ? ", " : "", extra);
    else if (strcmp(key, "add") == 0)
      q.add = to_flag(L, arg, key);
    else
      q.who = to_view(L, (operand){arg + 2, arg, "options.askers"}, true);
  }
  return q;
}

// Refuses a view whose type cannot hold every integer from `lowest`, 0 or -1, to below `limit`.
static void check_holds(lua_State *L, operand value, ks_type type, int lowest, int32_t limit) {
  const int ends[] = {lowest, limit > 0 ? limit - 1 : 0};
  for (int k = 0; k < 2; k++) {
    uint64_t element;
    ks_store_integer(&element, type, ends[k]);
    if (ks_load_number(&element, type) != ends[k])
      ks_arg_fail(L, value.arg, "%s must be of a type that holds %d, such as i32, but is %s",
                  value.name, ends[k], ks_type_name(type));
  }
}

static ks_span asked_part(ks_span span, const ks_grid_points *askers) {
  if (span.data) span.data = ks_span_at(&span, askers->first);
  span.count = span.data ? askers->count : 0;
  return span;
}

// Whether the two may share a byte. With `in_step`, elements of one index are allowed to.
static bool collide(ks_span a, ks_span b, bool in_step) {
  int64_t gap = (int64_t)((uintptr_t)b.data - (uintptr_t)a.data);
  if (!a.count || !b.count || gap >= ks_span_extent(&a) || -gap >= ks_span_extent(&b)) return false;
  int size_a = ks_type_size(a.type), size_b = ks_type_size(b.type);
  if (in_step && a.stride == b.stride && gap + size_b <= a.stride && size_a - gap <= a.stride)
    return false;
  // Any two elements are `gap` apart, give or take a multiple of the strides' common divisor.
  int64_t period = a.stride;
  for (int64_t other = b.stride; other != 0;) {
    int64_t rest = period % other;
    period = other;
    other = rest;
  }
  gap = (gap % period + period) % period;
  return gap < size_a || period - gap < size_b;
}

// An asker's inputs are read before its own results are written, but not before another's are.
static void check_apart(lua_State *L, operand value, ks_span out, const ks_grid_points *askers,
                        bool in_step) {
  const ks_span inputs[] = {askers->x, askers->z, askers->radius.span, askers->mask.span};
  static const char *const names[] = {"x", "z", "radius", "options.mask"};
  for (int k = 0; k < 4; k++)
    if (collide(out, asked_part(inputs[k], askers), in_step))
      ks_arg_fail(L, value.arg, "%s must not overlap %s%s", value.name, names[k],
                  in_step ? ", except element for element" : "");
}

static ks_span arg_result(lua_State *L, operand value, const ks_grid_points *askers) {
  ks_span out = by_slot(L, value, askers, true);
  check_apart(L, value, asked_part(out, askers), askers, true);
  return out;
}

static int grid_nearest(lua_State *L) {
  ks_grid *grid = self(L);
  query q = arg_query(L, ARG_OUT + 1, "");
  ks_span out = arg_result(L, argument(ARG_OUT, "out"), &q.askers);
  check_holds(L, argument(ARG_OUT, "out"), out.type, -1, grid->slot_limit);
  ks_grid_nearest(grid, &q.askers, out, engine(L));
  return 0;
}

static int grid_separation(lua_State *L) {
  const ks_grid *grid = self(L);
  query q = arg_query(L, ARG_OUT + 2, "add");
  ks_span out[2];
  for (int k = 0; k < 2; k++) {
    operand value = argument(ARG_OUT + k, k ? "outZ" : "outX");
    out[k] = arg_result(L, value, &q.askers);
    if (!ks_type_is_float(out[k].type))
      ks_arg_fail(L, value.arg, "%s must be of f32 or f64, but is %s", value.name,
                  ks_type_name(out[k].type));
  }
  if (collide(asked_part(out[0], &q.askers), asked_part(out[1], &q.askers), false))
    ks_arg_fail(L, ARG_OUT + 1, "outZ must not overlap outX");
  ks_grid_separation(grid, &q.askers, out[0], out[1], q.add, engine(L));
  return 0;
}

// All that a view or a list has room for, to hold numbers below `limit`.
static ks_span room_in(lua_State *L, operand value, const ks_view *view, int32_t limit,
                       const ks_grid_points *askers) {
  ks_span room = view->span;
  if (view->capacity >= 0) room.count = view->capacity;
  check_holds(L, value, room.type, 0, limit);
  check_apart(L, value, room, askers, false);
  return room;
}

static int grid_within(lua_State *L) {
  const ks_grid *grid = self(L);
  query q = arg_query(L, ARG_OUT + 1, "askers");
  ks_view *hits = to_view(L, argument(ARG_OUT, "out"), true);
  ks_span out = room_in(L, argument(ARG_OUT, "out"), hits, grid->slot_limit, &q.askers), who = {0};
  if (q.who) {
    who = room_in(L, argument(ARG_OUT + 1, "options.askers"), q.who,
                  q.askers.first + q.askers.count, &q.askers);
    if (collide(out, who, false))
      ks_arg_fail(L, ARG_OUT + 1, "options.askers must not overlap out");
    if (who.count < out.count) out.count = who.count;
  }
  int64_t total = ks_grid_within(grid, &q.askers, out, who);
  bool fits = total <= out.count;
  if (hits->capacity >= 0) hits->span.count = fits ? total : 0;
  if (q.who && q.who->capacity >= 0) q.who->span.count = fits ? total : 0;
  if (!fits) {
    lua_pushnil(L);
    lua_pushfstring(L, "found %I slots, but there is room for %I", (lua_Integer)total,
                    (lua_Integer)out.count);
  }
  lua_pushinteger(L, total);
  return fits ? 1 : 3;
}

typedef struct iterator {
  const ks_grid *grid;
  uint64_t builds;
  ks_grid_walk walk;
} iterator;

// Its upvalues are the iterator, and the grid that this points to.
static int near_step(lua_State *L) {
  iterator *w = lua_touserdata(L, lua_upvalueindex(1));
  if (w->builds != w->grid->builds)
    ks_raise(L, "the grid was rebuilt during a walk of g:near: build it after the loop");
  double dx, dz;
  int32_t slot = ks_grid_walk_next(w->grid, &w->walk, &dx, &dz);
  if (slot < 0) {
    lua_pushnil(L);
    return 1;
  }
  lua_pushinteger(L, slot);
  lua_pushnumber(L, dx);
  lua_pushnumber(L, dz);
  return 3;
}

static int grid_near(lua_State *L) {
  const ks_grid *grid = self(L);
  double x = ks_arg_number(L, 2, "x"), z = ks_arg_number(L, 3, "z");
  double radius = ks_arg_number(L, 4, "radius");
  iterator *w = lua_newuserdatauv(L, sizeof *w, 0);
  lua_pushvalue(L, 1);
  lua_pushcclosure(L, near_step, 2);
  // Only now, because allocating can run a finaliser that builds.
  *w = (iterator){grid, grid->builds, ks_grid_walk_start(grid, x, z, radius)};
  return 1;
}

bool ks_to_near(lua_State *L, int index, ks_isa isa, ks_near *walker) {
  const ks_grid *grid = luaL_testudata(L, index, KS_GRID);
  if (grid) *walker = ks_grid_near(grid, isa);
  return grid != NULL;
}

static int grid_new(lua_State *L) {
  double cell_size = ks_arg_number(L, 1, "cellSize");
  if (!(cell_size >= KS_GRID_MIN_CELL && cell_size <= KS_GRID_MAX_CELL))
    ks_arg_refuse(L, 1, "cellSize", "a positive number, from 1e-30 to 1e30");
  ks_grid *grid = lua_newuserdatauv(L, sizeof *grid, 1);
  *grid = (ks_grid){.cell_size = cell_size};
  luaL_setmetatable(L, KS_GRID);
  return 1;
}

void ks_open_grid(lua_State *L) {
  static const luaL_Reg no_metamethods[] = {{NULL, NULL}};
  static const luaL_Reg methods[] = {{"build", grid_build},     {"near", grid_near},
                                     {"nearest", grid_nearest}, {"separation", grid_separation},
                                     {"within", grid_within},   {NULL, NULL}};
  static const luaL_Reg functions[] = {{"new", grid_new}, {NULL, NULL}};
  ks_push_metatable(L, KS_GRID, no_metamethods);
  // With no upvalues a method is one value for good, by which the kernels' compiler knows `near`.
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  luaL_newlib(L, functions);
  ks_set_integer(L, "EXAMINED", KS_GRID_EXAMINED);
}
