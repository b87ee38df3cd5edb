#include <string.h>

#include "base/expression.h"
#include "support/suite.h"

static char *first_child_of(const char *bytes, size_t size, const char *encoding)
{
    g_autoptr(xmlDoc) doc = NULL;
    wsn_error err = { 0 };
    wsn_status status =
        wsn_xml_parse(bytes, size, &(wsn_xml_options){ .encoding = encoding }, &doc, &err);
    ck_assert_msg(status == WSN_OK, "%s", err.text);
    ck_assert_int_eq(wsn_xml_check(bytes, size, &(wsn_xml_options){ .encoding = encoding }, NULL),
                     WSN_OK);
    GString *out = g_string_new(NULL);
    wsn_xml_append_element(out, xmlFirstElementChild(xmlDocGetRootElement(doc)));
    return g_string_free(out, FALSE);
}

static const struct {
    const char *document, *child;
} fragments[] = {
    { "<r xmlns:a='u:a'><c>a:x</c></r>", "<c xmlns:a=\"u:a\">a:x</c>" },
    { "<r xmlns='u:d' xmlns:a='u:1'><c xmlns:a='u:2'/></r>", "<c xmlns:a=\"u:2\" xmlns=\"u:d\"/>" },
    { "<r xmlns='u:d'><c xmlns=''/></r>", "<c xmlns=\"\"/>" },
    { "<r xmlns:a='u:?x&amp;y z'><a:c/></r>", "<a:c xmlns:a=\"u:?x&amp;y z\"/>" },
    { "<r><c v='&amp;&quot;&#10;' xml:lang='fr'/></r>",
      "<c v=\"&amp;&quot;&#10;\" xml:lang=\"fr\"/>" },
    { "<r><c><!-- n --><?p q?><![CDATA[<]]>&#13;\n</c></r>",
      "<c><!-- n --><?p q?>&lt;&#13;\n</c>" },
    { "<r><c>a\r\nb<![CDATA[\r\n]]></c></r>", "<c>a\nb\n</c>" },
};

START_TEST(an_element_stands_alone)
{
    const char *document = fragments[_i].document;
    g_autofree char *child = first_child_of(document, strlen(document), NULL);
    ck_assert_str_eq(child, fragments[_i].child);
}
END_TEST

static const struct {
    const char *prolog, *saved_as, *charset;
} encodings[] = {
    { "", "UTF-8", NULL },
    { "\uFEFF", "UTF-8", "ISO-8859-1" },
    { "\uFEFF", "UTF-16LE", "utf-8" },
    { "\uFEFF<?xml version='1.0' encoding='UTF-16'?>", "UTF-16BE", "utf-16" },
    { "\uFEFF<?xml version='1.0' encoding='utf-8'?>", "UTF-16LE", NULL },
    { "<?xml version='1.0' encoding='ISO-8859-1'?>", "ISO-8859-1", NULL },
    { "<?xml version='1.0' encoding='windows-1252'?>", "WINDOWS-1252", "utf-8" },
    { "", "ISO-8859-1", "iso-8859-1" },
};

static void read_encoded(size_t row, size_t padding_bytes)
{
    g_autofree char *padding = g_strnfill(padding_bytes, ' ');
    g_autofree char *text =
        g_strconcat(encodings[row].prolog, "<r>", padding, "<c>été</c></r>", NULL);
    gsize size = 0;
    g_autofree char *bytes =
        g_convert(text, -1, encodings[row].saved_as, "UTF-8", NULL, &size, NULL);
    g_autofree char *child = first_child_of(bytes, size, encodings[row].charset);
    ck_assert_str_eq(child, "<c>été</c>");
}

/* In pairs, to show that none leaves its encoding in the parser for the next. */
START_TEST(encodings_give_the_same_text)
{
    for (size_t next = 0; next < G_N_ELEMENTS(encodings); next++) {
        read_encoded((size_t)_i, 0);
        read_encoded(next, 3000);
    }
    read_encoded((size_t)_i, 50000);
}
END_TEST

static const struct {
    const char *head, *repeated; /* `#` is the count so far */
    int times;
    const char *tail, *cause;
} refusals[] = {
    { "", "", 0, "", "empty" },
    { "<r><c></r>", "", 0, "", "line 1" },
    { "<r>", "", 0, "", "malformed" },
    { "<!-- only this -->", "", 0, "", "malformed" },
    { "words", "", 0, "", "malformed XML: it does not begin with an element" },
    { "{\"a\": 1}", " ", 20000, "", "malformed XML: it does not begin with an element" },
    { "<r/><r/>", "", 0, "", "malformed" },
    { "<p:r/>", "", 0, "", "prefix p" },
    { "<r>\n\xe9t</r>", "", 0, "", "line 2" },
    { "<?xml version='1.0' encoding='windows-1252'?><r>\x81</r>", "", 0, "", "malformed" },
    { "<!DOCTYPE r [<!ENTITY e 'x'>]><r>&e;</r>", "", 0, "", "DTD" },
    { "<!DOCTYPE r SYSTEM 'r.dtd'><r>", "<c/>", 9000, "</r>", "DTD" },
    { "", "<r>", 1025, "", "nesting" },
    { "", "<r>", 100000, "", "nesting" },
    { "<r", " a#=''", 1025, "/>", "attributes" },
    { "<r", " a#=''", 1000000, "/>", "attributes" },
    { "<r", " xmlns:a#='u:'", 1000000, "/>", "namespace declarations" },
};

START_TEST(bad_documents_are_refused_with_the_cause)
{
    g_autoptr(GString) text = g_string_new(refusals[_i].head);
    for (int i = 0; i < refusals[_i].times; i++)
        for (const char *c = refusals[_i].repeated; *c; c++)
            *c == '#' ? g_string_append_printf(text, "%d", i) : (void)g_string_append_c(text, *c);
    g_string_append(text, refusals[_i].tail);

    xmlDoc *doc = NULL;
    wsn_error err;
    ck_assert_int_eq(wsn_xml_check(text->str, text->len, NULL, &err), WSN_INVALID);
    ck_assert_int_eq(wsn_xml_parse(text->str, text->len, NULL, &doc, &err), WSN_INVALID);
    ck_assert_msg(strstr(err.text, refusals[_i].cause), "%s", err.text);
    g_autofree char *next = first_child_of("<r><c/></r>", strlen("<r><c/></r>"), NULL);
    ck_assert_str_eq(next, "<c/>");
}
END_TEST

static const struct {
    const char *before, *after;
} long_nodes[] = { { "<c>", "</c>" }, { "<c><!--", "--></c>" }, { "<c v=\"", "\"/>" } };

START_TEST(a_long_node_arrives_whole)
{
    g_autofree char *filling = g_strnfill(12 << 20, 'x');
    g_autofree char *child =
        g_strconcat(long_nodes[_i].before, filling, long_nodes[_i].after, NULL);
    g_autofree char *document = g_strconcat("<r>", child, "</r>", NULL);
    g_autofree char *written = first_child_of(document, strlen(document), NULL);
    ck_assert(strcmp(written, child) == 0);
}
END_TEST

START_TEST(any_text_becomes_well_formed)
{
    g_autoptr(GString) out = g_string_new(NULL);
    wsn_xml_append_text(out, "<é&\"\x01\xff\n");
    ck_assert_str_eq(out->str, "&lt;é&amp;&quot;\uFFFD\uFFFD&#10;");
}
END_TEST

START_TEST(an_expression_keeps_the_bindings_that_it_uses)
{
    const char *text =
        "<r xmlns:n='u:old' xmlns:idle='u:i'><e xmlns:n='u:n' Dialect=' d '> n:a </e></r>";
    g_autoptr(xmlDoc) doc = NULL;
    ck_assert_int_eq(wsn_xml_parse(text, strlen(text), NULL, &doc, NULL), WSN_OK);
    g_autoptr(wsn_expression) expression =
        wsn_expression_from_element(xmlDocGetRootElement(doc)->children);
    g_autoptr(GString) out = g_string_new(NULL);
    wsn_expression_append_element(out, expression, "u:e", "E");
    ck_assert_str_eq(out->str, "<nn:E xmlns:nn=\"u:e\" xmlns:n=\"u:n\" Dialect=\"d\">n:a</nn:E>");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("xml");
    TCase *tc = test_case(suite, "xml");
    ADD_TABLE_TEST(tc, an_element_stands_alone, fragments);
    ADD_TABLE_TEST(tc, encodings_give_the_same_text, encodings);
    ADD_TABLE_TEST(tc, bad_documents_are_refused_with_the_cause, refusals);
    ADD_TABLE_TEST(tc, a_long_node_arrives_whole, long_nodes);
    tcase_add_test(tc, any_text_becomes_well_formed);
    tcase_add_test(tc, an_expression_keeps_the_bindings_that_it_uses);
    return suite;
}
