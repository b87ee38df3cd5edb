/* table.h: the API's JSON as text for people. Control characters never reach the terminal. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef struct {
    const char *heading;
    const char *member;                   /* such as backlog, or message.id */
    char *(*format)(const json_t *value); /* NULL shows it as it is */
} ctl_column;

/* `columns` ends with zeros. A column that is empty in every row is left out. */
void ctl_print_table(const json_t *items, const ctl_column *columns);

/* A line for each member that has a value. */
void ctl_print_members(const json_t *object);

/* One line. */
void ctl_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Formats, whose results the caller frees. */
char *ctl_as_text(const json_t *value);
char *ctl_as_age(const json_t *time);
char *ctl_as_seconds(const json_t *count);
char *ctl_as_size(const json_t *bytes);
char *ctl_as_excerpt(const json_t *text);
char *ctl_as_filters(const json_t *filters);

const char *ctl_text(const json_t *object, const char *member);  /* or NULL */
json_int_t ctl_number(const json_t *object, const char *member); /* or 0 */
