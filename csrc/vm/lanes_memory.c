// The instructions that move lanes to and from memory. Every address is checked against its port's
// span here, whatever the program claims.
#include "vm/block.h"
#include "vm/elements.h"
#include "vm/meanings.h"

// With fewer live lanes than this, going lane by lane beats going through the whole block.
#define DENSE 20

#define FOR_ITS_TYPE(type, call)                                                                   \
  switch (type) {                                                                                  \
    KS_TYPES(call)                                                                                 \
  default: break;                                                                                  \
  }

INLINE void store_one(unsigned char *to, ks_type type, const ks_vm_register *from, uint64_t lane) {
  wide_store_one(to, type, from->u[lane]);
}

INLINE void load_block(wu *to, const unsigned char *from, int64_t step, ks_type type) {
  EACH_VECTOR(k) to[k] = wide_load_vector(from + step * WIDTH * k, step, type);
}

// Lanes that are masked off get their own bytes back. No other iteration can see that: the
// judgement of independence took the access to be made by every one.
INLINE void store_block(unsigned char *to, int64_t step, ks_type type, const ks_vm_register *from,
                        uint64_t live) {
  const wu *values = (const wu *)from;
  if (ks_type_size(type) == 4) {
    wd sums[4] = {{0}};
    EACH_VECTOR(k) {
      unsigned char *at = to + step * WIDTH * k;
      half_f words =
          type == KS_F32 ? wide_narrow((wd)values[k]) : (half_f)wide_low_halves((wi)values[k]);
      if (type == KS_F32) sums[k % 4] += (wd)values[k];
      if (live != KS_VM_ALL) words = wide_pick_half(live, k, words, wide_load_words(at, step));
      if (step == 4) {
        memcpy(at, &words, sizeof words);
        continue;
      }
      UNROLLED for (int n = 0; n < WIDTH; n++) {
        float word = words[n];
        memcpy(at + n * step, &word, sizeof word);
      }
    }
    // The sum is NaN if any lane is, and only then are the lanes stored again with the one NaN.
    wd sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    if (!wide_all(wide_not_nan(sum)))
      KS_VM_EACH_LANE(lane, live) store_one(to + (int64_t)lane * step, type, from, lane);
  } else if (ks_type_size(type) == 8 && step == 8) {
    EACH_VECTOR(k) {
      unsigned char *at = to + step * WIDTH * k;
      wu value = type == KS_F64 ? (wu)wide_one_nan((wd)values[k]) : values[k];
      if (live != KS_VM_ALL)
        value = wide_pick(wide_part(live, k), value, wide_load_vector(at, 8, type));
      memcpy(at, &value, sizeof value);
    }
  } else if (live == KS_VM_ALL) {
    UNROLLED for (int64_t lane = 0; lane < KS_VM_LANES; lane++)
        store_one(to + lane * step, type, from, (uint64_t)lane);
  } else {
    KS_VM_EACH_LANE(lane, live) store_one(to + (int64_t)lane * step, type, from, lane);
  }
}

// The lanes of `live` that may go on. It faults the first whose index is not allowed.
INLINE uint64_t admit(ks_vm_worker *worker, const ks_vm_instruction *at, const ks_vm_port *port,
                      const ks_vm_register *indices, uint64_t live, bool policed) {
  wi tests[VECTORS];
  EACH_VECTOR(k) tests[k] = wide_below(((const wu *)indices)[k], (uint64_t)port->span.count);
  uint64_t outside = live & ~wide_bits(tests);
  if (outside) {
    uint64_t lane = __builtin_ctzll(outside);
    ks_vm_fault(worker, KS_VM_OUT_OF_BOUNDS, at, lane, indices->i[lane]);
  }
  if (policed) {
    KS_VM_EACH_LANE(lane, live & worker->alive) {
      if (ks_vm_keeps_claims(port, indices->i[lane], worker->base + (int64_t)lane)) continue;
      ks_vm_fault(worker, KS_VM_STRAYED, at, lane, indices->i[lane]);
      break;
    }
  }
  return live & worker->alive;
}

INLINE void gather_as(ks_vm_register *to, ks_span span, ks_type type, const ks_vm_register *indices,
                      uint64_t live) {
  if (__builtin_popcountll(live) < 2 * DENSE) {
    KS_VM_EACH_LANE(lane, live)
    to->u[lane] = wide_load_one(ks_span_at(&span, indices->i[lane]), type);
    return;
  }
  // Lanes that are masked off read what the first live one does. No offset passes 2^30.
  ks_vm_register offsets;
  wu safe = wide_u(indices->u[__builtin_ctzll(live)]), stride = wide_u((uint64_t)span.stride);
  EACH_VECTOR(k) {
    wu index = wide_pick(wide_part(live, k), ((const wu *)indices)[k], safe);
    ((wu *)&offsets)[k] = wide_mul32(index, stride);
  }
  // Through memory: extracting lanes from a vector costs more than loading them.
  __asm__("" : "+m"(offsets));
  EACH_VECTOR(k) {
#define WORD(n) wide_load_word(span.data + offsets.i[k * WIDTH + (n)])
#define LANE(n) wide_load_one(span.data + offsets.i[k * WIDTH + (n)], type)
    ((wu *)to)[k] =
        ks_type_size(type) == 4 ? wide_widen_words(WIDE_OF(half_f, WORD), type) : WIDE_OF(wu, LANE);
#undef WORD
#undef LANE
  }
}

static void gather(ks_vm_register *to, ks_span span, const ks_vm_register *indices, uint64_t live) {
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME: gather_as(to, span, KS_##NAME, indices, live); break;
  FOR_ITS_TYPE(span.type, CASE)
#undef CASE
}

static void scatter(ks_span span, const ks_vm_register *indices, const ks_vm_register *from,
                    uint64_t live) {
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME:                                                                                  \
    KS_VM_EACH_LANE(lane, live)                                                                    \
    store_one(ks_span_at(&span, indices->i[lane]), KS_##NAME, from, lane);                         \
    break;
  FOR_ITS_TYPE(span.type, CASE)
#undef CASE
}

void KS_LANES(ks_vm_scatter)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[3]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  const ks_vm_register *indices = &worker->registers[at->operand[1]];
  live = admit(worker, at, port, indices, live, port->policed);
  scatter(port->span, indices, &worker->registers[at->operand[2]], live);
}

// Where lane 0 of a direct access is, if the first `lanes` may all be touched. NULL if not.
INLINE unsigned char *first_lanes(const ks_vm_worker *worker, const ks_vm_port *port,
                                  int64_t offset, int lanes) {
  uint64_t first = (uint64_t)(port->scale * worker->base) + (uint64_t)offset;
  uint64_t last = first + (uint64_t)(port->scale * (lanes - 1));
  uint64_t count = (uint64_t)port->span.count;
  if (first >= count || last >= count) return NULL;
  if (port->policed && !ks_vm_keeps_claims(port, (int64_t)first, worker->base)) return NULL;
  return ks_span_at(&port->span, (int64_t)first);
}

INLINE unsigned char *whole_block(const ks_vm_worker *worker, const ks_vm_port *port,
                                  int64_t offset) {
  if (worker->alive != KS_VM_ALL && port->scale != 0) return NULL;
  return first_lanes(worker, port, offset, KS_VM_LANES);
}

// The last block of a run is short, and a small chunk of a world has no other.
INLINE int lanes_up_to_last(uint64_t live) { return KS_VM_LANES - __builtin_clzll(live); }

INLINE void read_short(wu *to, const unsigned char *from, int64_t step, ks_type type, int lanes) {
  for (; lanes >= WIDTH; lanes -= WIDTH, from += step * WIDTH)
    *to++ = wide_load_vector(from, step, type);
#define LANE(n) wide_load_one(from + ((n) < lanes ? (n) : 0) * step, type)
  if (lanes) *to = WIDE_OF(wu, LANE);
#undef LANE
}

// A block that leaves its memory goes as a computed index would.
INLINE uint64_t spell_out(ks_vm_worker *worker, const ks_vm_instruction *at, const ks_vm_port *port,
                          int64_t offset, uint64_t live, ks_vm_register *indices) {
  uint64_t scale = (uint64_t)port->scale;
  wu first = (WIDE_STEPS + (uint64_t)worker->base) * scale + (uint64_t)offset;
  EACH_VECTOR(k)((wu *)indices)[k] = first + scale * WIDTH * (uint64_t)k;
  return admit(worker, at, port, indices, live, port->policed);
}

INLINE void read_as(ks_vm_register *to, const unsigned char *from, int64_t step, ks_type type) {
  if (step == ks_type_size(type)) {
    load_block((wu *)to, from, ks_type_size(type), type);
  } else if (step == 0) {
    wu value = wide_u(wide_load_one(from, type));
    EACH_VECTOR(k)((wu *)to)[k] = value;
  } else if (step == 32 && type == KS_F32) {
    load_block((wu *)to, from, 32, type);
  } else {
    load_block((wu *)to, from, step, type);
  }
}

// Packed f32s are so common that they go round the choice by type.
INLINE bool is_column(const ks_vm_port *port, int64_t step) {
  return step == 4 && port->span.type == KS_F32;
}

OUTLINE void read_block(ks_vm_register *to, const unsigned char *from, int64_t step, ks_type type) {
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME: read_as(to, from, step, KS_##NAME); break;
  FOR_ITS_TYPE(type, CASE)
#undef CASE
}

OUTLINE void read_apart(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live) {
  const ks_vm_port *port = &worker->job->ports[at->operand[1]];
  ks_vm_register indices, *to = &worker->registers[at->operand[0]];
  int64_t offset = worker->registers[at->operand[2]].i[0], step = port->scale * port->span.stride;
  int lanes = lanes_up_to_last(live);
  const unsigned char *from = first_lanes(worker, port, offset, lanes);
  if (!from) {
    gather(to, port->span, &indices, spell_out(worker, at, port, offset, live, &indices));
    return;
  }
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME: read_short((wu *)to, from, step, KS_##NAME, lanes); break;
  FOR_ITS_TYPE(port->span.type, CASE)
#undef CASE
}

void KS_LANES(ks_vm_read)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[3]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[1]];
  ks_vm_register *to = &worker->registers[at->operand[0]];
  const unsigned char *from = whole_block(worker, port, worker->registers[at->operand[2]].i[0]);
  int64_t step = port->scale * port->span.stride;
  if (!from)
    read_apart(worker, at, live);
  else if (is_column(port, step))
    load_block((wu *)to, from, 4, KS_F32);
  else
    read_block(to, from, step, port->span.type);
}

// A computed index often runs on by one, as a row of a map does. False if this one does not.
INLINE bool gather_row(ks_vm_register *to, const ks_span *span, const ks_vm_register *indices) {
  uint64_t first = indices->u[0], last = first + KS_VM_LANES - 1, count = (uint64_t)span->count;
  if (indices->u[KS_VM_LANES - 1] != last || first >= count || last >= count) return false;
  wu strays = {0};
  EACH_VECTOR(k) strays |= (((const wu *)indices)[k] - (uint64_t)k * WIDTH) ^ (WIDE_STEPS + first);
  if (!wide_all(strays == 0)) return false;
  read_block(to, ks_span_at(span, (int64_t)first), span->stride, span->type);
  return true;
}

// Or the members of a pack share it, and a block has two or three packs. False if not.
INLINE bool gather_shared(ks_vm_register *to, const ks_span *span, const ks_vm_register *indices) {
  const uint64_t *at = indices->u;
  uint64_t first = at[0], middle = at[KS_VM_LANES / 2], last = at[KS_VM_LANES - 1];
  uint64_t count = (uint64_t)span->count, quarter = at[KS_VM_LANES / 4];
  if (quarter != first && quarter != middle) return false;
  if (first >= count || middle >= count || last >= count) return false;
  const wu *index = (const wu *)indices;
  wi known = ~(wi){0};
  EACH_VECTOR(k) known &= (index[k] == first) | (index[k] == middle) | (index[k] == last);
  if (!wide_all(known)) return false;
#define VALUE(index) wide_u(wide_load_one(ks_span_at(span, (int64_t)(index)), span->type))
  wu a = VALUE(first), b = VALUE(middle), c = VALUE(last);
#undef VALUE
  EACH_VECTOR(k)((wu *)to)[k] = wide_pick(index[k] == first, a, wide_pick(index[k] == last, c, b));
  return true;
}

// A few lanes are quicker checked one by one. Gives those from the first that is out of bounds.
INLINE uint64_t gather_few(ks_vm_register *to, ks_span span, ks_type type,
                           const ks_vm_register *indices, uint64_t live) {
  for (; live; live &= live - 1) {
    int lane = __builtin_ctzll(live);
    if (indices->u[lane] >= (uint64_t)span.count) break;
    to->u[lane] = wide_load_one(ks_span_at(&span, indices->i[lane]), type);
  }
  return live;
}

void KS_LANES(ks_vm_gather)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[3]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[1]];
  ks_vm_register *to = &worker->registers[at->operand[0]];
  const ks_vm_register *indices = &worker->registers[at->operand[2]];
  if (!port->policed && __builtin_popcountll(live) < 3 * DENSE / 2) {
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME: live = gather_few(to, port->span, KS_##NAME, indices, live); break;
    FOR_ITS_TYPE(port->span.type, CASE)
#undef CASE
    if (live) admit(worker, at, port, indices, live, false);
    return;
  }
  // These two also read for lanes that are masked off, which is safe if the run writes nothing
  // here.
  if (!port->policed &&
      (gather_row(to, &port->span, indices) || gather_shared(to, &port->span, indices)))
    return;
  gather(to, port->span, indices, admit(worker, at, port, indices, live, port->policed));
}

INLINE void write_as(unsigned char *to, int64_t step, ks_type type, const ks_vm_register *from,
                     uint64_t live) {
  int size = ks_type_size(type);
  if (live == KS_VM_ALL && step == size)
    store_block(to, size, type, from, KS_VM_ALL);
  else if (live == KS_VM_ALL)
    store_block(to, step, type, from, KS_VM_ALL);
  else if (step == size && __builtin_popcountll(live) >= DENSE / 4)
    store_block(to, size, type, from, live);
  else if (__builtin_popcountll(live) < 2 * DENSE)
    KS_VM_EACH_LANE(lane, live) store_one(to + (int64_t)lane * step, type, from, lane);
  else if (step == 32 && type == KS_F32)
    store_block(to, 32, type, from, live);
  else
    store_block(to, step, type, from, live);
}

OUTLINE void write_block(unsigned char *to, int64_t step, ks_type type, const ks_vm_register *from,
                         uint64_t live) {
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME: write_as(to, step, KS_##NAME, from, live); break;
  FOR_ITS_TYPE(type, CASE)
#undef CASE
}

OUTLINE void write_apart(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live) {
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  ks_vm_register indices, *from = &worker->registers[at->operand[2]];
  int64_t offset = worker->registers[at->operand[1]].i[0], step = port->scale * port->span.stride;
  unsigned char *to = first_lanes(worker, port, offset, lanes_up_to_last(live));
  if (!to) {
    scatter(port->span, &indices, from, spell_out(worker, at, port, offset, live, &indices));
    return;
  }
#define CASE(NAME, name, ctype)                                                                    \
  case KS_##NAME:                                                                                  \
    KS_VM_EACH_LANE(lane, live) store_one(to + (int64_t)lane * step, KS_##NAME, from, lane);       \
    break;
  FOR_ITS_TYPE(port->span.type, CASE)
#undef CASE
}

void KS_LANES(ks_vm_write)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[3]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  const ks_vm_register *from = &worker->registers[at->operand[2]];
  unsigned char *to = whole_block(worker, port, worker->registers[at->operand[1]].i[0]);
  int64_t step = port->scale * port->span.stride;
  if (!to)
    write_apart(worker, at, live);
  else if (is_column(port, step))
    write_as(to, 4, KS_F32, from, live);
  else
    write_block(to, step, port->span.type, from, live);
}

INLINE wd updated(wd old, const wd *a, const wd *b, int k, bool adds) {
  if (adds) return (wd)wide_MULADD((wu)a[k], (wu)b[k], (wu)old);
  return (wd)wide_SUBPROD((wu)a[k], (wu)b[k], (wu)old);
}

// False if a result may be NaN, which has then been stored as it came.
INLINE bool update_column(unsigned char *column, const wd *a, const wd *b, bool adds) {
  wd sums[4] = {{0}};
  EACH_VECTOR(k) {
    unsigned char *at = column + sizeof(half_f) * k;
    wd value = updated(wide_widen(wide_load_words(at, 4)), a, b, k, adds);
    half_f words = wide_narrow(value);
    sums[k % 4] += value;
    memcpy(at, &words, sizeof words);
  }
  return wide_all(wide_not_nan((sums[0] + sums[1]) + (sums[2] + sums[3])));
}

OUTLINE void update_any(ks_vm_worker *worker, const ks_vm_instruction *at, unsigned char *block,
                        uint64_t live) {
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  const wd *a = (const wd *)&worker->registers[at->operand[2]],
           *b = (const wd *)&worker->registers[at->operand[3]];
  int64_t step = port->scale * port->span.stride;
  ks_vm_register values = {0}, indices;
  if (block) {
    read_block(&values, block, step, port->span.type);
  } else {
    live = spell_out(worker, at, port, worker->registers[at->operand[1]].i[0], live, &indices);
    gather(&values, port->span, &indices, live);
  }
  wd *each = (wd *)&values;
  EACH_VECTOR(k) each[k] = updated(each[k], a, b, k, at->op == KS_OP_STOREADD);
  if (block)
    write_block(block, step, port->span.type, &values, live);
  else
    scatter(port->span, &indices, &values, live);
}

// A short block of f32s. False if it is not that, or leaves its memory.
OUTLINE bool update_short(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live) {
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  int64_t offset = worker->registers[at->operand[1]].i[0], step = port->scale * port->span.stride;
  unsigned char *block = first_lanes(worker, port, offset, lanes_up_to_last(live));
  if (!block || port->span.type != KS_F32) return false;
  const double *a = worker->registers[at->operand[2]].f, *b = worker->registers[at->operand[3]].f;
  double sign = at->op == KS_OP_STOREADD ? 1 : -1;
  KS_VM_EACH_LANE(lane, live) {
    unsigned char *word = block + (int64_t)lane * step;
    ks_store_number(word, KS_F32, wide_load_word(word) + a[lane] * b[lane] * sign);
  }
  return true;
}

// `x[i] = x[i] + v * dt` over a whole column is the commonest statement of all, and takes one pass.
void KS_LANES(ks_vm_update)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[4]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  unsigned char *block = whole_block(worker, port, worker->registers[at->operand[1]].i[0]);
  if (!block || live != KS_VM_ALL || !is_column(port, port->scale * port->span.stride)) {
    if (block || !update_short(worker, at, live)) update_any(worker, at, block, live);
    return;
  }
  const wd *a = (const wd *)&worker->registers[at->operand[2]],
           *b = (const wd *)&worker->registers[at->operand[3]];
  if (at->op == KS_OP_STOREADD ? update_column(block, a, b, true)
                               : update_column(block, a, b, false))
    return;
  for (unsigned char *word = block; word < block + sizeof(float) * KS_VM_LANES;
       word += sizeof(float))
    ks_store_number(word, KS_F32, ks_load_number(word, KS_F32));
}
