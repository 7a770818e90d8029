// xxHash, compiled from its header: there is no library to link, or to clash with a host's.
#ifndef KS_BASE_XXH_H
#define KS_BASE_XXH_H

#define XXH_INLINE_ALL
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
// At -O2, GCC leaves XXH3's accumulators in memory, which costs a third of its speed.
#pragma GCC push_options
#pragma GCC optimize("O3")
#include <xxhash.h>
#pragma GCC pop_options
#else
#include <xxhash.h>
#endif

#endif
