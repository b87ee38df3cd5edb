/* remote_memo.h: what a named subscription at a remote broker needs in order to be resumed. */
#pragma once

#include "engine/resource.h"

typedef struct {
    char *path; /* of its file; NULL if it is not kept */

    wsn_reference broker;     /* that holds it */
    wsn_reference pull_point; /* without an address while there is none */
    char *secret;             /* the end of the address that it is pushed to; or NULL */
    char *terms;              /* on which it was made */
    char *notes;              /* the keeper's; or NULL */
} wsn_memo;

/* Reads the memo on `name` at `broker`, and leaves it empty if there is none. If `folder` or `name`
 * is NULL, nothing is ever read or written. Clear it even if this fails. */
wsn_status wsn_memo_load(wsn_memo *memo, const char *folder, const char *broker, const char *name,
                         wsn_error *err);

/* Durably, for its owner's eyes only: the addresses in it are secrets. */
wsn_status wsn_memo_save(const wsn_memo *memo, wsn_error *err);

void wsn_memo_forget(const wsn_memo *memo);
void wsn_memo_clear(wsn_memo *memo);
