// game.sim.math over the wide type: wide_NAME for each function that base/maths.h lists.
//
// Every step is an operation that IEEE 754 rounds exactly, and none is fused, so every width and
// CPU gives the same bits. A function inlines only its usual case. If any lane is rare, the whole
// vector goes to its wide_NAME_rare, which gives the other lanes the bits that they would have had.
// docs/maths.md has the bounds, and tools/check-maths.c holds the functions to them.
#ifndef KS_BASE_WIDE_MATHS_H
#define KS_BASE_WIDE_MATHS_H

#include "base/wide_exp.h"
#include "base/wide_trig.h"

#endif
