// What an effect does to one element, whether it comes from a log or straight from the lanes.
#ifndef KS_VM_EFFECTS_H
#define KS_VM_EFFECTS_H

#include <math.h>

#include "vm/worker.h"

#define KS_VM_INLINE static inline __attribute__((always_inline))

// Lua's `<` between a float and an integer, which is exact.
static inline bool ks_vm_is_below(double x, int64_t n) {
  return ks_fits_integer(x) ? (int64_t)floor(x) < n : x < 0;
}

static inline bool ks_vm_is_above(double x, int64_t n) {
  return ks_fits_integer(x) ? (int64_t)ceil(x) > n : x > 0;
}

// An integer that is rounded to a double first compares differently only where it then equals the
// element, and there it does not matter which is stored.
KS_VM_INLINE double ks_vm_combine_floats(ks_vm_op op, double old, double x) {
  switch (op) {
  case KS_OP_IADDTO:
  case KS_OP_FADDTO: return old + x;
  case KS_OP_IMINTO:
  case KS_OP_FMINTO: return x < old ? x : old;
  case KS_OP_IMAXTO:
  case KS_OP_FMAXTO: return old < x ? x : old;
  default: return x;
  }
}

// As `v[k] = v[k] + x` or `v[k] = math.min(v[k], x)` would in Lua. The value of a SETTO or an
// APPEND is as a store takes it: a double for a float type, and an integer for any other.
KS_VM_INLINE void ks_vm_combine(unsigned char *to, ks_type type, ks_vm_op op, uint64_t bits) {
  int64_t n = (int64_t)bits;
  double x;
  memcpy(&x, &bits, sizeof x);
  if (ks_type_is_float(type)) {
    if (op == KS_OP_IADDTO || op == KS_OP_IMINTO || op == KS_OP_IMAXTO) x = (double)n;
    ks_store_number(to, type, ks_vm_combine_floats(op, ks_load_number(to, type), x));
    return;
  }
  int64_t old = ks_load_integer(to, type);
  switch (op) {
  case KS_OP_IADDTO: n = (int64_t)((uint64_t)old + bits); break;
  case KS_OP_FADDTO: n = ks_truncate((double)old + x); break;
  case KS_OP_IMINTO: n = n < old ? n : old; break;
  case KS_OP_FMINTO: n = ks_vm_is_below(x, old) ? ks_truncate(x) : old; break;
  case KS_OP_IMAXTO: n = old < n ? n : old; break;
  case KS_OP_FMAXTO: n = ks_vm_is_above(x, old) ? ks_truncate(x) : old; break;
  default: break;
  }
  ks_store_integer(to, type, n);
}

// Makes `call(op, type)`, with constants for the common pairs so that each has a loop of its own.
#define KS_VM_SPECIALISE(op, type, call)                                                           \
  ((op) == KS_OP_FADDTO && (type) == KS_F32   ? call(KS_OP_FADDTO, KS_F32)                         \
   : (op) == KS_OP_FADDTO && (type) == KS_F64 ? call(KS_OP_FADDTO, KS_F64)                         \
   : (op) == KS_OP_IADDTO && (type) == KS_I32 ? call(KS_OP_IADDTO, KS_I32)                         \
                                              : call(op, type))

// The count of the list that an APPEND appends to. Its port's count is the capacity.
static inline int64_t *ks_vm_list_length(const ks_vm_job *job, const ks_vm_instruction *at) {
  return job->memories[job->program.accesses[at->operand[0]].memory].length;
}

// Logs the lanes `live` of an effect or a SAY. `where` has each one's element, which is in bounds,
// or is NULL for an APPEND or a SAY.
void ks_vm_log_lanes(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live,
                     const uint64_t *values, const int64_t *where);

#endif
