// What other bindings need of a unit table.
#ifndef KS_API_UNITS_H
#define KS_API_UNITS_H

#include "api/args.h"
#include "units/table.h"

// If the value at `index` is a unit table, pushes its userdata. NULL, with nothing pushed, if not.
ks_units *ks_push_units_of(lua_State *L, int index);

#endif
