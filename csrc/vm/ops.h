// The kernels' instruction set, defined once: the verifier, the lanes, the compiler and `explain`
// all read this list. An instruction works on the 64 lanes of one block of indices.
//
// X(NAME, operands, cost, meaning). The cost is rough, in additions. An operand is one letter:
//   V v  a lane register, written or read: 64 doubles or 64 integers
//   M m  a mask register, written or read: a bit per lane
//   h    the mask of the lanes that matter; the result's other lanes are unspecified
//   c t  a cell; a table, which is a run of cells
//   k    a table whose keys alone are used
//   r w a l   an access that reads, writes, adds (or sets, or takes a min or max), or appends
//   g u  a memory that is a grid; one of the walks over grids that may be under way at once
//   j n  an instruction to jump to; a number below 64
// In a meaning, $k is operand k. No instruction traps: those that can fault say so.
#ifndef KS_VM_OPS_H
#define KS_VM_OPS_H

// clang-format off
#define KS_VM_OPS(X)                                                                               \
  X(END,      "",      0,  "end")                                                                  \
  X(SKIP,     "mj",    0,  "if no $1, go to $2")                                                   \
  X(LOOP,     "n",     0,  "loop, at depth $1")                                                    \
  X(AGAIN,    "mjn",   0,  "if any $1, again from $2") /* faults past the trip limit */            \
  X(ONWARD,   "mjn",   0,  "if any $1, on from $2") /* the same, with no limit */                  \
  X(FAULT,    "m",     0,  "fault where $1")                                                       \
                                                                                                   \
  X(ALL,      "M",     0,  "$1 = all")                                                             \
  X(NONE,     "M",     0,  "$1 = none")                                                            \
  X(COPY,     "Mm",    0,  "$1 = $2")                                                              \
  X(BOTH,     "Mmm",   0,  "$1 = $2 and $3")                                                       \
  X(EITHER,   "Mmm",   0,  "$1 = $2 or $3")                                                        \
  X(EXCEPT,   "Mmm",   0,  "$1 = $2 and not $3")                                                   \
  X(PICK,     "Mmmm",  0,  "$1 = $2 ? $3 : $4")                                                    \
                                                                                                   \
  X(CELL,     "Vc",    1,  "$1 = $2")                                                              \
  X(INDEX,    "V",     1,  "$1 = i")                                                               \
  X(MOVE,     "Vv",    1,  "$1 = $2")                                                              \
  X(SELECT,   "Vmvv",  1,  "$1 = $2 ? $3 : $4")                                                    \
  X(LOOKUP,   "Vvt",   2,  "$1 = $3[$2]") /* any of its cells, for a key outside the table */      \
  X(ENTRY,    "Vvt",   1,  "$1 = $3[$2], one key") /* that of lane 0 */                            \
  X(WITHIN,   "Mvk",   1,  "$1 = $2 is a key of $3")                                               \
                                                                                                   \
  X(FADD,     "Vvv",   1,  "$1 = $2 + $3")                                                         \
  X(FSUB,     "Vvv",   1,  "$1 = $2 - $3")                                                         \
  X(FMUL,     "Vvv",   1,  "$1 = $2 * $3")                                                         \
  X(FDIV,     "Vvvh",  5,  "$1 = $2 / $3 where $4")                                                \
  X(FMOD,     "Vvvh",  9,  "$1 = $2 % $3 where $4")                                                \
  X(FREM,     "Vvvh",  9,  "$1 = fmod($2, $3) where $4")                                           \
  X(FPOW,     "Vvvh",  99, "$1 = $2 ^ $3 where $4") /* the C library's */                          \
  X(FMIN,     "Vvv",   1,  "$1 = min($2, $3)") /* the first, unless the second is less */          \
  X(FMAX,     "Vvv",   1,  "$1 = max($2, $3)")                                                     \
  X(FNEG,     "Vv",    1,  "$1 = -$2")                                                             \
  X(FABS,     "Vv",    1,  "$1 = abs($2)")                                                         \
  X(SQRT,     "Vvh",   8,  "$1 = sqrt($2) where $3")                                               \
  X(FLOOR,    "Vv",    1,  "$1 = floor($2)")                                                       \
  X(CEIL,     "Vv",    1,  "$1 = ceil($2)")                                                        \
  X(TRUNC,    "Vv",    1,  "$1 = trunc($2)")                                                       \
  X(FLT,      "Mvv",   1,  "$1 = $2 < $3")                                                         \
  X(FLE,      "Mvv",   1,  "$1 = $2 <= $3")                                                        \
  X(FEQ,      "Mvv",   1,  "$1 = $2 == $3")                                                        \
  X(FITS,     "Mv",    1,  "$1 = $2 is in the range of integers")                                  \
  /* These save a trip through a register. Each step still rounds. */                              \
  X(MULADD,   "Vvvv",  2,  "$1 = $2 * $3 + $4")                                                    \
  X(MULSUB,   "Vvvv",  2,  "$1 = $2 * $3 - $4")                                                    \
  X(SUBPROD,  "Vvvv",  2,  "$1 = $4 - $2 * $3")                                                    \
  X(MULMUL,   "Vvvv",  2,  "$1 = $2 * $3 * $4")                                                    \
  X(ADDMUL,   "Vvvv",  2,  "$1 = ($2 + $3) * $4")                                                  \
  X(SUBMUL,   "Vvvv",  2,  "$1 = ($2 - $3) * $4")                                                  \
  X(ADDADD,   "Vvvv",  2,  "$1 = $2 + $3 + $4")                                                    \
  X(DOT,      "Vvvvv", 2,  "$1 = $2 * $3 + $4 * $5")                                               \
  X(NORM,     "Vvv",   1,  "$1 = $2 * $2 + $3 * $3")                                               \
  X(ADDIF,    "Vmvv",  1,  "$1 = $2 ? $3 + $4 : $3")                                               \
  X(SUBIF,    "Vmvv",  1,  "$1 = $2 ? $3 - $4 : $3")                                               \
  X(IADDIF,   "Vmvv",  1,  "$1 = $2 ? $3 + $4 : $3, integers")                                     \
                                                                                                   \
  X(IADD,     "Vvv",   1,  "$1 = $2 + $3, integers")                                               \
  X(ISUB,     "Vvv",   1,  "$1 = $2 - $3, integers")                                               \
  X(IMUL,     "Vvv",   2,  "$1 = $2 * $3, integers")                                               \
  X(IMUL32,   "Vvv",   1,  "$1 = $2 * $3, integers of 32 bits")                                    \
  X(IDIV,     "Vvv",   8,  "$1 = $2 // $3, integers") /* 0 for a divisor of 0 */                   \
  X(IMOD,     "Vvv",   8,  "$1 = $2 % $3, integers")                                               \
  X(IMIN,     "Vvv",   1,  "$1 = min($2, $3), integers")                                           \
  X(IMAX,     "Vvv",   1,  "$1 = max($2, $3), integers")                                           \
  X(AND,      "Vvv",   1,  "$1 = $2 & $3")                                                         \
  X(OR,       "Vvv",   1,  "$1 = $2 | $3")                                                         \
  X(XOR,      "Vvv",   1,  "$1 = $2 ~ $3")                                                         \
  X(SHIFT,    "Vvv",   2,  "$1 = $2 << $3") /* Lua's: any count, and right if it is negative */    \
  X(SHL,      "Vvn",   1,  "$1 = $2 << $3")                                                        \
  X(SHR,      "Vvn",   1,  "$1 = $2 >> $3")                                                        \
  X(SAR,      "Vvn",   1,  "$1 = $2 // 2^$3")                                                      \
  X(XORSHR,   "Vvn",   1,  "$1 = $2 ~ ($2 >> $3)")                                                 \
  X(ILT,      "Mvv",   1,  "$1 = $2 < $3, integers")                                               \
  X(IEQ,      "Mvv",   1,  "$1 = $2 == $3, integers")                                              \
                                                                                                   \
  X(TOFLOAT,  "Vv",    2,  "$1 = float($2)")                                                       \
  X(TOINT,    "Vv",    2,  "$1 = integer($2)") /* as ks_truncate */                                \
  X(NARROW,   "Vvh",   1,  "$1 = integer($2) where $3, or defer") /* from 2^31, and NaN */         \
  X(TOOFFSET, "Vv",    2,  "$1 = offset($2)") /* truncates; mininteger for NaN and from 2^51 */    \
  X(TOINDEX,  "Vv",    2,  "$1 = index($2)") /* the same, and mininteger for a fraction */         \
                                                                                                   \
  X(SIN,      "Vvh",   20, "$1 = sin($2) where $3")                                                \
  X(COS,      "Vvh",   20, "$1 = cos($2) where $3")                                                \
  X(TAN,      "Vvh",   30, "$1 = tan($2) where $3")                                                \
  X(ASIN,     "Vvh",   30, "$1 = asin($2) where $3")                                               \
  X(ACOS,     "Vvh",   30, "$1 = acos($2) where $3")                                               \
  X(EXP,      "Vvh",   20, "$1 = exp($2) where $3")                                                \
  X(LOG,      "Vvh",   30, "$1 = log($2) where $3")                                                \
  X(LOG2,     "Vvh",   60, "$1 = log($2, 2) where $3")                                             \
  X(LOG10,    "Vvh",   60, "$1 = log($2, 10) where $3")                                            \
  X(LOGBASE,  "Vvvh",  70, "$1 = log($2, $3) where $4")                                            \
  X(ATAN2,    "Vvvh",  40, "$1 = atan($2, $3) where $4")                                           \
  X(POW,      "Vvvh",  99, "$1 = pow($2, $3) where $4")                                            \
  X(LIBM,     "Vvvnh", 99, "$1 = libm function $4 of ($2, $3) where $5") /* KS_VM_LIBM */          \
  X(KEY,      "Vv",    3,  "$1 = key($2)") /* ks_maths_key */                                      \
  X(MIX,      "Vvv",   6,  "$1 = mix($2, $3)") /* ks_maths_mix */                                  \
                                                                                                   \
  /* Each MEET gives the lanes of $6 that have another neighbour. See base/near.h. */              \
  X(SEEK,     "gvvvuh", 99, "walk $5 = $1:near($2, $3, $4) where $6")                              \
  X(MEET,     "MVVVuh", 16, "$1, $2, $3, $4 = next of walk $5 where $6") /* j, dx, dz */           \
                                                                                                   \
  /* These fault out of bounds. A direct one takes its offset from lane 0. */                      \
  X(LOAD,     "Vrvh",  2,  "$1 = $2 + $3] where $4")                                               \
  X(GATHER,   "Vrvh",  6,  "$1 = $2$3] where $4")                                                  \
  X(STORE,    "wvvh",  4,  "$1 + $2] = $3 where $4")                                               \
  X(STOREADD, "wvvvh", 4,  "$1 + $2] += $3 * $4 where $5") /* for floats */                        \
  X(STORESUB, "wvvvh", 4,  "$1 + $2] -= $3 * $4 where $5")                                         \
  X(SCATTER,  "wvvh",  8,  "$1$2] = $3 where $4")                                                  \
  X(IADDTO,   "avvh",  16, "$1$2] += $3 where $4, integers")                                       \
  X(FADDTO,   "avvh",  16, "$1$2] += $3 where $4")                                                 \
  X(IMINTO,   "avvh",  16, "$1$2] = min of that and $3 where $4, an integer")                      \
  X(FMINTO,   "avvh",  16, "$1$2] = min of that and $3 where $4")                                  \
  X(IMAXTO,   "avvh",  16, "$1$2] = max of that and $3 where $4, an integer")                      \
  X(FMAXTO,   "avvh",  16, "$1$2] = max of that and $3 where $4")                                  \
  X(SETTO,    "avvh",  16, "set $1$2] to $3 where $4") /* $3 is as a STORE takes it */             \
  X(APPEND,   "lvh",   8,  "append $2 to $1 where $3") /* faults when the list is full */          \
  X(SAY,      "vh",    0,  "say $1 where $2") /* to the caller, after the run */

// The functions that Lua keeps from 5.2 if it is built to, as Debian's is. X(name, of x and y)
#define KS_VM_LIBM(X)                                                                              \
  X(cosh, cosh(x)) X(sinh, sinh(x)) X(tanh, tanh(x)) X(log10, log10(x)) X(pow, pow(x, y))          \
  X(ldexp, ldexp(x, (int32_t)(uint32_t)b->u[lane])) /* y is an integer */                          \
  X(frexp, frexp(x, &exponent)) X(exponent, (frexp(x, &exponent), exponent))
// clang-format on

#define KS_VM_LIBM_CONSTANT(name, result) KS_LIBM_##name,
enum { KS_VM_LIBM(KS_VM_LIBM_CONSTANT) };

#define KS_VM_OP_CONSTANT(NAME, operands, cost, meaning) KS_OP_##NAME,
typedef enum ks_vm_op { KS_VM_OPS(KS_VM_OP_CONSTANT) KS_OP_COUNT } ks_vm_op;

#endif
