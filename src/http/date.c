#include "http/date.h"

#include <curl/curl.h>

bool wsn_http_date_parse(const char *text, int64_t *time_ms)
{
    *time_ms = (int64_t)curl_getdate(text, NULL) * 1000;
    return *time_ms >= 0;
}
