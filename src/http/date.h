/* date.h: the times in HTTP headers. */
#pragma once

#include "base/error.h"

/* Sets milliseconds since 1970. False if it is in none of HTTP's forms. */
bool wsn_http_date_parse(const char *text, int64_t *time_ms);
