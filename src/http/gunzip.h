/* gunzip.h: undoes gzip or deflate a slice at a time, so that a loop can do other work between. */
#pragma once

#include "base/error.h"

typedef struct wsn_gunzip wsn_gunzip;

/* `bytes` must outlive it. */
wsn_gunzip *wsn_gunzip_new(const char *bytes, size_t size);
void wsn_gunzip_free(wsn_gunzip *gunzip); /* accepts NULL */

typedef enum {
    WSN_GUNZIP_MORE,
    WSN_GUNZIP_DONE,
    WSN_GUNZIP_CORRUPT,
} wsn_gunzip_progress;

wsn_gunzip_progress wsn_gunzip_step(wsn_gunzip *gunzip);

/* What has come out so far. Borrowed. */
const GString *wsn_gunzip_output(const wsn_gunzip *gunzip);
