#include "config/properties.h"

#include <string.h>

#define BLANKS " \t\f"

static void free_property(void *data)
{
    wsn_property *property = data;
    g_free(property->key);
    g_free(property->value);
    g_free(property->place);
    g_free(property);
}

GPtrArray *wsn_properties_new(void)
{
    return g_ptr_array_new_with_free_func(free_property);
}

void wsn_properties_add(GPtrArray *properties, const char *key, const char *value,
                        const char *place)
{
    wsn_property *property = g_new(wsn_property, 1);
    *property = (wsn_property){ g_strdup(key), g_strdup(value), g_strdup(place) };
    g_ptr_array_add(properties, property);
}

typedef struct {
    const char *next, *end;
    unsigned line;
} reader;

/* The size of the blank that ends at `end`. No-break spaces come with text pasted from the web. */
static size_t blank_before(const char *start, const char *end)
{
    if (end - start >= 1 && end[-1] && strchr(BLANKS, end[-1]))
        return 1;
    return end - start >= 2 && memcmp(end - 2, "\u00a0", 2) == 0 ? 2 : 0;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && (blank_before(at, at + 1) || (end - at >= 2 && !memcmp(at, "\u00a0", 2))))
        at += (unsigned char)*at < 0x80 ? 1 : 2;
    return at;
}

/* Appends the next line of the file, without the blanks around it. */
static void append_line(reader *in, GString *out)
{
    const char *start = in->next, *end = start;
    while (end < in->end && *end != '\n' && *end != '\r')
        end++;
    bool is_crlf = in->end - end >= 2 && end[0] == '\r' && end[1] == '\n';
    in->next = end == in->end ? end : end + 1 + is_crlf;
    in->line++;

    start = skip_blanks(start, end);
    for (size_t blank; (blank = blank_before(start, end)) > 0;)
        end -= blank;
    g_string_append_len(out, start, end - start);
}

static bool is_continued(const GString *line, size_t from)
{
    size_t backslashes = 0;
    while (line->len - backslashes > from && line->str[line->len - backslashes - 1] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* Reads a line and its continuations. A comment gives an empty line. */
static void read_logical_line(reader *in, GString *line)
{
    g_string_truncate(line, 0);
    append_line(in, line);
    if (line->str[0] == '#' || line->str[0] == '!')
        g_string_truncate(line, 0);
    for (size_t from = 0; is_continued(line, from);) {
        from = g_string_truncate(line, line->len - 1)->len;
        append_line(in, line);
    }
}

static bool read_utf16_unit(const char **at, gunichar *unit)
{
    if ((*at)[0] != '\\' || (*at)[1] != 'u')
        return false;
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit((*at)[i]))
            return false;
        *unit = *unit << 4 | (gunichar)g_ascii_xdigit_value((*at)[i]);
    }
    *at += 6;
    return true;
}

static bool append_unicode_escape(const char **at, GString *out)
{
    gunichar character, low;
    if (!read_utf16_unit(at, &character))
        return false;
    if (character >> 10 == 0xd800 >> 10 && read_utf16_unit(at, &low) && low >> 10 == 0xdc00 >> 10)
        character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
    if (character == 0 || !g_unichar_validate(character))
        return false;
    g_string_append_unichar(out, character);
    return true;
}

static bool append_escape(const char **at, GString *out)
{
    static const char letters[] = "tnrf", meanings[] = "\t\n\r\f";
    char escaped = (*at)[1];
    if (escaped == 'u')
        return append_unicode_escape(at, out);

    const char *letter = strchr(letters, escaped);
    if (!escaped || (!letter && g_ascii_isalnum(escaped)))
        return false;
    g_string_append_c(out, letter ? meanings[letter - letters] : escaped);
    *at += 2;
    return true;
}

/* The text from `*at` up to the end or, of a key, a separator. NULL if an escape is faulty. */
static char *unescape(const char **at, bool is_key)
{
    g_autoptr(GString) out = g_string_new(NULL);
    while (**at && !(is_key && (strchr("=:" BLANKS, **at) || g_str_has_prefix(*at, "\u00a0")))) {
        if (**at != '\\')
            g_string_append_c(out, *(*at)++);
        else if (!append_escape(at, out))
            return NULL;
    }
    return g_string_free(g_steal_pointer(&out), false);
}

static void parse_line(const GString *line, const char *place, GPtrArray *properties,
                       wsn_findings *findings)
{
    if (!g_utf8_validate_len(line->str, line->len, NULL)) {
        wsn_findings_error(findings, place, "this line is not UTF-8 text; save the file as UTF-8");
        return;
    }

    const char *at = line->str, *end = at + line->len;
    g_autofree char *key = unescape(&at, true);
    at = skip_blanks(at, end);
    if (*at == '=' || *at == ':')
        at = skip_blanks(at + 1, end);
    g_autofree char *value = key ? unescape(&at, false) : NULL;

    if (!value)
        wsn_findings_error(findings, place,
                           "a backslash here starts no known escape; write \\\\ for a backslash, "
                           "or \\u and four hex digits for a character");
    else if (!*key)
        wsn_findings_error(findings, place, "the key is missing; write KEY = VALUE");
    else
        wsn_properties_add(properties, key, value, place);
}

GPtrArray *wsn_properties_parse(const char *bytes, size_t size, const char *file,
                                wsn_findings *findings)
{
    GPtrArray *properties = wsn_properties_new();
    if (memchr(bytes, 0, size)) {
        wsn_findings_error(findings, file, "this is UTF-16 or not text; save the file as UTF-8");
        return properties;
    }

    reader in = { bytes, bytes + size, 0 };
    if (size >= 3 && memcmp(bytes, "\ufeff", 3) == 0)
        in.next += 3;
    g_autoptr(GString) line = g_string_new(NULL);
    while (in.next < in.end) {
        unsigned number = in.line + 1;
        read_logical_line(&in, line);
        if (line->len > 0) {
            g_autofree char *place = g_strdup_printf("%s:%u", file, number);
            parse_line(line, place, properties, findings);
        }
    }
    return properties;
}
