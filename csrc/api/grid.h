// Grids as Lua holds them, for the binding of kernels.
#ifndef KS_API_GRID_H
#define KS_API_GRID_H

#include "api/args.h"
#include "base/isa.h"
#include "base/near.h"

#define KS_GRID "game.sim.grid"

// False if the value is no grid. Otherwise `walker` walks it on the lanes of `isa`, through any
// number of builds, for as long as the value lives. It never allocates or raises.
bool ks_to_near(lua_State *L, int index, ks_isa isa, ks_near *walker);

#endif
