// xxHash, compiled from its header: there is no library to link, or to clash with a host's.
#ifndef KS_BASE_XXH_H
#define KS_BASE_XXH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
