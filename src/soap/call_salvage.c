#include "soap/call_salvage.h"

#include <string.h>

#include "soap/call_fault.h"

/* Each message is parsed within the rest of the envelope, so these bound the work. */
enum {
    MAX_MESSAGES = 1024,
    MAX_FRAME_BYTES = 16 * 1024,
};

/* Where each message starts, and then where the last one ends. */
static GArray *find_messages(const wsn_http_response *response)
{
    g_autoptr(GRegex) tag =
        g_regex_new("<(/?)(?:[\\w.-]{1,64}:)?NotificationMessage[\\s>]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(int));
    int start, end, last_end = 0;

    g_regex_match_full(tag, response->body, (gssize)response->body_bytes, 0, 0, &match, NULL);
    for (; g_match_info_matches(match) && bounds->len < MAX_MESSAGES;
         g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (response->body[start + 1] == '/')
            last_end = end;
        else
            g_array_append_val(bounds, start);
    }
    return g_array_append_val(bounds, last_end);
}

/* Parses `messages` in the place of those from `start` to `end`. */
static bool parse_instead(const wsn_http_response *response, size_t start, size_t end,
                          wsn_http_piece messages, xmlDoc **out)
{
    g_autoptr(GString) text = g_string_new_len(response->body, (gssize)start);
    g_string_append_len(text, messages.bytes, (gssize)messages.size);
    g_string_append_len(text, response->body + end, (gssize)(response->body_bytes - end));

    const wsn_http_response mended = { .content_type = response->content_type,
                                       .body = text->str,
                                       .body_bytes = text->len };
    return wsn_response_parse(&mended, out, NULL) == WSN_OK;
}

bool wsn_response_salvage(const wsn_http_response *response, xmlDoc **out, size_t *spoiled_count)
{
    g_autoptr(GArray) found = find_messages(response);
    const int *bounds = &g_array_index(found, int, 0);
    guint count = found->len - 1;
    size_t start = (size_t)bounds[0], end = (size_t)bounds[count];
    if (count == 0 || bounds[count] <= bounds[count - 1] ||
        response->body_bytes - (end - start) > MAX_FRAME_BYTES)
        return false;

    g_autoptr(GString) sound = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        wsn_http_piece message = { response->body + bounds[i],
                                   (size_t)(bounds[i + 1] - bounds[i]) };
        g_autoptr(xmlDoc) alone = NULL;
        if (parse_instead(response, start, end, message, &alone))
            g_string_append_len(sound, message.bytes, (gssize)message.size);
        else
            ++*spoiled_count;
    }
    return parse_instead(response, start, end, (wsn_http_piece){ sound->str, sound->len }, out);
}
