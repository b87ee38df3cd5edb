#include "topic/dialect.h"

#include "base/names.h"
#include "base/spelling.h"

enum {
    MAX_URI_BYTES = 128,
    MAX_SLIPS_IN_STEM = 4,
};

static const char *const uris[WSN_FOREIGN + 1] = {
    [WSN_SIMPLE] = WSN_DIALECT_SIMPLE,
    [WSN_CONCRETE] = WSN_DIALECT_CONCRETE,
    [WSN_CONCRETE_SET] = WSN_DIALECT_CONCRETE_SET,
    [WSN_FULL] = WSN_DIALECT_FULL,
    [WSN_XPATH] = WSN_DIALECT_XPATH,
    [WSN_ITEM_FILTER] = WSN_DIALECT_ITEM_FILTER,
};

/* How a URI may end, and how many letters of that may be wrong. */
static const struct {
    const char *name;
    size_t slips;
    wsn_dialect dialect;
} endings[] = {
    { "simple", 2, WSN_SIMPLE },
    { "concreteset", 1, WSN_CONCRETE_SET },
    { "concrete", 2, WSN_CONCRETE },
    { "concretetopicpath", 0, WSN_CONCRETE },
    { "full", 1, WSN_FULL },
    { "fulltopicpath", 0, WSN_FULL },
    { "rec-xpath-19991116", 2, WSN_XPATH },
    { "xpath", 0, WSN_XPATH },
    { "itemfilter", 2, WSN_ITEM_FILTER },
};

/* Earlier drafts of WS-Topics had other URIs, all with "TopicExpression" in them. */
static bool is_stem_of(const char *stem, wsn_dialect dialect)
{
    g_autofree char *proper = g_path_get_dirname(uris[dialect]);
    return !*stem || strstr(stem, "topicexpression") || g_str_has_prefix(stem, WSN_NS_WSTOP) ||
           wsn_spelling_distance(stem, proper) <= MAX_SLIPS_IN_STEM ||
           (dialect == WSN_XPATH && g_str_has_suffix(stem, "w3.org/tr"));
}

static wsn_dialect guess(char *uri)
{
    if (!*uri)
        return WSN_UNSTATED;
    if (g_str_has_suffix(uri, "/"))
        uri[strlen(uri) - 1] = '\0';
    char *word = strstr(uri, "topicexpression");
    char *separator = word ? word + strlen("topicexpression") : NULL;
    if (separator && g_ascii_ispunct(*separator))
        *separator = '/';
    char *slash = strrchr(uri, '/');
    if (slash)
        *slash = '\0';

    const char *stem = slash ? uri : "", *ending = slash ? slash + 1 : uri;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (wsn_spelling_distance(ending, endings[i].name) <= endings[i].slips &&
            is_stem_of(stem, endings[i].dialect))
            return endings[i].dialect;
    return WSN_FOREIGN;
}

wsn_dialect wsn_dialect_read(const char *uri)
{
    if (!uri)
        return WSN_UNSTATED;
    for (wsn_dialect dialect = 0; uris[dialect]; dialect++)
        if (strcmp(uri, uris[dialect]) == 0)
            return dialect;
    if (strlen(uri) > MAX_URI_BYTES)
        return WSN_FOREIGN;
    g_autofree char *lower = g_ascii_strdown(uri, -1);
    return guess(g_strstrip(lower));
}

const char *wsn_dialect_uri(wsn_dialect dialect)
{
    return uris[dialect];
}

wsn_status wsn_dialect_refuse(const char *uri, wsn_reason reason, const char *what,
                              wsn_dialect advice, wsn_error *err)
{
    if (g_str_equal(uri, "?"))
        return wsn_fail(err, reason, "The Dialect is still the placeholder \"?\": write %s.",
                        uris[advice]);
    return wsn_fail(err, reason, "\"%.200s\" is not a known dialect for %s: use one such as %s.",
                    uri, what, uris[advice]);
}
