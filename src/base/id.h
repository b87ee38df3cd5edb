/* id.h: unguessable ids, written as version 4 UUIDs (122 random bits). */
#pragma once

#include "base/error.h"

typedef struct {
    uint8_t bytes[16];
} wsn_id;

typedef struct {
    char text[37];
} wsn_id_text;

wsn_id wsn_id_random(void);
bool wsn_id_parse(const char *text, wsn_id *out);

/* For use within one expression: printf("%s", wsn_id_format(&id).text). */
wsn_id_text wsn_id_format(const wsn_id *id);

/* An id of all zeros stands for "none". */
bool wsn_id_is_set(const wsn_id *id);

/* GHashFunc and GEqualFunc for pointers to wsn_id. */
guint wsn_id_hash(gconstpointer id);
gboolean wsn_id_equal(gconstpointer a, gconstpointer b);
