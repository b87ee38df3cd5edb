/* log.h: lines for the operator, handed to the host's callback. */
#pragma once

#include "base/id.h"

/* A plain value: copy it, and set `realm` in the copy. A NULL `write` discards. */
typedef struct {
    wsn_log_fn write;
    void *context;
    wsn_log_level level; /* the least severe that is written */
    const char *realm;
} wsn_log;

/* Control characters and invalid UTF-8 are escaped, so callers' text may be an argument.
 * The password of any URL in the line is hidden. */
void wsn_log_write(const wsn_log *log, wsn_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The same, about a resource, a message or both. Either id may be NULL. */
void wsn_log_about(const wsn_log *log, wsn_log_level level, const wsn_id *resource,
                   const wsn_id *message, const char *format, ...) G_GNUC_PRINTF(5, 6);
