#include "cmd/wsnctl/table.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    EXCERPT_CHARACTERS = 60,
    WIDEST_COLUMN = 70, /* a longer cell shifts its own row, and not all of them */
};

const char *ctl_text(const json_t *object, const char *member)
{
    return json_string_value(json_object_get(object, member));
}

json_int_t ctl_number(const json_t *object, const char *member)
{
    return json_integer_value(json_object_get(object, member));
}

void ctl_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = wsn_text_printable(text);
    puts(printable);
}

char *ctl_as_text(const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY);
}

static char *describe_seconds(long long seconds)
{
    static const struct {
        long long seconds;
        char name;
    } units[] = { { 86400, 'd' }, { 3600, 'h' }, { 60, 'm' }, { 1, 's' } };
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(units); i++)
        if (seconds >= units[i].seconds)
            return g_strdup_printf("%lld%c%lld%c", seconds / units[i].seconds, units[i].name,
                                   seconds % units[i].seconds / units[i + 1].seconds,
                                   units[i + 1].name);
    return g_strdup_printf("%llds", MAX(seconds, 0));
}

char *ctl_as_seconds(const json_t *count)
{
    return describe_seconds(json_integer_value(count));
}

char *ctl_as_age(const json_t *time)
{
    int64_t time_ms = 0;
    wsn_error ignored;
    if (!json_is_string(time) ||
        wsn_time_parse(json_string_value(time), &time_ms, &ignored) != WSN_OK)
        return g_strdup("?");
    return describe_seconds((wsn_wall_ms() - time_ms) / 1000);
}

char *ctl_as_size(const json_t *bytes)
{
    json_int_t count = json_integer_value(bytes);
    if (count < 0)
        return g_strdup("?");
    const char *unit = "KMGTP";
    double size = (double)count / 1024;
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    return g_strdup_printf("%.1f%ciB", size, *unit);
}

char *ctl_as_excerpt(const json_t *text)
{
    char *excerpt = g_strdelimit(ctl_as_text(text), "\r\n\t", ' ');
    for (char *twice; (twice = strstr(excerpt, "  "));)
        memmove(twice, twice + 1, strlen(twice));
    if (g_utf8_strlen(excerpt, -1) > EXCERPT_CHARACTERS)
        g_strlcpy(g_utf8_offset_to_pointer(excerpt, EXCERPT_CHARACTERS - 3), "...", sizeof "...");
    return excerpt;
}

char *ctl_as_filters(const json_t *filters)
{
    GString *out = g_string_new(json_array_size(filters) ? "" : "(all)");
    for (size_t i = 0; i < json_array_size(filters); i++)
        g_string_append_printf(out, "%s%s", i ? " & " : "",
                               ctl_text(json_array_get(filters, i), "text"));
    return g_string_free(out, FALSE);
}

/* NULL if the item has no such value. */
static char *cell_of(const json_t *item, const ctl_column *column)
{
    g_auto(GStrv) steps = g_strsplit(column->member, ".", -1);
    for (char **step = steps; *step; step++)
        item = json_object_get(item, *step);
    if (!item || json_is_null(item))
        return NULL;
    g_autofree char *text = (column->format ? column->format : ctl_as_text)(item);
    return wsn_text_printable(text);
}

static void append_column(GPtrArray *lines, const json_t *items, const ctl_column *column)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(cells, g_strdup(column->heading));
    glong width = 0;
    for (size_t i = 0; i < json_array_size(items); i++) {
        char *cell = cell_of(json_array_get(items, i), column);
        if (cell)
            width = MAX(width, MAX(g_utf8_strlen(cell, -1), (glong)strlen(column->heading)));
        g_ptr_array_add(cells, cell ? cell : g_strdup("-"));
    }
    for (guint i = 0; width > 0 && i < cells->len; i++) {
        glong padding = MIN(width, WIDEST_COLUMN) - g_utf8_strlen(cells->pdata[i], -1);
        g_string_append_printf(lines->pdata[i], "%s%*s", (char *)cells->pdata[i],
                               (int)MAX(padding, 0) + 2, "");
    }
}

void ctl_print_table(const json_t *items, const ctl_column *columns)
{
    if (json_array_size(items) == 0) {
        puts("none");
        return;
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    while (lines->len <= json_array_size(items))
        g_ptr_array_add(lines, g_string_new(NULL));
    for (; columns->heading; columns++)
        append_column(lines, items, columns);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_string_free(lines->pdata[i], FALSE);
        puts(g_strchomp(line));
    }
}

static void print_member(const char *name, const json_t *value)
{
    g_autofree char *text = ctl_as_text(value);
    g_autofree char *label = g_strdelimit(g_strdup(name), "_", ' ');
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++)
        ctl_say("%-18s %s", i ? "" : label, lines[i]);
}

void ctl_print_members(const json_t *object)
{
    json_t *members = (json_t *)object;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const json_t *value = json_object_iter_value(at);
        for (size_t i = 0; i < json_array_size(value); i++)
            print_member(i ? "" : json_object_iter_key(at), json_array_get(value, i));
        if (!json_is_null(value) && !json_is_array(value))
            print_member(json_object_iter_key(at), value);
    }
}
