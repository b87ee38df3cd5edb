#include "upstream/holding.h"

#include <jansson.h>

enum {
    MIN_RENEWAL_MS = 100,
    CLOCK_GRAIN_MS = 1000,
};

void wsn_holding_clear(wsn_holding *held)
{
    wsn_reference_clear(&held->reference);
    g_free(held->terms);
    *held = (wsn_holding){ 0 };
}

char *wsn_holding_notes(const wsn_holding *held)
{
    json_t *json = json_pack("{s:s, s:s, s:s*}", "address", held->reference.address, "terms",
                             held->terms, "parameters", held->reference.parameters);
    char *notes = json ? json_dumps(json, JSON_COMPACT) : NULL;
    json_decref(json);
    return notes;
}

void wsn_holding_load(wsn_holding *held, const char *notes)
{
    const char *address, *terms, *parameters = NULL;
    json_t *json = json_loads(notes, 0, NULL);

    if (json && json_unpack(json, "{s:s, s:s, s?s}", "address", &address, "terms", &terms,
                            "parameters", &parameters) == 0) {
        held->reference.address = g_strdup(address);
        held->reference.parameters = g_strdup(parameters);
        held->terms = g_strdup(terms);
    }
    json_decref(json);
}

static int64_t most_of(int64_t lease_ms)
{
    return MAX(lease_ms - lease_ms / 5, MIN_RENEWAL_MS);
}

/* Counts from the request, since the lease may have begun at any time after that. */
void wsn_holding_set_lease(wsn_holding *held, int64_t asked_at_ms, int64_t lease_ms,
                           int64_t check_ms)
{
    held->renew_at_ms =
        asked_at_ms + MAX(lease_ms ? MIN(lease_ms / 2, check_ms) : check_ms, MIN_RENEWAL_MS);
    held->replace_at_ms = lease_ms ? asked_at_ms + most_of(lease_ms) : 0;
    held->ends_at_ms = lease_ms ? wsn_steady_ms() + lease_ms : 0;
}

void wsn_holding_extend(wsn_holding *held, int64_t lease_ms)
{
    int64_t now_ms = wsn_steady_ms();
    if (held->ends_at_ms == 0 || now_ms + lease_ms <= held->ends_at_ms + CLOCK_GRAIN_MS)
        return;
    held->replace_at_ms = now_ms + most_of(lease_ms);
    held->ends_at_ms = now_ms + lease_ms;
}
