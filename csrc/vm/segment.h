// What baked code calls besides the opcodes' meanings: masks, memory and faults for one vector,
// whose first index is `i`. Only baked files compile this. It keeps the rules of base/wide.h.
#ifndef KS_VM_SEGMENT_H
#define KS_VM_SEGMENT_H

#include "base/wide_maths.h"
#include "vm/baked.h"
#include "vm/elements.h"
#include "vm/meanings.h"

#define LIKELY(test) __builtin_expect(!!(test), 1)
#define UNLIKELY(test) __builtin_expect(!!(test), 0)
#define WIDE_COLD WIDE_OUTLINE __attribute__((cold))
// Leaves these vectors, and those after them, to the lanes.
#define LEAVE return (frame->fault.status = KS_VM_DONE), group

WIDE_INLINE wu wide_indices(int64_t i) { return wide_u((uint64_t)i) + WIDE_STEPS; }

// How many indices are still below `count` when `reach` is added.
WIDE_INLINE uint64_t wide_room(uint64_t count, uint64_t reach) {
  return count > reach ? count - reach : 0;
}

// The lanes of a vector that are not `base + slope * k`, where its first lane has that `k`.
WIDE_INLINE wide_mask wide_off_ramp(wu x, uint64_t base, int64_t slope, int64_t k) {
  return ~wide_same(x - (WIDE_STEPS + (uint64_t)k) * (uint64_t)slope, wide_u(base));
}

// Whether so many lanes of such a ramp are all below `count`.
WIDE_INLINE bool wide_fits(uint64_t base, int64_t slope, int lanes, uint64_t count) {
  uint64_t reach = (uint64_t)(slope < 0 ? -slope : slope) * (uint64_t)(lanes - 1);
  return (slope < 0 ? base - reach : base) < wide_room(count, reach);
}

// The maths. Lanes that are masked off hold anything, which could send them all the slow way.
#define MEANING(NAME, parameters, result)                                                          \
  WIDE_INLINE wu wide_##NAME parameters { return (wu)(result); }
#define TAME(x) (wd) wide_select(live, x, (wu)wide_d(0.5))
// clang-format off
MEANING(SIN,     (wu a, wide_mask live),       wide_sin(TAME(a)))
MEANING(COS,     (wu a, wide_mask live),       wide_cos(TAME(a)))
MEANING(TAN,     (wu a, wide_mask live),       wide_tan(TAME(a)))
MEANING(ASIN,    (wu a, wide_mask live),       wide_asin(TAME(a)))
MEANING(ACOS,    (wu a, wide_mask live),       wide_acos(TAME(a)))
MEANING(EXP,     (wu a, wide_mask live),       wide_exp(TAME(a)))
MEANING(LOG,     (wu a, wide_mask live),       wide_log(TAME(a)))
MEANING(LOG2,    (wu a, wide_mask live),       wide_log2(TAME(a)))
MEANING(LOG10,   (wu a, wide_mask live),       wide_log10(TAME(a)))
MEANING(ATAN2,   (wu a, wu b, wide_mask live), wide_atan2(TAME(a), TAME(b)))
MEANING(POW,     (wu a, wu b, wide_mask live), wide_pow(TAME(a), TAME(b)))
MEANING(LOGBASE, (wu a, wu b, wide_mask live), wide_log_base(TAME(a), TAME(b)))
// clang-format on

// The lanes below every fault.
WIDE_INLINE wide_mask wide_sound(const ks_baked_frame *frame, int64_t i) {
  return wide_lower(wide_indices(i), wide_u((uint64_t)frame->fault.index));
}

WIDE_INLINE void wide_note(ks_baked_frame *frame, ks_vm_outcome fault) {
  if (fault.index < frame->fault.index) frame->fault = fault;
}

// Faults the lowest of `lanes`, if there are any, and gives those below it.
WIDE_COLD wide_mask wide_fault(ks_baked_frame *frame, ks_vm_status status, int pc, int64_t i,
                               wide_mask lanes) {
  if (wide_some(lanes))
    wide_note(frame, (ks_vm_outcome){status, pc, 0, i + __builtin_ctz(wide_lanes(lanes))});
  return wide_sound(frame, i);
}

// Reads or writes the live lanes one by one, up to the first whose index is not allowed.
WIDE_OUTLINE wu wide_touch(ks_baked_frame *frame, int access, int pc, int64_t i, wide_mask live,
                           wu indices, wu values) {
  const ks_vm_port *port = &frame->ports[access];
  ks_type type = port->span.type;
  for (int k = 0; k < WIDTH; k++) {
    if (!(wide_lanes(live) >> k & 1)) continue;
    int64_t index = (int64_t)indices[k];
    bool inside = indices[k] < (uint64_t)port->span.count;
    if (!inside || (port->policed && !ks_vm_keeps_claims(port, index, i + k))) {
      wide_note(frame,
                (ks_vm_outcome){inside ? KS_VM_STRAYED : KS_VM_OUT_OF_BOUNDS, pc, index, i + k});
      break;
    }
    if (port->role == KS_VM_READ)
      values[k] = wide_load_one(ks_span_at(&port->span, index), type);
    else
      wide_store_one(ks_span_at(&port->span, index), type, values[k]);
  }
  return values;
}

// What the live lanes that are in bounds hold, ahead of a store.
WIDE_OUTLINE wu wide_peek(const ks_baked_frame *frame, int access, wide_mask live, wu indices) {
  const ks_span *span = &frame->ports[access].span;
  wu values = {0};
  for (int k = 0; k < WIDTH; k++)
    if ((wide_lanes(live) >> k & 1) && indices[k] < (uint64_t)span->count)
      values[k] = wide_load_one(ks_span_at(span, (int64_t)indices[k]), span->type);
  return values;
}

// The address that an access with a modulus of 0 has for index 0, which may be outside its memory.
WIDE_INLINE uintptr_t wide_origin(const ks_vm_port *port) {
  return (uintptr_t)port->span.data + (uintptr_t)port->low * (uintptr_t)port->span.stride;
}

#define PLACE(origin, i, step) ((unsigned char *)((origin) + (uintptr_t)((i) * (step))))

// Where lane 0 of a direct access is, if every lane may be touched. NULL if not.
WIDE_INLINE unsigned char *wide_find(const ks_vm_port *port, int64_t scale, int64_t stride,
                                     bool policed, int64_t i, uint64_t offset) {
  uint64_t first = (uint64_t)(scale * i) + offset, count = (uint64_t)port->span.count;
  if (UNLIKELY(first >= count || first + (uint64_t)(scale * (WIDTH - 1)) >= count)) return NULL;
  if (policed && UNLIKELY(!ks_vm_keeps_claims(port, (int64_t)first, i))) return NULL;
  return port->span.data + (int64_t)first * stride;
}

// A gather reads element 0 for the lanes that are out of bounds, and an empty view has none.
WIDE_INLINE const unsigned char *wide_elements(const ks_vm_port *port) {
  static const unsigned char nothing[8] = {0};
  return port->span.count ? port->span.data : nothing;
}

// Offsets in bytes, in general registers. None passes 2^30.
typedef struct wide_places {
  uint64_t at[WIDTH];
} wide_places;

WIDE_INLINE wide_places wide_place(wu indices, wide_mask inside) {
  indices = wide_where(inside, indices);
  wide_places places;
#ifdef KS_LANES_AVX2
  typedef uint64_t wide_pairs __attribute__((vector_size(16)));
  wide_pairs pairs = (wide_pairs)wide_low_halves((wi)indices);
  uint64_t low = pairs[0], high = pairs[1];
  places = (wide_places){{(uint32_t)low, low >> 32, (uint32_t)high, high >> 32}};
#elif defined(KS_LANES_AVX512)
  // Reading them back from memory is quicker than taking the vector apart.
  half_i low = wide_low_halves((wi)indices);
  __asm__("" : "+m"(low));
  WIDE_EACH(k, WIDTH) places.at[k] = WIDE_AT(uint32_t, (unsigned char *)&low + 4 * k);
#else
  WIDE_EACH(k, WIDTH) places.at[k] = indices[k];
#endif
  return places;
}

WIDE_INLINE half_f wide_gather_words(const unsigned char *data, int64_t stride, wide_places from) {
#define LANE(k) wide_load_word(data + from.at[k] * (uint64_t)stride)
  return WIDE_OF(half_f, LANE);
#undef LANE
}

WIDE_INLINE wu wide_gather(const unsigned char *data, int64_t stride, wide_places from,
                           ks_type type) {
  if (ks_type_size(type) == 4) return wide_widen_words(wide_gather_words(data, stride, from), type);
#define LANE(k) wide_load_one(data + from.at[k] * (uint64_t)stride, type)
  return WIDE_OF(wu, LANE);
#undef LANE
}

// Words are 4-byte elements as memory holds them.

WIDE_INLINE half_f wide_pick_words(wide_mask when, half_f yes, half_f no) {
#if defined(KS_LANES_AVX512)
  return _mm256_mask_blend_ps(when, no, yes);
#elif defined(KS_LANES_AVX2) && !defined(__clang__)
  half_i test = wide_low_halves(when);
  __asm__("vblendvps {%3, %2, %1, %0|%0, %1, %2, %3}" : "=x"(no) : "x"(no), "x"(yes), "x"(test));
  return no;
#else
  half_i test = wide_low_halves(when);
  return (half_f)(((half_i)yes & test) | ((half_i)no & ~test));
#endif
}

WIDE_INLINE half_f wide_one_nan_words(half_f x) {
  half_i nan = WIDE_ALL(half_i, (int32_t)KS_NAN_F32);
#ifdef KS_LANES_AVX2
  return _mm_blendv_ps(x, (__m128)nan, _mm_cmpunord_ps(x, x));
#elif defined(KS_LANES_AVX512)
  // A digit for each class of `x`: 0 keeps `nan`, and 1 takes `x`.
  __asm__("vfixupimmps {$0, %2, %1, %0|%0, %1, %2, 0}"
          : "+v"(nan)
          : "v"(x), "v"(WIDE_ALL(half_i, 0x11111100)));
  return (half_f)nan;
#else
  half_i sound = x <= INFINITY;
  return (half_f)(((half_i)x & sound) | (nan & ~sound));
#endif
}

WIDE_INLINE void wide_store_words(unsigned char *to, int64_t step, half_f words) {
  if (step == sizeof(float)) {
    memcpy(to, &words, sizeof words);
    return;
  }
  WIDE_EACH(k, WIDTH) WIDE_AT(int32_t, to + k * step) = ((half_i)words)[k];
}

// Neighbouring words of each lane's record: 1, 4, or the 2 that are all of it.
typedef struct wide_window {
  half_f word[4];
} wide_window;

#ifdef KS_LANES_AVX512
// Each half is transposed by itself.
WIDE_INLINE wide_window wide_transpose(wide_window in) {
  __m256 a = _mm256_unpacklo_ps(in.word[0], in.word[1]);
  __m256 b = _mm256_unpacklo_ps(in.word[2], in.word[3]);
  __m256 c = _mm256_unpackhi_ps(in.word[0], in.word[1]);
  __m256 d = _mm256_unpackhi_ps(in.word[2], in.word[3]);
  return (wide_window){{_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xee),
                        _mm256_shuffle_ps(c, d, 0x44), _mm256_shuffle_ps(c, d, 0xee)}};
}

WIDE_INLINE half_f wide_load_halves(const unsigned char *low, const unsigned char *high) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(WIDE_AT(const __m128, low)),
                              WIDE_AT(const __m128, high), 1);
}

WIDE_INLINE void wide_store_halves(unsigned char *low, unsigned char *high, half_f words) {
  WIDE_AT(__m128, low) = _mm256_castps256_ps128(words);
  WIDE_AT(__m128, high) = _mm256_extractf128_ps(words, 1);
}
#endif

WIDE_INLINE wide_window wide_load_window(const unsigned char *from, int64_t step, int words) {
  wide_window window = {{{0}}};
#ifdef KS_LANES_AVX2
  if (words == 2) {
    __m128 low = WIDE_AT(const half_f, from), high = WIDE_AT(const half_f, from + 16);
    return (wide_window){{_mm_shuffle_ps(low, high, 0x88), _mm_shuffle_ps(low, high, 0xdd)}};
  }
  if (words == 4) {
    WIDE_EACH(k, 4) window.word[k] = WIDE_AT(const half_f, from + k * step);
    _MM_TRANSPOSE4_PS(window.word[0], window.word[1], window.word[2], window.word[3]);
    return window;
  }
#elif defined(KS_LANES_AVX512)
  if (words == 2) {
    __m256 low = wide_load_halves(from, from + 32), high = wide_load_halves(from + 16, from + 48);
    return (wide_window){{_mm256_shuffle_ps(low, high, 0x88), _mm256_shuffle_ps(low, high, 0xdd)}};
  }
  if (words == 4) {
    WIDE_EACH(k, 4) window.word[k] = wide_load_halves(from + k * step, from + (k + 4) * step);
    return wide_transpose(window);
  }
#endif
  WIDE_EACH(k, words) window.word[k] = wide_load_words(from + 4 * k, step);
  return window;
}

WIDE_INLINE void wide_store_window(unsigned char *to, int64_t step, int words, wide_window window) {
#ifdef KS_LANES_AVX2
  if (words == 2) {
    WIDE_AT(half_f, to) = _mm_unpacklo_ps(window.word[0], window.word[1]);
    WIDE_AT(half_f, to + 16) = _mm_unpackhi_ps(window.word[0], window.word[1]);
    return;
  }
  _MM_TRANSPOSE4_PS(window.word[0], window.word[1], window.word[2], window.word[3]);
  WIDE_EACH(k, 4) WIDE_AT(half_f, to + k * step) = window.word[k];
#elif defined(KS_LANES_AVX512)
  if (words == 2) {
    wide_store_halves(to, to + 32, _mm256_unpacklo_ps(window.word[0], window.word[1]));
    wide_store_halves(to + 16, to + 48, _mm256_unpackhi_ps(window.word[0], window.word[1]));
    return;
  }
  window = wide_transpose(window);
  WIDE_EACH(k, 4) wide_store_halves(to + k * step, to + (k + 4) * step, window.word[k]);
#else
  WIDE_EACH(k, words) wide_store_words(to + 4 * k, step, window.word[k]);
#endif
}

// The low `size` bytes of each lane, for a size of 1, 2 or 8.
WIDE_INLINE void wide_store_bits(unsigned char *to, int64_t step, int size, wu bits) {
  if (size == 8 && step == 8) {
    memcpy(to, &bits, sizeof bits);
    return;
  }
#ifdef KS_LANES_AVX2
  if (size == step) {
    __m128i words = (__m128i)wide_low_halves((wi)bits);
    __m128i order = _mm_set1_epi64x(size == 1 ? 0x0c080400 : 0x0d0c090805040100);
    uint64_t packed = (uint64_t)_mm_cvtsi128_si64(_mm_shuffle_epi8(words, order));
    ks_store_bits(to, 4 * size, packed);
    return;
  }
#elif defined(KS_LANES_AVX512)
  if (size == step) {
    __m128i packed =
        size == 1 ? _mm512_cvtepi64_epi8((__m512i)bits) : _mm512_cvtepi64_epi16((__m512i)bits);
    memcpy(to, &packed, (size_t)size * WIDTH);
    return;
  }
#endif
  WIDE_EACH(k, WIDTH) ks_store_bits(to + k * step, size, bits[k]);
}

// A function for each type, so that the choice by type is compiled once.
#define WIDE_OF_TYPE(NAME, name, ctype)                                                            \
  WIDE_INLINE wu wide_load_##name(const unsigned char *from, int64_t step) {                       \
    if (step == 0) return wide_u(wide_load_one(from, KS_##NAME));                                  \
    return wide_load_vector(from, step, KS_##NAME);                                                \
  }                                                                                                \
  WIDE_INLINE wu wide_gather_##name(const unsigned char *data, int64_t stride, wide_places from) { \
    return wide_gather(data, stride, from, KS_##NAME);                                             \
  }
KS_TYPES(WIDE_OF_TYPE)

// One walk over a grid: where it starts, and a batch of its trips.
#define WALK_ROOM 32
#define WALKERS(lanes) ((lanes) < 4 ? 4 : (lanes)) // the grid takes no fewer
#define MOST_WALKERS (4 * WIDTH)
typedef struct wide_walk {
  double from[3][MOST_WALKERS];
  int64_t j[WALK_ROOM * MOST_WALKERS];
  double dx[WALK_ROOM * MOST_WALKERS], dz[WALK_ROOM * MOST_WALKERS];
  uint64_t masks[WALK_ROOM];
} wide_walk;

WIDE_OUTLINE void wide_seek(ks_baked_frame *frame, int number, int grid, wide_walk *walk, int lanes,
                            uint64_t live) {
  const ks_near *near = &frame->memories[grid].near;
  for (int k = lanes; k < WALKERS(lanes); k++)
    walk->from[0][k] = walk->from[1][k] = walk->from[2][k] = 0;
  frame->walks[number].next = near->next;
  if (near->next)
    near->start(&frame->walks[number].cursor, near->grid, WALKERS(lanes), live, walk->from[0],
                walk->from[1], walk->from[2]);
}

// Gives how many trips there are. The end of the walk is one trip with no lanes.
WIDE_OUTLINE int wide_meet(ks_baked_frame *frame, int number, wide_walk *walk, uint64_t live) {
  ks_vm_walk *from = &frame->walks[number];
  ks_near_trips to = {walk->j, walk->dx, walk->dz, walk->masks, WALK_ROOM};
  int count = from->next ? from->next(&from->cursor, live, &to) : 0;
  if (count == 0) walk->masks[0] = 0;
  return count > 0 ? count : 1;
}

// False if this file's flags let the compiler change a result: by fusing, regrouping, taking a
// reciprocal, or forgetting -0 or NaN.
WIDE_OUTLINE bool wide_rounds_exactly(void) {
  static volatile double given[] = {1 + 0x1p-30, -1 - 0x1p-29, 1.25, 3, -0.0, INFINITY};
  wd x[6];
  for (int k = 0; k < 6; k++) x[k] = wide_d(given[k]);
  wd results[] = {(wd)wide_MULADD((wu)x[0], (wu)x[0], (wu)x[1]), x[2] + 0x1p52 - 0x1p52, x[3] / 10,
                  x[4] + 0.0, (wd)(wide_not_nan(x[5] - x[5]) & 1)};
  static const double expected[] = {0, 1, 0.3, 0, 0};
  bool exact = true;
  for (int k = 0; k < 5; k++) {
    volatile uint64_t bits = ((wu)results[k])[WIDTH - 1];
    exact &= bits == ((wu)wide_d(expected[k]))[0];
  }
  return exact;
}

#endif
