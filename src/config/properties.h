/* properties.h: the syntax of every .cfg file: Java properties in UTF-8.
 *
 * Unlike Java, it ignores a BOM and blanks at the end of a line, and refuses a backslash before a
 * letter or digit that has no meaning rather than dropping it. */
#pragma once

#include "config/findings.h"

typedef struct {
    char *key, *value;
    char *place; /* "FILE:LINE", a variable or an option */
} wsn_property;

/* An empty array of wsn_property, which frees them. */
GPtrArray *wsn_properties_new(void);
void wsn_properties_add(GPtrArray *properties, const char *key, const char *value,
                        const char *place);

/* The properties in order, repeated keys included. A faulty line is a finding, and is left out. */
GPtrArray *wsn_properties_parse(const char *bytes, size_t size, const char *file,
                                wsn_findings *findings);
