// Column types as a script writes them, and Lua values on their way in and out of columns.
#include "api/column.h"

#define LISTED(NAME, name, ctype) " " #name
#define TYPE_NAMES "one of" KS_TYPES(LISTED)

static bool is_word(lua_State *L, int index, const char *word) {
  return lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == strlen(word) &&
         strcmp(lua_tostring(L, index), word) == 0;
}

static bool to_type(lua_State *L, int index, ks_type *type) {
  for (*type = 0; *type < KS_TYPE_COUNT; ++*type)
    if (is_word(L, index, ks_type_name(*type))) return true;
  return false;
}

// The field that the string at `index` names, or -1.
static int32_t find_field(lua_State *L, int index, const ks_def *def) {
  for (int32_t k = 0; k < def->shape.fields; k++)
    if (is_word(L, index, def->names[k])) return k;
  return -1;
}

// Adds the next field of the record at `arg`, and keeps its name in the table on top of the stack.
static void add_field(lua_State *L, int arg, ks_def *def) {
  int32_t k = def->shape.fields;
  int strings = lua_gettop(L), pair = strings + 1, name = strings + 2, type = strings + 3;
  if (lua_rawgeti(L, arg, k + 1) != LUA_TTABLE || lua_rawlen(L, pair) != 2)
    ks_arg_fail(L, arg, "type[%d] must be a pair such as {\"x\", \"f32\"}, got %s", k + 1,
                ks_describe(L, pair));
  if (lua_rawgeti(L, pair, 1) != LUA_TSTRING || lua_rawlen(L, name) == 0 ||
      lua_rawlen(L, name) != strlen(lua_tostring(L, name)))
    ks_arg_fail(L, arg, "type[%d] must start with a field's name, got %s", k + 1,
                ks_describe(L, name));
  if (find_field(L, name, def) >= 0)
    ks_arg_fail(L, arg, "type has the field %s twice", ks_describe(L, name));
  lua_rawgeti(L, pair, 2);
  if (!to_type(L, type, &def->shape.types[k]))
    ks_arg_fail(L, arg, "the type of field %s must be " TYPE_NAMES ", got %s",
                lua_tostring(L, name), ks_describe(L, type));
  def->names[k] = lua_tostring(L, name);
  def->shape.fields++;
  lua_settop(L, name);
  lua_rawseti(L, strings, k + 1);
  lua_settop(L, strings);
}

ks_def *ks_push_def(lua_State *L, int arg) {
  int label = lua_gettop(L);
  ks_def *def = lua_newuserdatauv(L, sizeof *def, 1);
  *def = (ks_def){.label = lua_tostring(L, label)};
  lua_newtable(L);
  lua_pushvalue(L, label);
  lua_setfield(L, -2, "label");

  ks_shape *shape = &def->shape;
  if (lua_isnil(L, arg)) {
    shape->form = KS_TAG;
  } else if (is_word(L, arg, "value")) {
    *shape = (ks_shape){.form = KS_BOXED, .fields = 1, .types = {KS_U32}};
  } else if (to_type(L, arg, &shape->types[0])) {
    shape->form = KS_SCALAR;
    shape->fields = 1;
  } else if (lua_istable(L, arg)) {
    lua_Unsigned fields = lua_rawlen(L, arg);
    if (fields < 1 || fields > KS_MAX_FIELDS)
      ks_arg_fail(L, arg, "a record type must list 1 to %d pairs such as {\"x\", \"f32\"}, got %I",
                  KS_MAX_FIELDS, (lua_Integer)fields);
    shape->form = KS_RECORD;
    while (shape->fields < (int32_t)fields) add_field(L, arg, def);
  } else {
    ks_arg_refuse(L, arg, "type", "\"value\", a list of fields or " TYPE_NAMES);
  }
  lua_setiuservalue(L, -2, 1);
  lua_replace(L, label);
  return def;
}

static _Noreturn void refuse_value(lua_State *L, int arg, int index, const ks_shape *shape) {
  const char *rule = shape->form == KS_RECORD   ? "a table of its fields"
                     : shape->form == KS_SCALAR ? "a number"
                                                : "true, since it is a tag";
  ks_arg_fail(L, arg, "the value of %s must be %s, got %s", ks_def_of(shape)->label, rule,
              ks_describe(L, index));
}

uint64_t ks_to_cell(lua_State *L, int index, ks_type type) {
  if (type == KS_F32) {
    uint32_t narrow;
    ks_store_number(&narrow, KS_F32, lua_tonumber(L, index));
    return narrow;
  }
  uint64_t cell = 0;
  ks_store_element(L, index, &cell, type);
  return cell;
}

static void read_record(lua_State *L, int arg, int index, const ks_def *def, uint64_t *cells) {
  bool lacking = false;
  for (int32_t k = 0; k < def->shape.fields; k++) {
    int type = lua_getfield(L, index, def->names[k]);
    if (type != LUA_TNUMBER && type != LUA_TNIL)
      ks_arg_fail(L, arg, "field %s of %s must be a number, got %s", def->names[k], def->label,
                  ks_describe(L, -1));
    cells[k] = type == LUA_TNIL ? 0 : ks_to_cell(L, -1, def->shape.types[k]);
    lacking |= type == LUA_TNIL;
    lua_pop(L, 1);
  }
  // A misspelt key leaves a field lacking, so only then is it worth a walk over the keys.
  if (!lacking) return;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (find_field(L, -2, def) < 0)
      ks_arg_fail(L, arg, "%s has no field %s", def->label, ks_describe(L, -2));
}

void ks_read_cells(lua_State *L, int arg, int index, const ks_shape *shape, uint64_t *cells) {
  int type = lua_type(L, index);
  if (shape->form == KS_RECORD) {
    if (type != LUA_TTABLE) refuse_value(L, arg, index, shape);
    read_record(L, arg, index, ks_def_of(shape), cells);
  } else if (shape->form == KS_SCALAR) {
    if (type != LUA_TNUMBER) refuse_value(L, arg, index, shape);
    cells[0] = ks_to_cell(L, index, shape->types[0]);
  } else if (shape->form == KS_TAG && type > LUA_TNIL) {
    if (type != LUA_TBOOLEAN || !lua_toboolean(L, index)) refuse_value(L, arg, index, shape);
  }
}

// A table, its user value, holds the values from 1. A spare box holds the next spare one's number,
// so taking and returning a box never makes the table grow.
typedef struct boxes {
  lua_Integer count, spare, next;
} boxes;

void ks_push_boxes(lua_State *L) {
  *(boxes *)lua_newuserdatauv(L, sizeof(boxes), 1) = (boxes){0};
  lua_newtable(L);
  lua_setiuservalue(L, -2, 1);
}

// Pushes the table.
static boxes *open_boxes(lua_State *L, int owner) {
  lua_getiuservalue(L, owner, KS_BOXES);
  boxes *all = lua_touserdata(L, -1);
  lua_getiuservalue(L, -1, 1);
  lua_remove(L, -2);
  return all;
}

static void make_spare(lua_State *L, boxes *all, lua_Integer box) {
  lua_pushinteger(L, all->next);
  lua_rawseti(L, -2, box);
  all->next = box;
  all->spare++;
}

void ks_boxes_reserve(lua_State *L, int owner, int64_t count) {
  boxes *all = open_boxes(L, owner);
  if (all->count - all->spare + count > KS_MAX_BYTES)
    ks_raise(L, "\"value\" columns can hold at most %I values in all", (lua_Integer)KS_MAX_BYTES);
  for (; all->spare < count; all->count++) make_spare(L, all, all->count + 1);
  lua_pop(L, 1);
}

uint64_t ks_box(lua_State *L, int owner, int index) {
  if (lua_isnoneornil(L, index)) return 0;
  boxes *all = open_boxes(L, owner);
  lua_Integer box = all->next;
  lua_rawgeti(L, -1, box);
  all->next = lua_tointeger(L, -1);
  all->spare--;
  lua_pushvalue(L, index);
  lua_rawseti(L, -3, box);
  lua_pop(L, 2);
  return (uint64_t)box;
}

void ks_unbox(lua_State *L, int owner, const ks_array *array, int64_t first, int64_t count) {
  if (!array->boxed) return;
  boxes *all = open_boxes(L, owner);
  for (int64_t row = first; row < first + count; row++) {
    uint64_t box = ks_array_get(array, row);
    if (box) make_spare(L, all, (lua_Integer)box);
    ks_array_set(array, row, 0);
  }
  lua_pop(L, 1);
}

void ks_unbox_rows(lua_State *L, int owner, const ks_store *store, int64_t first, int64_t count) {
  for (const ks_group *group = &store->own; group; group = group->next)
    for (int32_t k = 0; k < group->count; k++) ks_unbox(L, owner, &group->arrays[k], first, count);
}

void ks_push_cells(lua_State *L, int owner, const ks_column *column, int64_t row, int into) {
  const ks_shape *shape = column->shape;
  switch (shape->form) {
  case KS_TAG: lua_pushboolean(L, true); break;
  case KS_SCALAR: ks_push_element(L, ks_array_at(column->arrays, row), shape->types[0]); break;
  case KS_BOXED:
    open_boxes(L, owner);
    lua_rawgeti(L, -1, (lua_Integer)ks_array_get(column->arrays, row));
    lua_remove(L, -2);
    break;
  case KS_RECORD: {
    uint64_t cells[KS_MAX_FIELDS]; // read now: a finaliser or a __newindex may move the row
    int32_t fields = shape->fields;
    for (int32_t k = 0; k < fields; k++) cells[k] = ks_array_get(&column->arrays[k], row);
    if (into)
      lua_pushvalue(L, into);
    else
      lua_createtable(L, 0, fields);
    for (int32_t k = 0; k < fields; k++) {
      ks_push_element(L, &cells[k], shape->types[k]);
      lua_setfield(L, -2, ks_def_of(shape)->names[k]);
    }
  }
  }
}
