#include "cmd/wsnctl/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

int ctl_fail(const wsn_error *err)
{
    g_autofree char *text = wsn_text_printable(err->text);
    fprintf(stderr, "wsnctl: %s\n", text);
    return wsn_error_status(err) == WSN_UNAVAILABLE ? CTL_UNAVAILABLE : CTL_FAILED;
}

int ctl_misused(const ctl_command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "wsnctl: %s; see wsnctl %s --help\n", text, command->name);
    return CTL_MISUSED;
}

char **ctl_parse(const ctl_command *command, char **arguments, const GOptionEntry *const *tables,
                 unsigned min, unsigned max)
{
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL },
        { 0 },
    };
    g_autofree char *program = g_strconcat("wsnctl ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_set_prgname(program);

    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    for (const GOptionEntry *const *table = tables; *table; table++)
        g_option_context_add_main_entries(context, *table, NULL);
    g_option_context_add_main_entries(context, rest, NULL);

    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &copy, &error)) {
        ctl_misused(command, "%s", error->message);
        return NULL;
    }
    unsigned count = operands ? g_strv_length(operands) : 0;
    if (count < min || count > max) {
        ctl_misused(command, "write wsnctl %s %s", command->name, command->operands);
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

wsn_status ctl_read_input(const char *path, GString **out, wsn_error *err)
{
    enum {
        MAX_BYTES = 1 << 29 /* the most that limits.body_bytes can be */
    };
    bool is_named = path && strcmp(path, "-") != 0;
    const char *name = is_named ? path : "standard input";
    FILE *file = is_named ? fopen(path, "rb") : stdin;
    if (!file)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s: %s", name, g_strerror(errno));

    g_autoptr(GString) content = g_string_new(NULL);
    char piece[1 << 16];
    for (size_t size = sizeof piece; size == sizeof piece && content->len <= MAX_BYTES;) {
        size = fread(piece, 1, sizeof piece, file);
        g_string_append_len(content, piece, (gssize)size);
    }
    int failure = ferror(file) ? errno : content->len > MAX_BYTES ? EFBIG : 0;
    if (is_named)
        fclose(file);
    if (failure)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s: %s", name, g_strerror(failure));
    *out = g_steal_pointer(&content);
    return WSN_OK;
}
