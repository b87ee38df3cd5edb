/* verifier.h: checks passwords against hashes on workers, and remembers those that fitted.
 * Any thread may call. Only for src/access. */
#pragma once

#include "base/error.h"

typedef struct wsn_verifier wsn_verifier;

wsn_verifier *wsn_verifier_new(void);
void wsn_verifier_free(wsn_verifier *verifier); /* finishes the checks under way */

/* Quick: whether this password was the last to fit this hash. */
bool wsn_verifier_recalls(wsn_verifier *verifier, const char *hash, const char *password);

typedef void (*wsn_verified_fn)(void *context, bool fits);

/* Copies the texts, and calls `done` on a worker. Returns false instead if too many checks wait,
 * in all or from `address`, which may be NULL. */
bool wsn_verifier_check(wsn_verifier *verifier, const char *hash, const char *password,
                        const char *address, wsn_verified_fn done, void *context);
