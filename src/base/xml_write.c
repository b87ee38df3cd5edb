/* libxml2's serialiser would need a copy of the subtree to add the inherited bindings, and does
 * not escape namespace names. Every payload passes through here. */
#include <string.h>

#include "base/xml.h"

#define SPECIAL_IN_CONTENT "&<>\r"
#define SPECIAL_IN_ATTRIBUTE "&<>\r\"\n\t"

static const char *escape_of(char special)
{
    switch (special) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\r':
        return "&#13;";
    case '\n':
        return "&#10;";
    default:
        return "&#9;";
    }
}

static void append_bytes(GString *out, const void *bytes, size_t count)
{
    /* Most pieces are a few bytes, for which GLib's general insert costs more than the copy. */
    if (out->len + count >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)count);
        return;
    }
    memcpy(out->str + out->len, bytes, count);
    out->len += count;
    out->str[out->len] = '\0';
}

static void append(GString *out, const void *text)
{
    append_bytes(out, text, strlen(text));
}

static void append_escaped(GString *out, const void *unescaped, const char *specials)
{
    for (const char *text = unescaped;; text++) {
        size_t plain = strcspn(text, specials);
        append_bytes(out, text, plain);
        text += plain;
        if (!*text)
            return;
        append(out, escape_of(*text));
    }
}

bool wsn_xml_can_hold(const char *text)
{
    return g_utf8_validate(text, -1, NULL) && !strstr(text, "\xEF\xBF\xBE") &&
           !strstr(text, "\xEF\xBF\xBF");
}

void wsn_xml_append_text(GString *out, const char *text)
{
    while (*text) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '&' &&
               text[plain] != '<' && text[plain] != '>' && text[plain] != '"')
            plain++;
        append_bytes(out, text, plain);
        text += plain;
        if (!*text)
            return;
        gunichar c = g_utf8_get_char_validated(text, -1);
        bool is_valid = g_unichar_validate(c);
        if (c < 0x80 && strchr(SPECIAL_IN_ATTRIBUTE, (int)c))
            append(out, escape_of(*text));
        else
            g_string_append_unichar(out, is_valid && c >= ' ' && (c | 1) != 0xFFFF ? c : 0xFFFD);
        text = is_valid ? g_utf8_next_char(text) : text + 1;
    }
}

static void append_name(GString *out, const xmlNs *ns, const xmlChar *name)
{
    if (ns && ns->prefix) {
        append(out, ns->prefix);
        append(out, ":");
    }
    append(out, name);
}

static void append_binding(GString *out, const xmlNs *ns)
{
    append(out, " xmlns");
    if (ns->prefix) {
        append(out, ":");
        append(out, ns->prefix);
    }
    append(out, "=\"");
    append_escaped(out, ns->href, SPECIAL_IN_ATTRIBUTE);
    append(out, "\"");
}

static void append_inherited_bindings(GString *out, const xmlNode *element)
{
    for (const xmlNode *above = element->parent; above && above->type == XML_ELEMENT_NODE;
         above = above->parent)
        for (const xmlNs *ns = above->nsDef; ns; ns = ns->next)
            if (*ns->href && xmlSearchNs(element->doc, (xmlNode *)element, ns->prefix) == ns)
                append_binding(out, ns);
}

static void append_attribute(GString *out, const xmlAttr *attribute)
{
    append(out, " ");
    append_name(out, attribute->ns, attribute->name);
    append(out, "=\"");
    for (const xmlNode *part = attribute->children; part; part = part->next)
        append_escaped(out, part->content, SPECIAL_IN_ATTRIBUTE);
    append(out, "\"");
}

static void append_node(GString *out, const xmlNode *node);

static void append_element(GString *out, const xmlNode *element, bool is_top)
{
    append(out, "<");
    append_name(out, element->ns, element->name);
    for (const xmlNs *ns = element->nsDef; ns; ns = ns->next)
        append_binding(out, ns);
    if (is_top)
        append_inherited_bindings(out, element);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        append_attribute(out, attribute);
    if (!element->children) {
        append(out, "/>");
        return;
    }
    append(out, ">");
    for (const xmlNode *child = element->children; child; child = child->next)
        append_node(out, child);
    append(out, "</");
    append_name(out, element->ns, element->name);
    append(out, ">");
}

static void append_node(GString *out, const xmlNode *node)
{
    const char *content = node->content ? (const char *)node->content : "";
    if (node->type == XML_ELEMENT_NODE)
        append_element(out, node, false);
    else if (node->type == XML_COMMENT_NODE)
        g_string_append_printf(out, "<!--%s-->", content);
    else if (node->type == XML_PI_NODE)
        g_string_append_printf(out, "<?%s %s?>", (const char *)node->name, content);
    else
        append_escaped(out, content, SPECIAL_IN_CONTENT);
}

void wsn_xml_append_element(GString *out, const xmlNode *element)
{
    append_element(out, element, true);
}
