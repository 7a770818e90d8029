// XXH3, with the widest vectors that the CPU has. Every instruction set gives the same hash.
#ifndef KS_STATE_DIGEST_H
#define KS_STATE_DIGEST_H

#include <stdint.h>

#include "base/isa.h"
#include "base/sink.h"

typedef void ks_writer(void *context, ks_sink *out);

uint64_t ks_digest_portable(const void *bytes, size_t size, uint64_t seed);
uint64_t ks_digest_avx2(const void *bytes, size_t size, uint64_t seed);

// The hash of all that `write` puts, which also goes to `copy`.
uint64_t ks_digest_stream_portable(ks_writer *write, void *context, ks_sink *copy);
uint64_t ks_digest_stream_avx2(ks_writer *write, void *context, ks_sink *copy);

static inline uint64_t ks_digest(const void *bytes, size_t size, uint64_t seed) {
  return KS_LANES_FOR(ks_isa_best(), ks_digest)(bytes, size, seed);
}

static inline uint64_t ks_digest_stream(ks_writer *write, void *context, ks_sink *copy) {
  return KS_LANES_FOR(ks_isa_best(), ks_digest_stream)(write, context, copy);
}

#endif
