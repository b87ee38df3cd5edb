/* grant.h: the rules as they are kept. Only for src/access. */
#pragma once

#include "access/rules.h"

typedef struct {
    const char *realm;
    unsigned rights;     /* a bit for each wsn_right */
    wsn_pattern *topics; /* NULL for every topic */
} wsn_grant;

/* The grants are in GArrays. */
struct wsn_rules {
    GHashTable *by_identity;
    GArray *for_identified, *for_anonymous;
    GHashTable *users; /* their names, or NULL if the rules are not bound to them */
    GStringChunk *names;
    size_t count;
};
