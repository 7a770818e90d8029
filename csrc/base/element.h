// The nine element types, and the one definition of how numbers convert to and from them.
// Buffers, views, columns and kernels all store through these rules.
#ifndef KS_BASE_ELEMENT_H
#define KS_BASE_ELEMENT_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

__extension__ _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                             "elements are little-endian");
// 16 differs from 0 only for _Float16.
__extension__ _Static_assert((FLT_EVAL_METHOD == 0 || FLT_EVAL_METHOD == 16) &&
                                 sizeof 1.0 == sizeof(double),
                             "these CFLAGS change how floats round, and so would change results");

// X(NAME, name, C type)
#define KS_INTEGER_TYPES(X)                                                                        \
  X(I8, i8, int8_t)                                                                                \
  X(U8, u8, uint8_t)                                                                               \
  X(I16, i16, int16_t)                                                                             \
  X(U16, u16, uint16_t)                                                                            \
  X(I32, i32, int32_t)                                                                             \
  X(U32, u32, uint32_t)                                                                            \
  X(I64, i64, int64_t)
#define KS_TYPES(X) KS_INTEGER_TYPES(X) X(F32, f32, float) X(F64, f64, double)

#define KS_TYPE_CONSTANT(NAME, name, ctype) KS_##NAME,
typedef enum ks_type { KS_TYPES(KS_TYPE_CONSTANT) KS_TYPE_COUNT } ks_type;

#define KS_NAN_F32 UINT32_C(0x7fc00000)
#define KS_NAN_F64 UINT64_C(0x7ff8000000000000)

// `count` elements, `stride` bytes apart and not necessarily aligned: all that the parts exchange.
typedef struct ks_span {
  unsigned char *data;
  int64_t stride, count;
  ks_type type;
} ks_span;

static inline unsigned char *ks_span_at(const ks_span *span, int64_t index) {
  return span->data + index * span->stride;
}

static inline int ks_type_size(ks_type type) {
#define KS_TYPE_SIZE(NAME, name, ctype) sizeof(ctype),
  static const unsigned char sizes[] = {KS_TYPES(KS_TYPE_SIZE)};
  return sizes[type];
}

static inline const char *ks_type_name(ks_type type) {
#define KS_TYPE_NAME(NAME, name, ctype) #name,
  static const char names[][4] = {KS_TYPES(KS_TYPE_NAME)};
  return names[type];
}

static inline bool ks_type_is_float(ks_type type) { return type == KS_F32 || type == KS_F64; }

// The bytes from the start of the first element to the end of the last.
static inline int64_t ks_span_extent(const ks_span *span) {
  return span->count ? (span->count - 1) * span->stride + ks_type_size(span->type) : 0;
}

static inline bool ks_fits_integer(double x) { return x >= -0x1p63 && x < 0x1p63; }

// Toward zero. NaN, the infinities and whatever no 64-bit integer holds give 0.
static inline int64_t ks_truncate(double x) { return ks_fits_integer(x) ? (int64_t)x : 0; }

// `type` is an integer type.
static inline int64_t ks_load_integer(const void *from, ks_type type) {
#define KS_TYPE_LOAD(NAME, name, ctype)                                                            \
  case KS_##NAME: {                                                                                \
    ctype value;                                                                                   \
    memcpy(&value, from, sizeof value);                                                            \
    return value;                                                                                  \
  }
  switch (type) {
    KS_INTEGER_TYPES(KS_TYPE_LOAD)
  default: return 0;
  }
}

static inline double ks_load_number(const void *from, ks_type type) {
  if (type == KS_F32) {
    float value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  if (type == KS_F64) {
    double value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  return (double)ks_load_integer(from, type);
}

// Writes the low `size` bytes of `bits`. Each size is a constant, so that no call is made.
static inline void ks_store_bits(void *to, int size, uint64_t bits) {
  switch (size) {
  case 1: memcpy(to, &bits, 1); break;
  case 2: memcpy(to, &bits, 2); break;
  case 4: memcpy(to, &bits, 4); break;
  default: memcpy(to, &bits, 8); break;
  }
}

// Copies elements of one type bit for bit. The spans are as long as each other, and do not overlap.
static inline void ks_span_copy_bits(ks_span to, ks_span from) {
  int size = ks_type_size(to.type);
  if (to.stride == size && from.stride == size) {
    memcpy(to.data, from.data, (size_t)(to.count * size));
    return;
  }
  for (int64_t k = 0; k < to.count; k++) {
    if (size == 4)
      memcpy(ks_span_at(&to, k), ks_span_at(&from, k), 4);
    else
      memcpy(ks_span_at(&to, k), ks_span_at(&from, k), (size_t)size);
  }
}

// Integer types truncate and wrap. Float types store one NaN, whatever its sign and payload were.
static inline void ks_store_number(void *to, ks_type type, double value) {
  if (!ks_type_is_float(type)) {
    ks_store_bits(to, ks_type_size(type), (uint64_t)ks_truncate(value));
  } else if (value != value) {
    ks_store_bits(to, ks_type_size(type), type == KS_F32 ? KS_NAN_F32 : KS_NAN_F64);
  } else if (type == KS_F32) {
    float narrow = (float)value;
    memcpy(to, &narrow, sizeof narrow);
  } else {
    memcpy(to, &value, sizeof value);
  }
}

// An integer reaches an f32 by way of a double, as a Lua number would.
static inline void ks_store_integer(void *to, ks_type type, int64_t value) {
  if (ks_type_is_float(type))
    ks_store_number(to, type, (double)value);
  else
    ks_store_bits(to, ks_type_size(type), (uint64_t)value);
}

#endif
