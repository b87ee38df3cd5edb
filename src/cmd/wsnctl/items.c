#include "cmd/wsnctl/items.h"

#include <stdio.h>

void ctl_print_items(const json_t *items, const ctl_column *columns, bool as_json,
                     const char *if_none)
{
    if (as_json) {
        json_dumpf(items, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (json_array_size(items) > 0) {
        ctl_print_table(items, columns);
    } else {
        fprintf(stderr, "wsnctl: %s\n", if_none);
    }
}

char *ctl_as_words(const json_t *list)
{
    GString *words = g_string_new(json_array_size(list) ? "" : "-");
    for (size_t i = 0; i < json_array_size(list); i++)
        g_string_append_printf(words, "%s%s", i ? " " : "",
                               json_string_value(json_array_get(list, i)));
    return g_string_free(words, false);
}
