#include "base/maths.h"

#include "base/wide_maths.h"

#define UNARY(NAME, name)                                                                          \
  double ks_maths_##name(double x) { return wide_##name(wide_d(x))[0]; }
#define BINARY(NAME, name)                                                                         \
  double ks_maths_##name(double a, double b) { return wide_##name(wide_d(a), wide_d(b))[0]; }
KS_UNARY_MATHS(UNARY)
KS_BINARY_MATHS(BINARY)
