/* sink.h: the consumers, each on a port of its own, and the check of what reaches them. */
#pragma once

#include "bench/wire.h"
#include "bench/workload.h"

typedef struct {
    const workload *work;
    size_t published;  /* the generator counts: messages below this number exist */
    size_t received;   /* intact, by a subscriber that it was meant for, for the first time */
    size_t duplicates; /* the same, but not for the first time */
    size_t wrong;      /* anything else */

    /* Told of each notification that counts as received, if set. */
    void (*arrived)(void *context, size_t number);
    void *context;

    GString *payload;
    GArray *seen; /* a bit for each message and recipient */
    GPtrArray *consumers;
} sink;

/* `work` must outlive the sink. */
sink *sink_new(const workload *work);
void sink_free(sink *tally);

/* Opens a port for `subscriber`, and returns it. */
int sink_listen(sink *tally, size_t subscriber, int poller, SSL_CTX *tls);

/* Counts the notifications in the body of a delivery. */
void sink_check(sink *tally, size_t subscriber, const char *body, size_t size);
