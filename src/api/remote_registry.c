#include <string.h>

#include "api/listing.h"
#include "api/registry.h"
#include "api/remote.h"
#include "base/names.h"
#include "http/address.h"

static void on_done(void *context, const wsn_error *err, const wsn_answer *answer G_GNUC_UNUSED)
{
    wsn_done_finish(((wsn_remote_question *)context)->done, err, NULL);
}

static char *address_in(const xmlNode *body, const char *reference)
{
    const xmlNode *address = wsn_xml_child(wsn_xml_child(body, NULL, reference), NULL, "Address");
    return address ? wsn_xml_text(address) : g_strdup("");
}

static void on_registered(void *context, const wsn_error *err, const wsn_answer *answer)
{
    const wsn_remote_question *asked = context;
    if (err) {
        wsn_done_fail(asked->done, err);
        return;
    }
    g_autofree char *own = address_in(answer->body, "PublisherRegistrationReference");
    g_autofree char *given = address_in(answer->body, "ConsumerReference");
    g_autofree char *url = wsn_address_mend(given, asked->remote->broker.address);
    g_autofree wsn_registration *made = g_new(wsn_registration, 1);
    const char *slash = strrchr(own, '/');
    wsn_id id;
    if (!slash || !wsn_id_parse(slash + 1, &id) ||
        g_strlcpy(made->publish_url, url, sizeof made->publish_url) >= sizeof made->publish_url) {
        wsn_done_failf(asked->done, WSN_BAD_REQUEST,
                       "look-up needs a wsnd, and this broker has registered the publisher as %s",
                       own);
        return;
    }
    g_strlcpy(made->id, wsn_id_format(&id).text, sizeof made->id);
    wsn_done_succeed(asked->done, g_steal_pointer(&made));
}

static void start_adding(void *context)
{
    wsn_remote_question *asked = context;
    wsn_call_register(wsn_remote_call(asked, on_registered), asked->subject);
}

static wsn_status add(wsn_form *form, const wsn_particulars *publisher, wsn_registration *out,
                      wsn_error *err)
{
    g_autofree wsn_registration *made = NULL;
    WSN_TRY(wsn_remote_ask(form, start_adding, publisher, &made, err));
    *out = *made;
    return WSN_OK;
}

static void start_renewing(void *context)
{
    wsn_remote_question *asked = context;
    wsn_call_renew_registration(wsn_remote_call(asked, on_done), asked->subject);
}

static wsn_status renew(wsn_form *form, const wsn_particulars *renewal, wsn_error *err)
{
    return wsn_remote_ask(form, start_renewing, renewal, NULL, err);
}

/* A registration's address lies beside the broker's. */
static void start_ending(void *context)
{
    wsn_remote_question *asked = context;
    const wsn_particulars *which = asked->subject;
    g_autofree char *path =
        g_strconcat(wsn_resource_folder(WSN_REGISTRATION), "/", which->id, NULL);
    g_autofree char *address = wsn_address_mend(path, asked->remote->broker.address);
    wsn_call call = wsn_remote_call(asked, on_done);
    call.to = &(wsn_reference){ .address = address };
    wsn_call_destroy_registration(call);
}

static wsn_status end(wsn_form *form, const wsn_particulars *which, wsn_error *err)
{
    return wsn_remote_ask(form, start_ending, which, NULL, err);
}

typedef struct {
    const wsn_particulars *wanted;
    const char *after;
    GPtrArray *entries;
} page;

static void on_page(void *context, const wsn_error *err, const wsn_answer *answer)
{
    const wsn_remote_question *asked = context;
    const page *filled = asked->subject;
    if (err) {
        wsn_done_fail(asked->done, err);
        return;
    }
    for (const xmlNode *child = answer->body->children; child; child = child->next) {
        if (!wsn_xml_is(child, WSN_NS_WSND, "Registration"))
            continue;
        GString *text = g_string_new(NULL);
        wsn_xml_append_element(text, child);
        g_ptr_array_add(filled->entries, g_string_free(text, false));
    }
    const xmlNode *next = wsn_xml_child(answer->body, WSN_NS_WSND, "Next");
    wsn_done_succeed(asked->done, next ? wsn_xml_text(next) : NULL);
}

static void start_finding(void *context)
{
    wsn_remote_question *asked = context;
    const page *wanted = asked->subject;
    wsn_call_find_registrations(wsn_remote_call(asked, on_page), wanted->wanted, wanted->after);
}

static wsn_status find(wsn_form *form, const wsn_particulars *wanted, char **cursor,
                       GPtrArray *entries, wsn_error *err)
{
    g_autofree char *after = g_steal_pointer(cursor);
    return wsn_remote_ask(form, start_finding, &(page){ wanted, after, entries }, cursor, err);
}

/* A prefix that only the broker knows would match nothing here. */
static wsn_status parse_topic(wsn_form *form G_GNUC_UNUSED, const wsn_expression *topic,
                              wsn_pattern **out, wsn_error *err)
{
    g_auto(GStrv) pieces = g_regex_split_simple(WSN_PREFIX_REGEX, topic->text, 0, 0);
    for (char **piece = pieces; piece[0] && piece[1]; piece += 2)
        if (!wsn_expression_uri(topic, piece[1]))
            return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                            "a watch must know what the prefix %s stands for; write {URI} in its "
                            "place, or set prefix.%s",
                            piece[1], piece[1]);
    return wsn_pattern_parse(topic, NULL, out, err);
}

const wsn_registry_ops wsn_remote_registry = { add, renew, end, find, parse_topic };
