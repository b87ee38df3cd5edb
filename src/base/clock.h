/* clock.h: the two clocks, and XML Schema's dateTime and duration. */
#pragma once

#include "base/error.h"

/* Milliseconds since 1970, UTC. It may jump: schedule by the steady clock. */
int64_t wsn_wall_ms(void);
int64_t wsn_steady_ms(void);

/* A time of the wall clock, on the steady one, as the two stand now. */
int64_t wsn_steady_at(int64_t wall_ms);

typedef struct {
    char text[32];
} wsn_time_text;

/* UTC with `Z`, and with milliseconds unless they are zero. */
wsn_time_text wsn_time_format(int64_t time_ms);

/* An xsd:dateTime. No zone means UTC. Fractions round up. Fails as WSN_BAD_REQUEST. */
wsn_status wsn_time_parse(const char *text, int64_t *time_ms, wsn_error *err);

/* Adds an xsd:duration to `start_ms`. Fails as WSN_BAD_REQUEST if it is malformed or the
 * result lies outside the years 1 to 9999. */
wsn_status wsn_time_add_duration(int64_t start_ms, const char *duration, int64_t *time_ms,
                                 wsn_error *err);
