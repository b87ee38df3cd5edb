#include "support/dead_letters.h"

#include "base/xml.h"
#include "store/archive.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void skip_written(void *context, const wsn_record *record, bool is_news)
{
}

static void skip_removed(void *context, wsn_key key, const char *kind, const char *why,
                         bool is_news)
{
}

static void skip_topic(void *context, const wsn_message *message)
{
}

static void skip_claim(void *context, const wsn_queue_state *state)
{
}

static GArray *read_letters(const char *folder)
{
    static const wsn_store_feed feed = { .record_written = skip_written,
                                         .record_removed = skip_removed,
                                         .topic_found = skip_topic,
                                         .claimed = skip_claim };
    const wsn_store_options options = { .location = "sqlite",
                                        .data_folder = folder,
                                        .realm = "business",
                                        .limits.dead_letter_max_age_ms = INT32_MAX };
    wsn_store *store = NULL;
    GArray *letters = NULL;
    wsn_error err;
    if (wsn_store_open(&options, &store, &err) != WSN_OK ||
        wsn_store_start(store, &feed, NULL, &err) != WSN_OK ||
        wsn_archive_tidy(store, &err) != WSN_OK ||
        wsn_archive_list_dead(store, &(wsn_dead_selection){ 0 },
                              (wsn_page_limit){ 10000, INT32_MAX }, &letters, &err) != WSN_OK)
        test_fail("cannot read the dead letters: %s", err.text);
    wsn_store_close(store);
    return letters;
}

const wire *dead_letters(test_daemon *daemon)
{
    if (daemon->should_run)
        daemon_stop(daemon);
    g_autoptr(GArray) letters = read_letters(daemon->data);
    g_autoptr(GString) text = g_string_new("<letters>");
    for (guint i = 0; i < letters->len; i++) {
        const wsn_dead_letter *letter = &g_array_index(letters, wsn_dead_letter, i);
        g_string_append(text, "<letter reason=\"");
        wsn_xml_append_text(text, letter->reason);
        g_string_append_printf(text, "\">%s</letter>", letter->message->payload);
    }
    return wire_of(g_string_append(text, "</letters>")->str);
}

const char *dead_payloads(test_daemon *daemon)
{
    return xpath_all(dead_letters(daemon), "//letter");
}
