#include "soap/envelope_trail.h"

#include <inttypes.h>
#include <string.h>

#include "base/names.h"

enum {
    /* Far above any hop limit: the engine must see a long trail to report it as a loop. */
    MAX_HOPS_BYTES = 4096
};

static void append_id(GString *out, const char *before, const wsn_id *id)
{
    g_string_append(out, before);
    g_string_append(out, wsn_id_format(id).text);
}

void wsn_trail_append(GString *out, const wsn_message *message, const char *broker,
                      wsn_position position)
{
    append_id(out, "<wsnd:Message id=\"", &message->id);
    if (wsn_id_is_set(&message->origin))
        append_id(out, "\" origin=\"", &message->origin);
    g_string_append(out, "\" hops=\"");
    wsn_trail_append_hops(out, message, broker);
    if (position != 0)
        g_string_append_printf(out, "\" position=\"%" PRId64, position);
    g_string_append(out, "\"/>");
}

void wsn_trail_append_hops(GString *out, const wsn_message *message, const char *broker)
{
    if (message->hops) {
        g_string_append(out, message->hops);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, broker);
}

void wsn_trail_clear(wsn_trail *trail)
{
    g_clear_pointer(&trail->hops, g_free);
}

static wsn_status parse_id(const char *text, const char *what, wsn_id *out, wsn_error *err)
{
    if (text && !wsn_id_parse(text, out))
        return wsn_fail(err, WSN_BAD_REQUEST, "a forwarded message's %s, \"%.60s\", is not a UUID",
                        what, text);
    return WSN_OK;
}

static wsn_status parse_hops(const char *text, char **out, wsn_error *err)
{
    if (strlen(text) > MAX_HOPS_BYTES)
        return wsn_fail(err, WSN_BAD_REQUEST, "a forwarded message's hops exceed %d bytes",
                        MAX_HOPS_BYTES);

    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);
    g_autoptr(GString) hops = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        wsn_id hop;
        if (**word == '\0')
            continue;
        WSN_TRY(parse_id(*word, "hop", &hop, err));
        append_id(hops, hops->len ? " " : "", &hop);
    }
    *out = hops->len ? g_strdup(hops->str) : NULL;
    return WSN_OK;
}

wsn_status wsn_trail_parse(const char *id, const char *origin, const char *hops, wsn_trail *out,
                           wsn_error *err)
{
    *out = (wsn_trail){ 0 };
    WSN_TRY(parse_id(id, "id", &out->id, err));
    out->origin = out->id;
    WSN_TRY(parse_id(origin, "origin", &out->origin, err));
    return hops ? parse_hops(hops, &out->hops, err) : WSN_OK;
}

static wsn_status read_entry(const xmlNode *entry, wsn_trail *out, wsn_error *err)
{
    g_autofree char *id = wsn_xml_attribute(entry, "", "id");
    g_autofree char *origin = wsn_xml_attribute(entry, "", "origin");
    g_autofree char *hops = wsn_xml_attribute(entry, "", "hops");
    g_autofree char *position = wsn_xml_attribute(entry, "", "position");

    WSN_TRY(wsn_trail_parse(id, origin, hops, out, err));
    out->position = position ? g_ascii_strtoll(position, NULL, 10) : 0;
    return WSN_OK;
}

wsn_status wsn_trail_read(const xmlNode *header, size_t count, GArray **out, wsn_error *err)
{
    const xmlNode *element = wsn_xml_child(header, WSN_NS_WSND, "Trail");
    *out = NULL;
    if (!element)
        return WSN_OK;

    g_autoptr(GArray) trails = g_array_new(FALSE, FALSE, sizeof(wsn_trail));
    g_array_set_clear_func(trails, (GDestroyNotify)wsn_trail_clear);
    for (const xmlNode *entry = element->children; entry; entry = entry->next) {
        wsn_trail trail;
        if (!wsn_xml_is(entry, WSN_NS_WSND, "Message"))
            continue;
        WSN_TRY(read_entry(entry, &trail, err));
        g_array_append_val(trails, trail);
    }
    if (trails->len != count)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the Trail header lists %u messages and the Body holds %zu; make them "
                        "agree, or leave the header out",
                        trails->len, count);
    *out = g_steal_pointer(&trails);
    return WSN_OK;
}
