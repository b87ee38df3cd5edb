#include "config/field.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int64_t factor;
} unit;

static const unit count_units[] = { { "", 1 }, { NULL, 0 } };

static const unit size_units[] = {
    { "", 1 },
    { "B", 1 },
    { "KiB", 1 << 10 },
    { "MiB", 1 << 20 },
    { "GiB", 1 << 30 },
    { "TiB", INT64_C(1) << 40 },
    { "kB", 1000 },
    { "MB", 1000000 },
    { "GB", 1000000000 },
    { "TB", 1000000000000 },
    { NULL, 0 },
};

static const unit duration_units[] = {
    { "ms", 1 },      { "s", 1000 },     { "m", 60000 }, { "min", 60000 },
    { "h", 3600000 }, { "d", 86400000 }, { NULL, 0 },
};

static const struct {
    const unit *units;
    const char *advice, *base_unit;
} number_types[] = {
    [WSN_FIELD_COUNT] = { count_units, "a whole number, in digits only", "" },
    [WSN_FIELD_SIZE] = { size_units, "a size such as 512KiB, 16MiB or 10GiB", " bytes" },
    [WSN_FIELD_DURATION] = { duration_units,
                             "a time with its unit, such as 250ms, 30s, 5m, 24h or 7d", "ms" },
};

const wsn_field *wsn_field_find(const wsn_field *table, const char *key)
{
    for (const wsn_field *field = table; field->key; field++)
        if (strcmp(field->key, key) == 0)
            return field;
    return NULL;
}

wsn_status wsn_refuse_value(const char *text, const char *advice, wsn_error *err)
{
    const char *hint = strchr(text, '#')               ? "; a comment needs a line of its own"
                       : *text == '"' || *text == '\'' ? ", without quotes"
                                                       : "";
    return wsn_fail(err, WSN_BAD_CONFIG, "cannot be \"%.100s\"; write %s%s", text, advice, hint);
}

/* A fraction needs a unit, since 1.000 alone is a thousand in some countries. */
static bool read_number(const char *text, const unit *units, double *out)
{
    size_t digits = strspn(text, "0123456789"), length = digits;
    if (text[digits] == '.')
        length += 1 + strspn(text + digits + 1, "0123456789");
    const char *name = text + length + strspn(text + length, " ");

    if (digits == 0)
        return false;
    *out = g_ascii_strtod(text, NULL);
    for (const unit *u = units; u->name; u++) {
        if (g_ascii_strcasecmp(name, u->name) == 0 && (u->factor > 1 || length == digits)) {
            *out *= (double)u->factor;
            return true;
        }
    }
    return strcmp(text, "0") == 0;
}

static void store_integer(const wsn_field *field, void *member, int64_t value)
{
    if (field->width == sizeof(int32_t))
        *(int32_t *)member = (int32_t)value;
    else
        *(int64_t *)member = value;
}

static wsn_status set_number(const wsn_field *field, void *member, const char *text, wsn_error *err)
{
    double value;
    if (!read_number(text, number_types[field->type].units, &value))
        return wsn_refuse_value(text, number_types[field->type].advice, err);

    /* Leaves room to add times, and to turn milliseconds into microseconds. */
    int64_t widest = field->width == sizeof(int32_t) ? INT32_MAX : INT64_C(1) << 50;
    int64_t max = field->max ? field->max : widest;
    bool is_low = value < (double)field->min;
    if (is_low || value > (double)max)
        return wsn_fail(err, WSN_BAD_CONFIG, "cannot be %.100s; the %s is %" G_GINT64_FORMAT "%s",
                        text, is_low ? "least" : "most", is_low ? field->min : max,
                        number_types[field->type].base_unit);
    store_integer(field, member, (int64_t)value);
    return WSN_OK;
}

static int index_among(const char *choices, const char *text)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", 0);
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], text) == 0)
            return i;
    return -1;
}

static wsn_status set_flag(bool *member, const char *text, wsn_error *err)
{
    int index = index_among("false|true|no|yes|off|on|0|1", text);
    if (index < 0)
        return wsn_refuse_value(text, "true or false", err);
    *member = index % 2;
    return WSN_OK;
}

static wsn_status set_choice(const wsn_field *field, void *member, const char *text, wsn_error *err)
{
    int index = index_among(field->choices, text);
    if (index < 0) {
        g_autoptr(GString) advice = g_string_new(field->choices);
        g_string_replace(advice, "|", " or ", 0);
        return wsn_refuse_value(text, advice->str, err);
    }
    store_integer(field, member, index);
    return WSN_OK;
}

static wsn_status set_text(const wsn_field *field, char **member, const char *text, wsn_error *err)
{
    if (field->check && (*text || *field->fallback))
        WSN_TRY(field->check(text, err));
    g_free(*member);
    *member = *text ? g_strdup(text) : NULL;
    return WSN_OK;
}

static wsn_status set_file(char **member, const char *text, const char *folder, wsn_error *err)
{
    g_autofree char *path = *text ? g_canonicalize_filename(text, folder) : NULL;
    if (path && access(path, R_OK) != 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "names %s, which cannot be read: %s", path,
                        g_strerror(errno));
    g_free(*member);
    *member = g_steal_pointer(&path);
    return WSN_OK;
}

static wsn_status set_list(const wsn_field *field, char ***member, const char *text, wsn_error *err)
{
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    bool is_empty = true;
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item))
            continue;
        if (field->check)
            WSN_TRY(field->check(*item, err));
        g_strv_builder_add(kept, *item);
        is_empty = false;
    }
    g_strfreev(*member);
    *member = is_empty ? NULL : g_strv_builder_end(kept);
    return WSN_OK;
}

wsn_status wsn_field_set(const wsn_field *field, void *base, const char *text, const char *folder,
                         wsn_error *err)
{
    void *member = (char *)base + field->offset;
    switch (field->type) {
    case WSN_FIELD_TEXT:
        return set_text(field, member, text, err);
    case WSN_FIELD_FILE:
        return set_file(member, text, folder, err);
    case WSN_FIELD_LIST:
        return set_list(field, member, text, err);
    case WSN_FIELD_FLAG:
        return set_flag(member, text, err);
    case WSN_FIELD_CHOICE:
        return set_choice(field, member, text, err);
    default:
        return set_number(field, member, text, err);
    }
}

static bool owns_text(const wsn_field *field)
{
    return field->type == WSN_FIELD_TEXT || field->type == WSN_FIELD_FILE;
}

bool wsn_field_equal(const wsn_field *field, const void *a, const void *b)
{
    const void *x = (const char *)a + field->offset, *y = (const char *)b + field->offset;
    if (owns_text(field))
        return g_strcmp0(*(char *const *)x, *(char *const *)y) == 0;
    if (field->type != WSN_FIELD_LIST)
        return memcmp(x, y, field->width) == 0;

    const char *const *first = *(const char *const *const *)x;
    const char *const *second = *(const char *const *const *)y;
    return first && second ? g_strv_equal(first, second) : first == second;
}

void wsn_fields_init(const wsn_field *table, void *base)
{
    for (const wsn_field *field = table; field->key; field++) {
        wsn_status status = wsn_field_set(field, base, field->fallback, NULL, NULL);
        g_assert(status == WSN_OK);
    }
}

void wsn_fields_clear(const wsn_field *table, void *base)
{
    for (const wsn_field *field = table; field->key; field++) {
        void *member = (char *)base + field->offset;
        if (owns_text(field))
            g_clear_pointer((char **)member, g_free);
        else if (field->type == WSN_FIELD_LIST)
            g_clear_pointer((char ***)member, g_strfreev);
    }
}
