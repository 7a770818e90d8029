// Which archetypes and entities a filter wants, and a list of them that follows the world.
#ifndef KS_STORE_QUERY_H
#define KS_STORE_QUERY_H

#include "store/world.h"

// Accessories are apart, because an archetype does not settle them.
typedef struct ks_filter {
  ks_set with, without, with_accessories, without_accessories;
} ks_filter;

// The archetypes that a filter matches among the world's first `seen`, in walk order.
typedef struct ks_query {
  ks_filter filter;
  int32_t seen, count, room;
  ks_archetype *archetypes[];
} ks_query;

// The room that ks_query_update needs. Both look only at the archetypes that are new to the query.
int32_t ks_query_room(const ks_query *query, const ks_world *world);
void ks_query_update(ks_query *query, const ks_world *world);

// The archetype at or after `*next` that has rows and the columns of the accessories wanted, or
// NULL. It moves `*next` past that one.
ks_archetype *ks_query_next(const ks_query *query, int64_t *next);

// Counts the entities that match, and lists them unless `out` is NULL.
int64_t ks_query_gather(const ks_query *query, int64_t *out);

// Whether the entity is alive and matches.
bool ks_filter_entity(const ks_filter *filter, const ks_world *world, int64_t entity);

#endif
