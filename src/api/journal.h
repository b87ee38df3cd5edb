/* journal.h: passes log entries to the host, each with its line in the configured format. */
#pragma once

#include "base/lock.h"
#include "config/config.h"

typedef struct {
    wsn_log_fn write;
    void *context;
    _Atomic wsn_log_format format;
    wsn_log log; /* for the parts; it points at the journal, which must not move */
} wsn_journal;

/* Loads a configuration, sets the journal up as that says, and logs the findings there. */
wsn_status wsn_journal_open(wsn_journal *journal, const wsn_options *options,
                            const wsn_config_source *source, wsn_config **out, wsn_error *err);

/* Passes a formatted line to `report`, which may be NULL, without passwords or controls. */
void wsn_tell(wsn_line_fn report, void *context, const char *format, ...) G_GNUC_PRINTF(3, 4);
