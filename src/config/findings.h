/* findings.h: all that is wrong with a configuration, so that it can be told at once. */
#pragma once

#include "base/log.h"

typedef struct wsn_findings wsn_findings;

wsn_findings *wsn_findings_new(void);
void wsn_findings_free(wsn_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_findings, wsn_findings_free)

/* `place` is "FILE:LINE", a variable or an option; NULL if the text says where. */
void wsn_findings_error(wsn_findings *findings, const char *place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void wsn_findings_warn(wsn_findings *findings, const char *place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

size_t wsn_findings_error_count(const wsn_findings *findings);

/* Logs each finding. If any is an error, fails as WSN_BAD_CONFIG with the first. */
wsn_status wsn_findings_report(const wsn_findings *findings, const wsn_log *log, wsn_error *err);

/* The candidate (strings) that `word` is most likely a slip for, or NULL. */
const char *wsn_closest_word(const char *word, const GPtrArray *candidates);
