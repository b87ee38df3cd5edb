#include <stdio.h>

#include "base/id.h"
#include "cmd/wsnctl/admin.h"

static void print_verdict(const json_t *verdict, const char *words)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "NAME", "name", NULL },
        { "CREATED", "created", NULL },
        { "FILTER", "filters", ctl_as_filters },
        { "CONSUMER", "address", NULL },
        { "WHY", "why", NULL },
        { 0 },
    };
    const json_t *shown = json_object_get(verdict, "subscriptions");
    json_int_t count = ctl_number(verdict, "count");
    if (count == 0)
        return;
    printf("\n%s %lld:\n", words, count);
    ctl_print_table(shown, columns);
    if ((size_t)count > json_array_size(shown))
        puts("and more: raise --limit, or name one with --resource");
}

static void print_message(const json_t *message, const char *realm)
{
    const char *topic = ctl_text(message, "topic");
    ctl_say("A message on %s, in the realm %s", topic ? topic : "no topic", realm);
    if (ctl_text(message, "refusal"))
        ctl_say("It would be refused: %s", ctl_text(message, "refusal"));
    else if (ctl_number(json_object_get(message, "reached"), "count") == 0)
        puts("It would reach nobody.");
    if (ctl_text(message, "near_miss"))
        ctl_say("A near miss: %s", ctl_text(message, "near_miss"));
    print_verdict(json_object_get(message, "reached"), "It would reach");
    print_verdict(json_object_get(message, "undecided"), "It would be a dead letter for");
    print_verdict(json_object_get(message, "missed"), "It would miss");
}

static wsn_status explain(ctl_call *call, wsn_error *err)
{
    g_autoptr(GString) xml = NULL;
    wsn_id id;
    if (wsn_id_parse(call->operand, &id) || g_str_has_prefix(call->operand, "urn:uuid:"))
        json_object_set_new(call->parameters, "message", json_string(call->operand));
    else
        WSN_TRY(ctl_read_input(call->operand, &xml, err));

    g_autoptr(json_t) answer = NULL;
    WSN_TRY(ctl_link_ask(call->link,
                         &(ctl_request){ "POST", "/api/explain", call->parameters, .xml = xml },
                         &answer, err));
    if (ctl_printed_json(call, answer))
        return WSN_OK;
    const json_t *messages = json_object_get(answer, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        if (i > 0)
            putchar('\n');
        print_message(json_array_get(messages, i), ctl_text(answer, "realm"));
    }
    return WSN_OK;
}

const ctl_admin_command ctl_explain = {
    { "explain", "FILE | MESSAGE-ID",
      "Say whom a Notify or a stored message would reach now, and why not the others",
      "  wsnctl explain notify.xml\n"
      "  wsnctl explain MESSAGE-ID --resource audit",
      ctl_admin_run },
    (const ctl_action[]){ { "", "FILE", "realm resource limit", explain }, { 0 } },
};
