#include "topic/topic.h"

#include "base/xml.h"
#include "topic/prefixes.h"

/* Text being put together. What does not fit is counted, but not kept. */
typedef struct {
    size_t length;
    char bytes[3 * WSN_PATH_MAX_BYTES];
} buffer;

static void put(buffer *out, wsn_span text)
{
    if (out->length + text.length <= sizeof out->bytes)
        memcpy(out->bytes + out->length, text.at, text.length);
    out->length += text.length;
}

static void put_char(buffer *out, char c)
{
    put(out, (wsn_span){ &c, 1 });
}

static void put_prefix(buffer *out, wsn_span prefix)
{
    if (prefix.length) {
        put(out, prefix);
        put_char(out, ':');
    }
}

static void put_qualifier(buffer *out, const wsn_step *step)
{
    if (!step->uri.length) {
        put_prefix(out, step->prefix);
        return;
    }
    put_char(out, '{');
    put(out, step->uri);
    put_char(out, '}');
}

static void put_declaration(buffer *out, wsn_span prefix, wsn_span uri)
{
    put(out, wsn_span_of(" xmlns:"));
    put(out, prefix);
    put(out, wsn_span_of("=\""));
    const char *ampersand;
    while ((ampersand = memchr(uri.at, '&', uri.length))) {
        size_t passed = (size_t)(ampersand + 1 - uri.at);
        put(out, (wsn_span){ uri.at, passed });
        put(out, wsn_span_of("amp;"));
        uri = (wsn_span){ ampersand + 1, uri.length - passed };
    }
    put(out, uri);
    put_char(out, '"');
}

/* Puts the text and then the declarations, and returns where those start; or 0 if there are too
 * many prefixes. */
static size_t put_spelling(buffer *out, const wsn_draft *draft)
{
    wsn_prefixes prefixes;
    prefixes.count = 0;
    wsn_prefixes_reserve(&prefixes, draft);
    for (size_t i = 0; i < draft->count; i++) {
        wsn_span prefix;
        if (!wsn_prefixes_choose(&prefixes, &draft->steps[i], &prefix))
            return 0;
        put_prefix(out, prefix);
        put(out, draft->steps[i].name);
        put_char(out, i + 1 < draft->count ? '/' : '\0');
    }

    size_t xmlns_at = out->length;
    for (size_t i = 0; i < prefixes.count; i++)
        if (prefixes.at[i].uri.length)
            put_declaration(out, prefixes.at[i].prefix, prefixes.at[i].uri);
    put_char(out, '\0');
    return xmlns_at;
}

/* Whether a key can hold it as it is, and a start tag can bind a prefix to it. */
static bool is_fit_for_key(wsn_span uri)
{
    if (wsn_span_is(uri, "http://www.w3.org/XML/1998/namespace") ||
        wsn_span_is(uri, "http://www.w3.org/2000/xmlns/"))
        return false;

    bool is_ascii = true;
    for (size_t i = 0; i < uri.length; i++) {
        guchar c = (guchar)uri.at[i];
        if (c < ' ' || c == '{' || c == '}' || c == '"' || c == '<')
            return false;
        is_ascii &= c < 0x80;
    }
    if (is_ascii)
        return true;
    g_autofree char *text = g_strndup(uri.at, uri.length);
    return wsn_xml_can_hold(text);
}

wsn_status wsn_path_new(const wsn_draft *draft, wsn_path **out, wsn_error *err)
{
    buffer text;
    text.length = 0;
    uint16_t offsets[WSN_PATH_MAX_STEPS][2];
    bool is_concrete = true;
    for (size_t i = 0; i < draft->count; i++) {
        const wsn_step *step = &draft->steps[i];
        if (!is_fit_for_key(step->uri))
            return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                            "No topic can be in \"%.*s\": it is not a URI, or it is XML's own.",
                            WSN_SPAN(step->uri));
        is_concrete &= *step->name.at != '*';
        put_qualifier(&text, step);
        offsets[i][0] = (uint16_t)text.length;
        put(&text, step->name);
        offsets[i][1] = (uint16_t)text.length;
        put_char(&text, i + 1 < draft->count ? '/' : '\0');
    }

    size_t key_bytes = text.length - 1;
    size_t xmlns_at = is_concrete ? put_spelling(&text, draft) : key_bytes;
    if (!xmlns_at)
        return wsn_prefixes_refuse(err);
    if (key_bytes > WSN_PATH_MAX_BYTES || text.length > sizeof text.bytes)
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "A topic may be at most %d bytes long, with its namespaces.",
                        WSN_PATH_MAX_BYTES);

    size_t steps_bytes = draft->count * sizeof offsets[0];
    wsn_path *path = g_malloc(sizeof *path + steps_bytes + text.length);
    atomic_init(&path->references, 1);
    path->count = (uint16_t)draft->count;
    path->text_at = (uint16_t)(key_bytes + is_concrete);
    path->xmlns_at = (uint16_t)xmlns_at;
    path->is_concrete = is_concrete;
    path->is_implied = false;
    memcpy(path->steps, offsets, steps_bytes);
    memcpy(path->steps + path->count, text.bytes, text.length);
    *out = path;
    return WSN_OK;
}

wsn_topic *wsn_topic_ref(const wsn_topic *topic)
{
    wsn_topic *shared = (wsn_topic *)topic;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void wsn_topic_unref(wsn_topic *topic)
{
    if (topic && atomic_fetch_sub(&topic->references, 1) == 1)
        g_free(topic);
}

const char *wsn_topic_key(const wsn_topic *topic)
{
    return (const char *)(topic->steps + topic->count);
}

const char *wsn_topic_text(const wsn_topic *topic)
{
    return wsn_topic_key(topic) + topic->text_at;
}

const char *wsn_topic_xmlns(const wsn_topic *topic)
{
    return wsn_topic_key(topic) + topic->xmlns_at;
}

GPtrArray *wsn_topics_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)wsn_topic_unref);
}
