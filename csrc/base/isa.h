// Instruction sets. The Makefile compiles every lanes*.c once for each, and KS_LANES(name) gives a
// function of that file a symbol per build: name_portable and name_avx2.
#ifndef KS_BASE_ISA_H
#define KS_BASE_ISA_H

typedef enum ks_isa { KS_ISA_PORTABLE, KS_ISA_AVX2 } ks_isa;

#ifdef KS_LANES_AVX2
#define KS_LANES(name) name##_avx2
#else
#define KS_LANES(name) name##_portable
#endif

#ifdef __x86_64__
#define KS_LANES_FOR(isa, name) ((isa) == KS_ISA_AVX2 ? name##_avx2 : name##_portable)
#else
#define KS_LANES_FOR(isa, name) ((void)(isa), name##_portable)
#endif

static inline ks_isa ks_isa_best(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    return KS_ISA_AVX2;
#endif
  return KS_ISA_PORTABLE;
}

#endif
