#include "topic/pattern.h"

#include "base/names.h"
#include "topic/prefixes.h"
#include "topic/query.h"
#include "topic/syntax.h"

enum {
    MAX_KEY_BYTES = 65536 /* of all the paths of one pattern */
};

/* There may be 100,000 of these, so each is one block, apart from its paths. After those come its
 * text and its bindings, each with a NUL, and then an empty string. */
struct wsn_pattern {
    atomic_uint references;
    uint16_t count;
    uint8_t dialect;
    wsn_xpath *query; /* in place of paths */
    wsn_path *paths[];
};

const char *const wsn_pattern_dialects[] = {
    WSN_DIALECT_SIMPLE, WSN_DIALECT_CONCRETE,     WSN_DIALECT_FULL,
    WSN_DIALECT_XPATH,  WSN_DIALECT_CONCRETE_SET, NULL,
};

typedef struct {
    GPtrArray *paths;
    size_t key_bytes;
    GString *text;
    wsn_prefixes prefixes;
    wsn_dialect fits;
    bool is_xpath_too;
} builder;

static wsn_status add_path(builder *b, const wsn_draft *draft, wsn_error *err)
{
    wsn_path *path;
    WSN_TRY(wsn_path_new(draft, &path, err));
    g_ptr_array_add(b->paths, path);
    b->key_bytes += strlen(wsn_topic_key(path)) + 2;
    if (b->key_bytes > MAX_KEY_BYTES)
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "A topic expression may be at most %d bytes long, with its namespaces.",
                        MAX_KEY_BYTES);
    return WSN_OK;
}

/* In `p://x`, x may be a root of p. */
static wsn_status add_from_root(builder *b, wsn_draft *draft, wsn_error *err)
{
    const wsn_step *first = &draft->steps[2];
    bool is_qualified = first->prefix.length || first->uri.length;
    if (is_qualified && !(first->uri.length && wsn_span_equal(first->uri, draft->steps[0].uri)))
        return WSN_OK;
    draft->steps[0].name = first->name;
    draft->count -= 2;
    memmove(&draft->steps[1], &draft->steps[3], (draft->count - 1) * sizeof *first);
    WSN_TRY(add_path(b, draft, err));
    wsn_path *path = b->paths->pdata[b->paths->len - 1];
    path->is_implied = true;
    return WSN_OK;
}

static wsn_status add_branch(builder *b, wsn_branch *branch, wsn_error *err)
{
    for (size_t i = 0; i < branch->draft.count; i++) {
        wsn_step *step = &branch->draft.steps[i];
        wsn_span prefix;
        if (!wsn_prefixes_choose(&b->prefixes, step, &prefix))
            return wsn_prefixes_refuse(err);
        step->prefix = prefix;
    }
    if (b->text->len) {
        g_string_append_c(b->text, '|');
        b->fits = MAX(b->fits, WSN_CONCRETE_SET);
    }
    wsn_branch_append(b->text, branch);
    b->fits = MAX(b->fits, branch->fits);
    b->is_xpath_too &= !branch->from_any_level;

    WSN_TRY(add_path(b, &branch->draft, err));
    return branch->from_any_level ? add_from_root(b, &branch->draft, err) : WSN_OK;
}

/* Two passes, so that no prefix that we invent is one that a later branch uses. */
static wsn_status read_branches(builder *b, wsn_path_reader start, wsn_error *err)
{
    wsn_branch branch;
    for (wsn_path_reader reader = start; reader.at;) {
        WSN_TRY(wsn_path_reader_next(&reader, &branch, err));
        wsn_prefixes_reserve(&b->prefixes, &branch.draft);
    }
    for (wsn_path_reader reader = start; reader.at;) {
        WSN_TRY(wsn_path_reader_next(&reader, &branch, err));
        WSN_TRY(add_branch(b, &branch, err));
    }
    return WSN_OK;
}

static wsn_dialect proper_dialect(wsn_dialect stated, const builder *b)
{
    if (stated >= b->fits && (stated <= WSN_FULL || (stated == WSN_XPATH && b->is_xpath_too)))
        return stated;
    return b->fits == WSN_CONCRETE_SET ? WSN_FULL : b->fits;
}

static wsn_pattern *new_pattern(wsn_dialect dialect, size_t count, size_t text_bytes)
{
    wsn_pattern *pattern = g_malloc0(sizeof *pattern + count * sizeof(wsn_path *) + text_bytes);
    atomic_init(&pattern->references, 1);
    pattern->count = (uint16_t)count;
    pattern->dialect = (uint8_t)dialect;
    return pattern;
}

static void append_string(GString *out, wsn_span text)
{
    g_string_append_c(out, '\0');
    g_string_append_len(out, text.at, (gssize)text.length);
}

static wsn_status parse_paths(wsn_path_reader reader, wsn_pattern **out, wsn_error *err)
{
    g_autoptr(GPtrArray) paths = wsn_topics_new();
    g_autoptr(GString) text = g_string_new(NULL);
    builder b = { .paths = paths, .text = text, .is_xpath_too = true };
    WSN_TRY(read_branches(&b, reader, err));
    for (size_t i = 0; i < b.prefixes.count; i++) {
        if (b.prefixes.at[i].uri.length) {
            append_string(text, b.prefixes.at[i].prefix);
            append_string(text, b.prefixes.at[i].uri);
        }
    }

    wsn_pattern *pattern =
        new_pattern(proper_dialect(reader.dialect, &b), paths->len, text->len + 2);
    for (guint i = 0; i < paths->len; i++)
        pattern->paths[i] = wsn_topic_ref(paths->pdata[i]);
    memcpy((void *)(pattern->paths + pattern->count), text->str, text->len);
    *out = pattern;
    return WSN_OK;
}

/* Petals' clients put tests of attributes under Full. */
static bool may_be_xpath(const wsn_path_reader *reader)
{
    return reader->dialect == WSN_XPATH || strstr(reader->at, "[@") ||
           (reader->dialect == WSN_UNSTATED && strpbrk(reader->at, "[("));
}

wsn_status wsn_pattern_parse(const wsn_expression *expression, const wsn_topic_set *set,
                             wsn_pattern **out, wsn_error *err)
{
    wsn_path_reader reader;
    WSN_TRY(wsn_path_reader_start(&reader, expression, set, err));
    wsn_status status = parse_paths(reader, out, err);
    if (status == WSN_OK || !may_be_xpath(&reader))
        return status;

    wsn_xpath *query;
    WSN_TRY(wsn_query_parse(expression, set, &query, err));
    *out = new_pattern(WSN_XPATH, 0, 0);
    (*out)->query = query;
    return WSN_OK;
}

wsn_pattern *wsn_pattern_ref(const wsn_pattern *pattern)
{
    wsn_pattern *shared = (wsn_pattern *)pattern;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void wsn_pattern_unref(wsn_pattern *pattern)
{
    if (!pattern || atomic_fetch_sub(&pattern->references, 1) > 1)
        return;
    for (size_t i = 0; i < pattern->count; i++)
        wsn_topic_unref(pattern->paths[i]);
    wsn_xpath_unref(pattern->query);
    g_free(pattern);
}

const char *wsn_pattern_dialect(const wsn_pattern *pattern)
{
    return wsn_dialect_uri(pattern->dialect);
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

wsn_expression *wsn_pattern_to_expression(const wsn_pattern *pattern)
{
    if (pattern->query) {
        wsn_expression *expression = wsn_expression_copy(wsn_xpath_expression(pattern->query));
        expression->dialect = g_strdup(WSN_DIALECT_XPATH);
        return expression;
    }

    const char *text = (const char *)(pattern->paths + pattern->count);
    wsn_expression *expression = wsn_expression_new(wsn_pattern_dialect(pattern), text);
    for (const char *prefix = after(text); *prefix; prefix = after(after(prefix)))
        wsn_expression_bind(expression, prefix, after(prefix));
    return expression;
}

size_t wsn_pattern_path_count(const wsn_pattern *pattern)
{
    return pattern->count;
}

const wsn_topic *wsn_pattern_path(const wsn_pattern *pattern, size_t index)
{
    return pattern->paths[index];
}

guint wsn_pattern_hash(const wsn_pattern *pattern)
{
    guint hash = pattern->query ? wsn_xpath_hash(pattern->query) : 0;
    for (size_t i = 0; i < pattern->count; i++)
        hash = hash * 31 + g_str_hash(wsn_topic_key(pattern->paths[i]));
    return hash;
}

bool wsn_pattern_equal(const wsn_pattern *a, const wsn_pattern *b)
{
    if (a->dialect != b->dialect || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!g_str_equal(wsn_topic_key(a->paths[i]), wsn_topic_key(b->paths[i])))
            return false;
    return !a->query || wsn_xpath_equal(a->query, b->query);
}

const wsn_topic *wsn_pattern_topic(const wsn_pattern *pattern)
{
    return pattern->count == 1 && pattern->paths[0]->is_concrete ? pattern->paths[0] : NULL;
}

static bool overlaps_path(const wsn_pattern *pattern, const wsn_path *path)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (wsn_path_overlaps(pattern->paths[i], path))
            return true;
    return false;
}

wsn_status wsn_pattern_test(const wsn_pattern *pattern, const wsn_topic_set *set,
                            const wsn_topic *topic, unsigned long budget, bool *matches,
                            wsn_error *err)
{
    if (pattern->query)
        return wsn_query_selects(pattern->query, set, topic, budget, matches, err);
    *matches = overlaps_path(pattern, topic);
    return WSN_OK;
}

bool wsn_pattern_matches(const wsn_pattern *pattern, const wsn_topic_set *set,
                         const wsn_topic *topic)
{
    bool matches = false;
    return wsn_pattern_test(pattern, set, topic, WSN_XPATH_BUDGET, &matches, NULL) == WSN_OK &&
           matches;
}

bool wsn_pattern_overlaps(const wsn_pattern *a, const wsn_pattern *b)
{
    for (size_t i = 0; i < b->count; i++)
        if (overlaps_path(a, b->paths[i]))
            return true;
    return a->query || b->query;
}

static wsn_status admit_path(const wsn_path *path, const wsn_topic_set *set, wsn_error *err)
{
    if (path->is_concrete)
        return wsn_topic_set_admit(set, path, err);
    size_t named = 0;
    while (*wsn_path_name(path, named).at != '*')
        named++;
    return named ? wsn_topic_set_admit_head(set, path, named, err) : WSN_OK;
}

static bool selects_any_declared(const wsn_pattern *pattern, const wsn_topic_set *set)
{
    bool selects = wsn_pattern_topic(pattern);
    if (pattern->query)
        wsn_query_selects(pattern->query, set, NULL, WSN_XPATH_BUDGET, &selects, NULL);
    for (guint i = 0; !selects && i < set->topics->len; i++)
        selects = overlaps_path(pattern, set->topics->pdata[i]);
    return selects;
}

wsn_status wsn_pattern_admit(const wsn_pattern *pattern, const wsn_topic_set *set, wsn_error *err)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (!pattern->paths[i]->is_implied)
            WSN_TRY(admit_path(pattern->paths[i], set, err));
    if (!set->is_fixed || selects_any_declared(pattern, set))
        return WSN_OK;

    g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(pattern);
    return wsn_fail(err, WSN_TOPIC_NOT_SUPPORTED,
                    "\"%.200s\" selects no declared topic, and the topic set is fixed.",
                    expression->text);
}
