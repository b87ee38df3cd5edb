/* write_set.c: writing TopicSet documents. */
#include "base/names.h"
#include "topic/declared.h"

/* The elements that have been started and not ended. */
typedef struct {
    GString *out;
    const wsn_topic_set *set;
    size_t depth;
    wsn_step steps[WSN_PATH_MAX_LEVELS];
} writer;

static size_t shared_steps(const wsn_topic *a, const wsn_topic *b)
{
    size_t count = 0;
    while (count < a->count && count < b->count &&
           wsn_span_equal(wsn_path_step(a, count), wsn_path_step(b, count)))
        count++;
    return count;
}

/* Each topic comes just before those below it. */
static int compare_topics(const void *a, const void *b)
{
    const wsn_topic *one = *(wsn_topic *const *)a, *other = *(wsn_topic *const *)b;
    size_t shared = shared_steps(one, other);
    if (shared == one->count || shared == other->count)
        return one->count - other->count;
    wsn_span left = wsn_path_step(one, shared), right = wsn_path_step(other, shared);
    int order = memcmp(left.at, right.at, MIN(left.length, right.length));
    return order ? order : (int)left.length - (int)right.length;
}

static void append_name(GString *out, const wsn_step *step)
{
    g_string_append_printf(out, "%.*s%s%.*s", WSN_SPAN(step->prefix),
                           step->prefix.length ? ":" : "", WSN_SPAN(step->name));
}

static void end_elements(writer *w, size_t depth)
{
    while (w->depth > depth) {
        g_string_append(w->out, "</");
        append_name(w->out, &w->steps[--w->depth]);
        g_string_append_c(w->out, '>');
    }
}

static void start_element(writer *w, const wsn_topic *topic)
{
    size_t index = w->depth++;
    bool is_marked = w->depth == topic->count;
    const wsn_declared *node = wsn_topic_set_find(w->set, wsn_path_head(topic, w->depth));
    wsn_draft draft;
    wsn_path_to_draft(node ? node->topic : topic, &draft);
    const wsn_step *step = &draft.steps[index];
    w->steps[index] = *step;

    g_string_append_c(w->out, '<');
    append_name(w->out, step);
    if (step->uri.length) {
        g_autofree char *uri = g_strndup(step->uri.at, step->uri.length);
        g_string_append_printf(w->out, " xmlns:%.*s=\"", WSN_SPAN(step->prefix));
        wsn_xml_append_text(w->out, uri);
        g_string_append_c(w->out, '"');
    }
    g_string_append(w->out, is_marked ? " wstop:topic=\"true\"" : "");

    /* A topic that is only passed through may be one that the reader has no right to. */
    bool is_described = node && (is_marked || !node->is_member);
    g_string_append(w->out, is_described && node->attributes ? node->attributes : "");
    g_string_append_c(w->out, '>');
    g_string_append(w->out, is_described && node->description ? node->description->str : "");
}

void wsn_topic_set_append_document(GString *out, const wsn_topic_set *set, const GPtrArray *topics)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(topics->len);
    for (guint i = 0; i < topics->len; i++)
        if (wsn_path_fits_xml(topics->pdata[i]))
            g_ptr_array_add(sorted, topics->pdata[i]);
    g_ptr_array_sort(sorted, compare_topics);

    writer w = { .out = out, .set = set };
    g_string_append(out, "<wstop:TopicSet xmlns:wstop=\"" WSN_NS_WSTOP "\">");
    for (guint i = 0; i < sorted->len; i++) {
        const wsn_topic *topic = sorted->pdata[i];
        end_elements(&w, i ? shared_steps(sorted->pdata[i - 1], topic) : 0);
        while (w.depth < topic->count)
            start_element(&w, topic);
    }
    end_elements(&w, 0);
    g_string_append(out, "</wstop:TopicSet>");
}
