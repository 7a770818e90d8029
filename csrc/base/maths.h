// game.sim.math on one number: a lane of base/wide_maths.h, so the same bits on every CPU.
#ifndef KS_BASE_MATHS_H
#define KS_BASE_MATHS_H

#include "base/mix.h"

// X(NAME, name): the opcode, and the end of ks_maths_name and wide_name.
#define KS_UNARY_MATHS(X)                                                                          \
  X(SIN, sin)                                                                                      \
  X(COS, cos)                                                                                      \
  X(TAN, tan)                                                                                      \
  X(ASIN, asin)                                                                                    \
  X(ACOS, acos)                                                                                    \
  X(EXP, exp)                                                                                      \
  X(LOG, log)                                                                                      \
  X(LOG2, log2)                                                                                    \
  X(LOG10, log10)
#define KS_BINARY_MATHS(X) X(ATAN2, atan2) X(POW, pow) X(LOGBASE, log_base)

#define KS_UNARY_SCALAR(NAME, name) double ks_maths_##name(double x);
#define KS_BINARY_SCALAR(NAME, name) double ks_maths_##name(double a, double b);
KS_UNARY_MATHS(KS_UNARY_SCALAR)
KS_BINARY_MATHS(KS_BINARY_SCALAR)

#endif
