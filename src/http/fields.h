/* fields.h: the small texts of HTTP headers and network settings. */
#pragma once

#include "base/error.h"

typedef struct {
    char host[256]; /* without brackets */
    uint16_t port;
    bool has_port;
} wsn_authority;

/* HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. What it accepts is safe in a URL and in XML. */
bool wsn_authority_parse(const char *text, wsn_authority *out);

/* The items between commas or blanks. `text` may be NULL. For g_strfreev(). */
char **wsn_list_split(const char *text);

/* Turns control characters into blanks, so that `text` stays within one header. */
char *wsn_field_flatten(char *text);
