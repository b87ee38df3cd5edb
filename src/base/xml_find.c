#include <string.h>

#include "base/xml.h"

bool wsn_xml_is(const xmlNode *node, const char *uri, const char *name)
{
    if (!node || node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name) != 0)
        return false;
    return !uri || strcmp(node->ns ? (const char *)node->ns->href : "", uri) == 0;
}

xmlNode *wsn_xml_child(const xmlNode *parent, const char *uri, const char *name)
{
    for (xmlNode *child = parent ? parent->children : NULL; child; child = child->next)
        if (wsn_xml_is(child, uri, name))
            return child;
    return NULL;
}

static char *trimmed_adopt(xmlChar *text)
{
    char *copy = text ? g_strstrip(g_strdup((const char *)text)) : NULL;
    xmlFree(text);
    return copy;
}

char *wsn_xml_text(const xmlNode *node)
{
    return trimmed_adopt(xmlNodeGetContent(node));
}

char *wsn_xml_attribute(const xmlNode *element, const char *uri, const char *name)
{
    if (!uri)
        return trimmed_adopt(xmlGetProp(element, BAD_CAST name));
    return trimmed_adopt(xmlGetNsProp(element, BAD_CAST name, *uri ? BAD_CAST uri : NULL));
}
