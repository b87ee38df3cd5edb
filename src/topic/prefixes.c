#include "topic/prefixes.h"

#include "base/names.h"

static const struct wsn_prefix *find(const wsn_prefixes *prefixes, wsn_span prefix)
{
    for (size_t i = 0; i < prefixes->count; i++)
        if (wsn_span_equal(prefixes->at[i].prefix, prefix))
            return &prefixes->at[i];
    return NULL;
}

/* The elements in which we write topics need these. */
static bool is_ours(wsn_span prefix)
{
    return wsn_span_is(prefix, "wsnt") || wsn_span_is(prefix, "wstop") ||
           wsn_span_is(prefix, "xml") || wsn_span_is(prefix, "xmlns");
}

void wsn_prefixes_reserve(wsn_prefixes *prefixes, const wsn_draft *draft)
{
    for (size_t i = 0; i < draft->count && prefixes->count < WSN_PATH_MAX_PREFIXES; i++) {
        const wsn_step *step = &draft->steps[i];
        if (step->prefix.length && !is_ours(step->prefix) && !find(prefixes, step->prefix))
            prefixes->at[prefixes->count++] = (struct wsn_prefix){ step->prefix, step->uri, "" };
    }
}

static const struct wsn_prefix *invent(wsn_prefixes *prefixes, wsn_span uri)
{
    if (prefixes->count == WSN_PATH_MAX_PREFIXES)
        return NULL;

    struct wsn_prefix *entry = &prefixes->at[prefixes->count];
    g_strlcpy(entry->invented, wsn_span_is(uri, WSN_NS_ONVIF_TOPICS) ? "tns1" : "tns",
              sizeof entry->invented);
    for (unsigned n = 2; find(prefixes, wsn_span_of(entry->invented)); n++)
        g_snprintf(entry->invented, sizeof entry->invented, "tns%u", n);
    entry->prefix = wsn_span_of(entry->invented);
    entry->uri = uri;
    prefixes->count++;
    return entry;
}

bool wsn_prefixes_choose(wsn_prefixes *prefixes, const wsn_step *step, wsn_span *prefix)
{
    *prefix = step->prefix;
    if (!step->uri.length)
        return true;

    const struct wsn_prefix *entry = find(prefixes, step->prefix);
    if (entry && !wsn_span_equal(entry->uri, step->uri))
        entry = NULL;
    for (size_t i = 0; !entry && i < prefixes->count; i++)
        if (wsn_span_equal(prefixes->at[i].uri, step->uri))
            entry = &prefixes->at[i];
    if (!entry)
        entry = invent(prefixes, step->uri);
    if (entry)
        *prefix = entry->prefix;
    return entry;
}

wsn_status wsn_prefixes_refuse(wsn_error *err)
{
    return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                    "A topic expression may have at most %d prefixes.", WSN_PATH_MAX_PREFIXES);
}
