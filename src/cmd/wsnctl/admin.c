#include "cmd/wsnctl/admin.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    PAGE_ITEMS = 1000
};

/* Each is the API's parameter of the same name. One without a `value` is a flag. */
static const struct {
    const char *name, *value, *help;
} options[] = {
    { "realm", "NAME", "Only this realm" },
    { "search", "TEXT", "Only those that mention this" },
    { "state", "STATE", "Only those that are active, paused, failing or behind" },
    { "resource", "ID", "Only for this subscription or pull point, by id or name" },
    { "letter", "NUMBER", "Only this dead letter" },
    { "before", "TIME", "Only those that died before this time, or this long ago" },
    { "all", NULL, "Every dead letter" },
    { "to", "ID", "Redeliver to this subscription instead" },
    { "topic", "TOPIC", "Only messages on this topic" },
    { "since", "TIME", "From this time (2026-05-01T09:30:00Z), or this long ago (15m, 2h, 7d)" },
    { "until", "TIME", "Up to this time, or this long ago" },
    { "unmatched", NULL, "Only messages that no subscription wanted" },
    { "discard", NULL, "Give the backlog up, instead of making it dead letters" },
    { "node", "NAME", "This node, instead of the one that is asked" },
    { "limit", "N", "List at most this many" },
};

#define OPTION_COUNT G_N_ELEMENTS(options)

typedef struct {
    char **texts[OPTION_COUNT];
    gboolean flags[OPTION_COUNT], wants_json;
    GOptionEntry entries[OPTION_COUNT + 2];
} choices;

static void choices_clear(choices *chosen)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        g_strfreev(chosen->texts[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choices, choices_clear)

static bool takes(const ctl_action *action, const char *option)
{
    g_auto(GStrv) names = g_strsplit(action->options, " ", -1);
    return g_strv_contains((const char *const *)names, option);
}

static void offer(choices *chosen, const ctl_action *actions)
{
    GOptionEntry *entry = chosen->entries;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const ctl_action *action = actions;
        while (action->name && !takes(action, options[i].name))
            action++;
        if (action->name)
            *entry++ = (GOptionEntry){
                .long_name = options[i].name,
                .arg = options[i].value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                .arg_data = options[i].value ? (void *)&chosen->texts[i] : &chosen->flags[i],
                .description = options[i].help,
                .arg_description = options[i].value,
            };
    }
    *entry = (GOptionEntry){
        "json", 0, 0, G_OPTION_ARG_NONE, &chosen->wants_json, "Print JSON, for scripts", NULL
    };
}

/* The API takes an empty parameter for an absent one, which would select more than was meant. */
static bool is_value(const char *text)
{
    return *text && g_utf8_validate(text, -1, NULL);
}

static int read_options(const ctl_command *command, const ctl_action *action, const choices *chosen,
                        json_t *parameters)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const char *name = options[i].name;
        if (!chosen->flags[i] && !chosen->texts[i])
            continue;
        if (!takes(action, name))
            return ctl_misused(command, "%s does not take --%s", action->name, name);
        if (chosen->texts[i] && (chosen->texts[i][1] || !is_value(chosen->texts[i][0])))
            return ctl_misused(command, "--%s takes one value, in UTF-8 and not empty", name);
        json_object_set_new(parameters, name,
                            json_string(chosen->flags[i] ? "true" : chosen->texts[i][0]));
    }
    const char *limit = ctl_text(parameters, "limit");
    if (limit && !g_ascii_string_to_signed(limit, 10, 1, INT32_MAX, NULL, NULL))
        return ctl_misused(command, "--limit takes a number from 1 up");
    return CTL_OK;
}

static bool read_operands(const ctl_action *action, char **operands, json_t *parameters)
{
    g_auto(GStrv) names = g_strsplit(action->operands, " ", -1);
    if (g_strv_length(names) != g_strv_length(operands))
        return false;
    for (size_t i = 0; names[i]; i++) {
        bool is_parameter = g_ascii_islower(names[i][0]);
        if (is_parameter ? !is_value(operands[i]) : !*operands[i])
            return false;
        if (is_parameter)
            json_object_set_new(parameters, names[i], json_string(operands[i]));
    }
    return true;
}

/* Moves `*operands` past the action's name, if that is there. */
static const ctl_action *choose_action(const ctl_action *actions, char ***operands)
{
    for (const ctl_action *action = actions; action->name; action++)
        if (*action->name && g_strcmp0(action->name, **operands) == 0) {
            ++*operands;
            return action;
        }
    return actions;
}

int ctl_admin_run(const ctl_command *command, char **arguments)
{
    const ctl_action *actions = ((const ctl_admin_command *)command)->actions;
    g_auto(choices) chosen = { 0 };
    g_auto(ctl_link) link;
    offer(&chosen, actions);
    ctl_link_init(&link);
    g_auto(GStrv) words =
        ctl_parse(command, arguments,
                  (const GOptionEntry *[]){ chosen.entries, link.entries, NULL }, 0, UINT_MAX);
    if (!words)
        return CTL_MISUSED;

    char **operands = words;
    const ctl_action *action = choose_action(actions, &operands);
    g_autoptr(json_t) parameters = json_object();
    if (!read_operands(action, operands, parameters))
        return ctl_misused(command, "write wsnctl %s %s", command->name, command->operands);
    if (read_options(command, action, &chosen, parameters) != CTL_OK)
        return CTL_MISUSED;

    wsn_error err;
    ctl_call call = { &link, action->name, operands[0], parameters, chosen.wants_json };
    if (ctl_link_open(&link, &err) != WSN_OK || action->run(&call, &err) != WSN_OK)
        return ctl_fail(&err);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CTL_OK;
    wsn_fail(&err, WSN_BAD_REQUEST, "cannot write the output: %s", g_strerror(errno));
    return ctl_fail(&err);
}

bool ctl_printed_json(const ctl_call *call, const json_t *value)
{
    if (call->wants_json) {
        json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        putchar('\n');
    }
    return call->wants_json;
}

wsn_status ctl_list(ctl_call *call, const char *path, const ctl_column *columns, wsn_error *err)
{
    const char *limit_text = ctl_text(call->parameters, "limit");
    size_t limit = limit_text ? g_ascii_strtoull(limit_text, NULL, 10) : SIZE_MAX;
    g_autoptr(json_t) items = json_array();
    bool has_more = true;
    while (has_more && json_array_size(items) < limit) {
        g_autoptr(json_t) page = NULL;
        json_object_set_new(call->parameters, "limit",
                            json_sprintf("%zu", MIN(limit - json_array_size(items), PAGE_ITEMS)));
        WSN_TRY(ctl_link_ask(
            call->link, &(ctl_request){ "GET", path, .parameters = call->parameters }, &page, err));
        json_array_extend(items, json_object_get(page, "items"));
        json_object_set(call->parameters, "after", json_object_get(page, "next"));
        has_more = ctl_text(page, "next");
    }
    if (!ctl_printed_json(call, items))
        ctl_print_table(items, columns);
    fflush(stdout);
    if (has_more)
        fputs("there may be more: raise --limit\n", stderr);
    return WSN_OK;
}

wsn_status ctl_ask_about(ctl_call *call, const char *method, const char *folder, const char *suffix,
                         json_t **out, wsn_error *err)
{
    g_autofree char *step = g_uri_escape_string(call->operand, NULL, FALSE);
    g_autofree char *path = g_strconcat(folder, step, suffix, NULL);
    return ctl_link_ask(call->link, &(ctl_request){ method, path, .parameters = call->parameters },
                        out, err);
}
