// xxHash picks its vectors by the flags that this file is compiled with.
#include "base/xxh.h"
#include "state/digest.h"

// GCC 12 can leave the registers' upper halves in use after xxHash. Until they are cleared, all SSE
// code in the process, Lua's too, may take three times as long.
static uint64_t leave(uint64_t hash) {
#ifdef KS_LANES_AVX2
  __builtin_ia32_vzeroupper();
#endif
  return hash;
}

uint64_t KS_LANES(ks_digest)(const void *bytes, size_t size, uint64_t seed) {
  return leave(XXH3_64bits_withSeed(bytes, size, seed));
}

typedef struct stream {
  ks_sink sink, *copy;
  XXH3_state_t *state;
} stream;

static void take(ks_sink *sink, const void *bytes, size_t size) {
  stream *self = (stream *)sink;
  XXH3_64bits_update(self->state, bytes, size);
  ks_put(self->copy, bytes, size);
}

uint64_t KS_LANES(ks_digest_stream)(ks_writer *write, void *context, ks_sink *copy) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  stream self = {{take, 0}, copy, &state};
  write(context, &self.sink);
  return leave(XXH3_64bits_digest(&state));
}
