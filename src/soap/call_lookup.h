/* call_lookup.h: registering at a wsnd, and searching its registrations. As in call.h. */
#pragma once

#include "soap/call.h"

/* What a publisher says of itself, or what a search asks for. Any may be NULL. */
typedef struct {
    GPtrArray *topics; /* wsn_expression; at most one in a search */
    char **attributes; /* name, value, ..., NULL */
    char *address;     /* the publisher's; not in a search */
    char *id;          /* not in a new registration */
    int64_t lease_ms;  /* 0 for no end; not in a search */
} wsn_particulars;

/* Answers: `body`, a RegisterPublisherResponse. */
void wsn_call_register(wsn_call call, const wsn_particulars *publisher);

/* At the broker. Uses only `id` and `lease_ms`. */
void wsn_call_renew_registration(wsn_call call, const wsn_particulars *renewal);

/* At the registration's own address. */
void wsn_call_destroy_registration(wsn_call call);

/* `after` is the Next of the page before, or NULL. Answers: `body`, which holds the page. */
void wsn_call_find_registrations(wsn_call call, const wsn_particulars *wanted, const char *after);
