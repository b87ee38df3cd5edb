#include "access/lines.h"

#include <string.h>

static const char bom[] = "\ufeff";
static const char no_break_space[] = "\u00a0";

wsn_status wsn_lines_read(const char *path, char ***out, wsn_error *err)
{
    g_autofree char *bytes = NULL;
    g_autoptr(GError) error = NULL;
    size_t size = 0;
    *out = NULL;
    if (!g_file_get_contents(path, &bytes, &size, &error)) {
        /* A link that leads nowhere must not turn access control off. */
        if (error->code == G_FILE_ERROR_NOENT && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return WSN_OK;
        return wsn_fail(err, WSN_BAD_CONFIG, "%s", error->message);
    }
    if (memchr(bytes, 0, size))
        return wsn_fail(err, WSN_BAD_CONFIG, "%s: this is UTF-16 or not text; save it as UTF-8",
                        path);

    GPtrArray *lines = g_ptr_array_new();
    const char *next = bytes + (g_str_has_prefix(bytes, bom) ? strlen(bom) : 0);
    while (*next) {
        size_t length = strcspn(next, "\r\n");
        g_ptr_array_add(lines, g_strndup(next, length));
        next += length;
        next += *next == '\r';
        next += *next == '\n';
    }
    g_ptr_array_add(lines, NULL);
    *out = (char **)g_ptr_array_free(lines, FALSE);
    return WSN_OK;
}

char *wsn_line_content(const char *line)
{
    g_autoptr(GString) content = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *c = line; *c; c++) {
        bool starts_word = content->len == 0 || g_ascii_isspace(content->str[content->len - 1]);
        if (*c == '#' && starts_word && !is_quoted)
            break;
        is_quoted ^= *c == '"' && (c == line || c[-1] != '\\');
        bool is_pasted_blank = !is_quoted && strncmp(c, no_break_space, 2) == 0;
        g_string_append_c(content, is_pasted_blank ? ' ' : *c);
        c += is_pasted_blank;
    }
    return g_utf8_validate(content->str, -1, NULL) ? g_strdup(g_strstrip(content->str)) : NULL;
}

static wsn_status parse_line(const char *line, wsn_line_parser parse, void *context, wsn_error *err)
{
    g_autofree char *content = wsn_line_content(line);
    if (!content)
        return wsn_fail(err, WSN_BAD_CONFIG, "this is not UTF-8; save the file as UTF-8");
    return *content ? parse(context, content, err) : WSN_OK;
}

wsn_status wsn_lines_parse(const char *path, char **lines, wsn_line_parser parse, void *context,
                           GPtrArray *problems, wsn_error *err)
{
    wsn_status status = WSN_OK;
    for (size_t i = 0; lines[i]; i++) {
        wsn_error problem;
        if (parse_line(lines[i], parse, context, &problem) == WSN_OK)
            continue;
        wsn_error_prefix(&problem, "%s:%zu: ", path, i + 1);
        if (problems)
            g_ptr_array_add(problems, g_strdup(problem.text));
        if (status == WSN_OK)
            status = wsn_fail(err, WSN_BAD_CONFIG, "%s", problem.text);
    }
    return status;
}
