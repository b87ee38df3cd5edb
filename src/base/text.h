/* text.h: making other people's text fit to show. */
#pragma once

#include <glib.h>

/* `text` on one line of valid UTF-8, with control characters as \xNN. The caller frees. */
char *wsn_text_printable(const char *text);

/* `text` with *** for the password of each URL in it, and for the values of query parameters with
 * names such as token or client_secret. The caller frees. */
char *wsn_text_without_passwords(const char *text);
