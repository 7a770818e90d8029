// Where the members of a group stand, in metres from its centre. The same on every machine.
#ifndef KS_UNITS_OFFSETS_H
#define KS_UNITS_OFFSETS_H

#include <stdint.h>

// A pack on a jittered hexagonal lattice: `count` places whose mean is the origin, no two closer
// than `spacing`. Each `seed` gives another arrangement.
void ks_offsets_scatter(float *x, float *z, int32_t count, double spacing, uint64_t seed);

// A rectangle of `files * ranks` places, rank by rank from the front (the largest z).
void ks_offsets_formation(float *x, float *z, int32_t files, int32_t ranks, double spacing);

#endif
