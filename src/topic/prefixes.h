/* prefixes.h: choosing the prefixes with which to write paths. Private to src/topic. */
#pragma once

#include "topic/path.h"

/* Set `count` to 0 to begin. It borrows the text of the steps. */
typedef struct {
    size_t count;
    struct wsn_prefix {
        wsn_span prefix, uri; /* without a URI, it is a prefix that nobody declared */
        char invented[8];
    } at[WSN_PATH_MAX_PREFIXES];
} wsn_prefixes;

/* Takes in the writer's prefixes. Do that for all drafts, and then choose for them. */
void wsn_prefixes_reserve(wsn_prefixes *prefixes, const wsn_draft *draft);

/* Sets `*prefix` to the writer's where that can be kept, else to one that is free. Returns false
 * if there are too many. */
bool wsn_prefixes_choose(wsn_prefixes *prefixes, const wsn_step *step, wsn_span *prefix);

wsn_status wsn_prefixes_refuse(wsn_error *err);
