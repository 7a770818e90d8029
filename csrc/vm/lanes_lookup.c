// LOOKUP: each lane's entry of one of the program's tables.
#include "vm/block.h"

void KS_LANES(ks_vm_lookup)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  const ks_vm_program *program = &worker->job->program;
  ks_vm_table table = program->tables[at->operand[2]];
  const uint64_t *cells = program->cells + table.cell;
  ks_vm_register *to = &worker->registers[at->operand[0]];
  const ks_vm_register *keys = &worker->registers[at->operand[1]];
  uint64_t first = (uint64_t)table.first, last = table.count - 1;
#ifdef KS_LANES_AVX2
  // A table of up to eight cells fits in two vectors, and a look-up is a permutation.
  if (table.count <= 8) {
#define CELL(n) cells[(n) < last ? (n) : last]
    __m256i low = (__m256i)(wu){CELL(0), CELL(1), CELL(2), CELL(3)};
    __m256i high = (__m256i)(wu){CELL(4), CELL(5), CELL(6), CELL(7)};
#undef CELL
    // Each 64-bit cell is two 32-bit halves, at 2 * place and the next.
    __m256i bias =
        _mm256_sub_epi32(_mm256_set1_epi64x(INT64_C(1) << 32), _mm256_set1_epi32((int)(2 * first)));
#define HALVES(k)                                                                                  \
  _mm256_add_epi32(_mm256_slli_epi32(_mm256_shuffle_epi32(((const __m256i *)keys)[k], 0xa0), 1),   \
                   bias)
#define FROM(cells, k) (wu) _mm256_permutevar8x32_epi32(cells, HALVES(k))
    if (table.count <= 4)
      EACH_VECTOR(k)((wu *)to)[k] = FROM(low, k);
    else
      EACH_VECTOR(k)
    ((wu *)to)[k] = wide_pick((wi)((wu)HALVES(k) << 60), FROM(high, k), FROM(low, k));
#undef HALVES
#undef FROM
    return;
  }
#endif
  UNROLLED for (int lane = 0; lane < KS_VM_LANES; lane++) {
    uint64_t place = keys->u[lane] - first;
    to->u[lane] = cells[place < last ? place : last];
  }
}
