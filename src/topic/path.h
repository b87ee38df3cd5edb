/* path.h: one branch of a topic expression, as steps. Private to src/topic.
 *
 * A path is a wsn_topic whose key may hold wildcards: a step `*` is any one level, `{uri}*` any
 * root of that namespace, and `**` (a gap) any number of levels. A prefix that nobody declared is
 * part of its step, as in `p:boiler` and `p:*`. */
#pragma once

#include "base/lock.h"
#include "topic/topic.h"

enum {
    WSN_PATH_MAX_LEVELS = 64,
    WSN_PATH_MAX_STEPS = 2 * WSN_PATH_MAX_LEVELS + 1, /* with the gaps */
    WSN_PATH_MAX_BYTES = 4096,                        /* of a key */
    WSN_PATH_MAX_PREFIXES = 64,                       /* in one expression */
};

typedef struct {
    const char *at;
    size_t length;
} wsn_span;

/* For "%.*s". */
#define WSN_SPAN(span) (int)(span).length, (span).at

static inline wsn_span wsn_span_of(const char *text)
{
    return (wsn_span){ text ? text : "", text ? strlen(text) : 0 };
}

static inline bool wsn_span_equal(wsn_span a, wsn_span b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static inline bool wsn_span_is(wsn_span span, const char *text)
{
    return wsn_span_equal(span, wsn_span_of(text));
}

typedef struct wsn_topic wsn_path;

struct wsn_topic {
    atomic_uint references;
    uint16_t count;
    uint16_t text_at, xmlns_at; /* from the key; both are empty unless it is concrete */
    bool is_concrete;
    bool is_implied; /* by a wildcard, so that it need not exist: `p:x` by `p://x` */
    struct {
        uint16_t name, end; /* from the key, which follows the last of these */
    } steps[];
};

/* A whole step, such as {urn:plant}boiler; the part before its name; and its name. */
wsn_span wsn_path_step(const wsn_path *path, size_t index);
wsn_span wsn_path_qualifier(const wsn_path *path, size_t index);
wsn_span wsn_path_name(const wsn_path *path, size_t index);

/* The key of the first `count` steps, at least one. */
wsn_span wsn_path_head(const wsn_path *path, size_t count);

/* Whether elements can be named after its steps: no prefix is undeclared, no name a number. */
bool wsn_path_fits_xml(const wsn_path *path);

/* Whether some topic fits both. */
bool wsn_path_overlaps(const wsn_path *a, const wsn_path *b);

/* GHashFunc and GEqualFunc that look at names only, and not at namespaces. */
guint wsn_path_hash_names(gconstpointer pointer);
gboolean wsn_path_equal_names(gconstpointer a, gconstpointer b);

/* A path being put together. It borrows all its text. */
typedef struct {
    wsn_span prefix, uri, name;
} wsn_step;

typedef struct {
    size_t count;
    wsn_step steps[WSN_PATH_MAX_STEPS];
} wsn_draft;

/* Fails as WSN_INVALID_TOPIC_EXPRESSION. */
wsn_status wsn_path_new(const wsn_draft *draft, wsn_path **out, wsn_error *err);

/* The steps of a concrete path, with its prefixes. */
void wsn_path_to_draft(const wsn_topic *topic, wsn_draft *draft);

/* Whether `uri` is that of the envelope, in which no topic can be (TP-20). */
bool wsn_is_protocol_namespace(const char *uri);
