/* xml.h: reading XML safely, finding things in it, and writing pieces of it. */
#pragma once

#include <libxml/tree.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

enum {
    WSN_XML_MAX_DEPTH = 1024
};

typedef struct {
    unsigned max_depth;   /* 0 for the most: WSN_XML_MAX_DEPTH */
    const char *encoding; /* from a Content-Type, or NULL; a BOM overrides it */

    /* Of elements, attributes, comments and the like, which take over 100 bytes each in the tree;
     * or 0. With `keeps_beginning`, more is no failure: the tree ends there. */
    size_t max_nodes;
    bool keeps_beginning;
} wsn_xml_options;

/* Parses with this thread's parser: no DTD, nothing fetched, at most 1,024 attributes on an
 * element, 512 namespace declarations in scope and 2,048 bytes in the name of one.
 * `options` may be NULL. The tree must be used and freed on this thread. Fails as
 * WSN_BAD_REQUEST or WSN_TOO_LARGE, with the line and column. */
wsn_status wsn_xml_parse(const char *bytes, size_t size, const wsn_xml_options *options,
                         xmlDoc **out, wsn_error *err);

/* The same checks, without making the tree. */
wsn_status wsn_xml_check(const char *bytes, size_t size, const wsn_xml_options *options,
                         wsn_error *err);

/* Whether `node` is that element. A NULL `uri` matches any namespace; "" matches none. */
bool wsn_xml_is(const xmlNode *node, const char *uri, const char *name);

/* The first child element that wsn_xml_is() accepts, or NULL. `parent` may be NULL. */
xmlNode *wsn_xml_child(const xmlNode *parent, const char *uri, const char *name);

/* The text within `node`, or of its attribute (NULL if absent), trimmed. The caller frees. */
char *wsn_xml_text(const xmlNode *node);
char *wsn_xml_attribute(const xmlNode *element, const char *uri, const char *name);

/* Appends `element` in UTF-8 so that it stands alone: canonically the same, comments included,
 * with every namespace binding in scope declared on it. */
void wsn_xml_append_element(GString *out, const xmlNode *element);

/* Whether `text`, if it has no control characters, is UTF-8 that an XML document may hold. */
bool wsn_xml_can_hold(const char *text);

/* Appends `text` escaped for content or a double-quoted attribute. Bytes that XML cannot hold
 * become U+FFFD. */
void wsn_xml_append_text(GString *out, const char *text);
