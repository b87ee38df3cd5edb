#include "topic/path.h"

#include "base/names.h"

wsn_span wsn_path_head(const wsn_path *path, size_t count)
{
    return (wsn_span){ wsn_topic_key(path), path->steps[count - 1].end };
}

wsn_span wsn_path_step(const wsn_path *path, size_t index)
{
    size_t start = index ? path->steps[index - 1].end + 1U : 0;
    return (wsn_span){ wsn_topic_key(path) + start, path->steps[index].end - start };
}

wsn_span wsn_path_name(const wsn_path *path, size_t index)
{
    size_t start = path->steps[index].name;
    return (wsn_span){ wsn_topic_key(path) + start, path->steps[index].end - start };
}

wsn_span wsn_path_qualifier(const wsn_path *path, size_t index)
{
    wsn_span step = wsn_path_step(path, index);
    step.length -= wsn_path_name(path, index).length;
    return step;
}

bool wsn_path_fits_xml(const wsn_path *path)
{
    for (size_t i = 0; i < path->count; i++) {
        wsn_span qualifier = wsn_path_qualifier(path, i);
        if ((qualifier.length && *qualifier.at != '{') ||
            g_ascii_isdigit(*wsn_path_name(path, i).at))
            return false;
    }
    return true;
}

static bool is_gap(const wsn_path *path, size_t index)
{
    return index < path->count && wsn_span_is(wsn_path_step(path, index), "**");
}

static bool steps_overlap(const wsn_path *a, size_t i, const wsn_path *b, size_t j)
{
    if (wsn_span_is(wsn_path_step(a, i), "*") || wsn_span_is(wsn_path_step(b, j), "*"))
        return true;
    wsn_span one = wsn_path_name(a, i), other = wsn_path_name(b, j);
    return wsn_span_equal(wsn_path_qualifier(a, i), wsn_path_qualifier(b, j)) &&
           (wsn_span_is(one, "*") || wsn_span_is(other, "*") || wsn_span_equal(one, other));
}

bool wsn_path_overlaps(const wsn_path *a, const wsn_path *b)
{
    if (a->is_concrete && b->is_concrete)
        return g_str_equal(wsn_topic_key(a), wsn_topic_key(b));

    /* reached[i % 2][j]: i steps of `a` and j steps of `b` can stand for the same levels. */
    bool reached[2][WSN_PATH_MAX_STEPS + 2] = { { true } };
    for (size_t i = 0; i <= a->count; i++) {
        bool *row = reached[i % 2], *next = reached[(i + 1) % 2];
        memset(next, 0, b->count + 1U);
        for (size_t j = 0; j <= b->count; j++) {
            if (!row[j])
                continue;
            if (is_gap(a, i) || is_gap(b, j))
                row[j + 1] = next[j] = true;
            else if (i < a->count && j < b->count && steps_overlap(a, i, b, j))
                next[j + 1] = true;
        }
    }
    return reached[a->count % 2][b->count];
}

guint wsn_path_hash_names(gconstpointer pointer)
{
    const wsn_path *path = pointer;
    guint hash = 0;
    for (size_t i = 0; i < path->count; i++) {
        wsn_span name = wsn_path_name(path, i);
        hash = hash * 33 + '/';
        for (size_t at = 0; at < name.length; at++)
            hash = hash * 33 + (guchar)name.at[at];
    }
    return hash;
}

gboolean wsn_path_equal_names(gconstpointer a, gconstpointer b)
{
    const wsn_path *one = a, *other = b;
    if (one->count != other->count)
        return false;
    for (size_t i = 0; i < one->count; i++)
        if (!wsn_span_equal(wsn_path_name(one, i), wsn_path_name(other, i)))
            return false;
    return true;
}

void wsn_path_to_draft(const wsn_topic *topic, wsn_draft *draft)
{
    const char *text = wsn_topic_text(topic);
    draft->count = topic->count;
    for (size_t i = 0; i < topic->count; i++) {
        wsn_span qualifier = wsn_path_qualifier(topic, i);
        wsn_step *step = &draft->steps[i];
        step->name = wsn_path_name(topic, i);
        step->prefix = (wsn_span){ text, qualifier.length ? strcspn(text, ":") : 0 };
        step->uri = (wsn_span){ qualifier.at + 1, *qualifier.at == '{' ? qualifier.length - 2 : 0 };
        text += strcspn(text, "/") + 1;
    }
}

bool wsn_is_protocol_namespace(const char *uri)
{
    static const char *const stems[] = {
        "http://docs.oasis-open.org/wsn/",
        "http://docs.oasis-open.org/wsrf/",
        "http://schemas.xmlsoap.org/",
        "http://www.onvif.org/ver10/events/wsdl",
        WSN_NS_SOAP12,
        WSN_NS_WSA,
        WSN_NS_WSND,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
        if (g_str_has_prefix(uri, stems[i]))
            return true;
    return false;
}
