// How the layers below api/ say what went wrong. They never raise: api/ does.
#ifndef KS_BASE_ERROR_H
#define KS_BASE_ERROR_H

#include <stdbool.h>

#include "base/system.h"

typedef struct ks_error {
  char text[512];
} ks_error;

// Fills `error` and returns false, so that a failing function can end in `return ks_fail(...)`.
bool ks_fail(ks_error *error, const char *format, ...) __attribute__((format(KS_PRINTF, 2, 3)));

#endif
