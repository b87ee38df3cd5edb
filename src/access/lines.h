/* lines.h: reading the users and rules files as editors save them. Only for src/access. */
#pragma once

#include "base/error.h"

/* The lines as they stand, without a BOM or their ends. Sets `*out` to NULL if there is no such
 * file. Fails as WSN_BAD_CONFIG. For g_strfreev(). */
wsn_status wsn_lines_read(const char *path, char ***out, wsn_error *err);

/* `line` without its comment and its outer blanks, or NULL if it is not UTF-8. The caller frees. */
char *wsn_line_content(const char *line);

/* May change `content`, which is not empty. */
typedef wsn_status (*wsn_line_parser)(void *context, char *content, wsn_error *err);

/* Parses every line that has content, even after one has failed. Fails with the first failure, and
 * adds each one's text to `problems` unless that is NULL. Texts start with file and line. */
wsn_status wsn_lines_parse(const char *path, char **lines, wsn_line_parser parse, void *context,
                           GPtrArray *problems, wsn_error *err);
