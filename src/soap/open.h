/* open.h: a value in a generated struct. All zeros means that its element is absent. */
#pragma once

#include <libxml/tree.h>
#include <stdbool.h>

struct wsn_open {
    /* In a request that the skeleton has read: the element, in the request's tree. */
    const xmlNode *node;

    /* For writing, set one of these. XML goes out as it is, so it must stand alone. */
    const char *content; /* what goes between the tags */
    const char *element; /* the whole element, for one with attributes */
    bool is_nil;
};
