// Written by tools/maths.sollya, which says what each constant is. Do not edit.
#ifndef KS_BASE_MATHS_CONSTANTS_H
#define KS_BASE_MATHS_CONSTANTS_H

#define KS_MATHS_PI 0x1.921fb54442d18p1
#define KS_MATHS_TWO_OVER_PI 0x1.45f306dc9c883p-1
#define KS_MATHS_QUARTER_A 0x1.921fb54p0
#define KS_MATHS_QUARTER_B 0x1.10b46p-30
#define KS_MATHS_QUARTER_C 0x1.1a62633p-54
#define KS_MATHS_QUARTER_REST 0x1.45c06e0e68948p-86
#define KS_MATHS_HALF_PI_A 0x1.921fb5p0
#define KS_MATHS_HALF_PI_REST 0x1.110b4611a6263p-26
#define KS_MATHS_LN2_A 0x1.62e42fefa3p-1
#define KS_MATHS_LN2_REST 0x1.3de6af278ece6p-42
#define KS_MATHS_LOG2_E 0x1.71547652b82fep0
#define KS_MATHS_LOG2_E_A 0x1.715476p0
#define KS_MATHS_LOG2_E_REST 0x1.4ae0bf85ddf44p-26
#define KS_MATHS_LOG10_E 0x1.bcb7b1526e50ep-2
#define KS_MATHS_LOG10_E_A 0x1.bcb7b1p-2
#define KS_MATHS_LOG10_E_REST 0x1.49b9438ca9aaep-28
#define KS_MATHS_TWO_THIRDS_A 0x1.555555p-1
#define KS_MATHS_TWO_THIRDS_REST 0x1.5555555555555p-27
#define KS_MATHS_ROOT_2 0x1.6a09e667f3bcdp0
#define KS_MATHS_ROOT_2_EXCESS 0x1.3b3efbf5e2229p-54

// SIN: 6 terms, with a relative error below 2^-57.
#define KS_MATHS_SIN_TERMS                                                                         \
  -0x1.5555555555548p-3, 0x1.111111110f76p-7, -0x1.a01a019bf2b7ap-13, 0x1.71de355fa46d5p-19,       \
      -0x1.ae5e54ffce7d4p-26, 0x1.5d8e6226d3873p-33

// COS: 6 terms, with a relative error below 2^-53.
#define KS_MATHS_COS_TERMS                                                                         \
  -0x1.fffffffffff96p-2, 0x1.555555554f07p-5, -0x1.6c16c16407c7dp-10, 0x1.a019f81aa01cfp-16,       \
      -0x1.27df455579434p-22, 0x1.1b8b6b1d34f7ep-29

// TAN: 4 terms, with a relative error below 2^-61.
#define KS_MATHS_TAN_TERMS                                                                         \
  -0x1.1919191919191p-3, 0x1.0101010100fbfp-8, -0x1.e20001e1f3f01p-16, 0x1.f28db64f809bdp-26
#define KS_MATHS_TAN_DIVISOR_TERMS                                                                 \
  -0x1.e1e1e1e1e1e1ep-2, 0x1.c1c1c1c1c1c1cp-6, -0x1.a5c001a5c001ap-12, 0x1.5e8ba44745d2dp-20

// ATAN: 11 terms, with a relative error below 2^-53.
#define KS_MATHS_ATAN_TERMS                                                                        \
  -0x1.555555555513bp-2, 0x1.99999999212cbp-3, -0x1.249248fe16b72p-3, 0x1.c71c6579cc73p-4,         \
      -0x1.745bf18f09d0ep-4, 0x1.3b025c08cb3e2p-4, -0x1.1063ddbf67d04p-4, 0x1.d8bf84a7bba15p-5,    \
      -0x1.855fcb11df8bfp-5, 0x1.063d22737e31fp-5, -0x1.9424a63bf9f4ap-7

// ASIN: 12 terms, with a relative error below 2^-55.
#define KS_MATHS_ASIN_TERMS                                                                        \
  0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a4f8p-5, 0x1.f1c72c38fb342p-6,           \
      0x1.6e89f440197a7p-6, 0x1.1c6be1a687738p-6, 0x1.c6fdc1aaa5332p-7, 0x1.8ec2fca60444ep-7,      \
      0x1.abcf5cd7c4303p-8, 0x1.3ff4a990b2acep-6, -0x1.09d32833a132cp-6, 0x1.056d6c813a1d3p-5

// EXP: 10 terms, with a relative error below 2^-57.
#define KS_MATHS_EXP_TERMS                                                                         \
  0x1.000000000000ap-1, 0x1.55555555554fep-3, 0x1.55555555506bbp-5, 0x1.1111111126b25p-7,          \
      0x1.6c16c1847761ap-10, 0x1.a01a012ff9c48p-13, 0x1.a019995dc8ad1p-16, 0x1.71df18cae1ed9p-19,  \
      0x1.28adfe139a7bdp-22, 0x1.ad93346f2a2f8p-26

// LOG: 7 terms, with a relative error below 2^-59.
#define KS_MATHS_LOG_TERMS                                                                         \
  0x1.5555555555592p-1, 0x1.999999997ff58p-2, 0x1.24924941dc60dp-2, 0x1.c71c5218e11f5p-3,          \
      0x1.74663bf27dcap-3, 0x1.39a2024d1a16ep-3, 0x1.2f02bc1b1e2fp-3

// FINE_LOG: 6 terms, with a relative error below 2^-74.
#define KS_MATHS_FINE_LOG_TERMS                                                                    \
  0x1.333333333332cp-1, 0x1.b6db6db6e1d6ep-2, 0x1.55555544585d2p-2, 0x1.1745e781bb2a6p-2,          \
      0x1.d87f6b36b4132p-3, 0x1.a3fa519e15e86p-3

#define KS_MATHS_TWO_OVER_PI_WORDS                                                                 \
  0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,               \
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,              \
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,              \
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,              \
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab

#endif
