/* field.h: a key of a .cfg file, and the member of a struct that its value goes to. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef enum {
    WSN_FIELD_TEXT,     /* char *; NULL if empty */
    WSN_FIELD_FILE,     /* char *: a readable file, relative to the conf folder; NULL if empty */
    WSN_FIELD_LIST,     /* char **: items between commas; NULL if there are none */
    WSN_FIELD_FLAG,     /* bool */
    WSN_FIELD_CHOICE,   /* an enum: the index among `choices` */
    WSN_FIELD_COUNT,    /* an integer of any width */
    WSN_FIELD_SIZE,     /* the same, in bytes */
    WSN_FIELD_DURATION, /* the same, in milliseconds */
} wsn_field_type;

typedef struct {
    const char *key; /* NULL ends a table */
    wsn_field_type type;
    size_t offset, width;
    const char *fallback; /* the default, as it would be written */
    const char *help;

    const char *choices; /* with | between them */
    int64_t min, max;    /* of a number; a `max` of 0 leaves it to the width */

    /* Judges a text, or each item of a list. May be NULL. */
    wsn_status (*check)(const char *text, wsn_error *err);

    bool is_live; /* a reload applies it */
} wsn_field;

#define WSN_MEMBER(type, member) offsetof(type, member), sizeof(((type *)0)->member)

const wsn_field *wsn_field_find(const wsn_field *table, const char *key);

/* Sets the member of `base`. Fails as WSN_BAD_CONFIG, saying what to write instead. */
wsn_status wsn_field_set(const wsn_field *field, void *base, const char *text, const char *folder,
                         wsn_error *err);

bool wsn_field_equal(const wsn_field *field, const void *a, const void *b);

/* Gives each member of a zeroed `base` its default; and frees what the members own. */
void wsn_fields_init(const wsn_field *table, void *base);
void wsn_fields_clear(const wsn_field *table, void *base);

/* Fails as WSN_BAD_CONFIG with: cannot be "TEXT"; write ADVICE. */
wsn_status wsn_refuse_value(const char *text, const char *advice, wsn_error *err);
