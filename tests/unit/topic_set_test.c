/* Topic files: what they declare, what they rule out, and overlays on them. */
#include "base/xpath.h"
#include "unit/topic_support.h"

#define IN_P(body) TOPIC_NAMESPACE("targetNamespace='urn:p'", body)
#define IN_V(body) TOPIC_NAMESPACE("targetNamespace='urn:v'", body)

#define RULES                                                                                      \
    TOPIC_NAMESPACE("targetNamespace='urn:p' final='true'",                                        \
                    "<wstop:Topic name='open' messageTypes='v:x \n v:y'>"                          \
                    "  <wstop:Topic name='child'/></wstop:Topic>"                                  \
                    "<wstop:Topic name='shut' final='1' messageTypes=''>"                          \
                    "  <wstop:MessagePattern Dialect='" WSN_DIALECT_XPATH "'>"                     \
                    "    v:level &lt; 5</wstop:MessagePattern>"                                    \
                    "  <wstop:Topic name='child'/></wstop:Topic>")
#define EXTENSION IN_V("<wstop:Topic name='ext' parent='p:open/child'/>")

static const struct {
    const char *why, *a, *b, *topics;
} declarations[] = {
    { "TP-10", TOPIC_SET("<p:a wstop:topic='false'><b wstop:topic=' 1 '/><c/></p:a>"), NULL,
      "p:a/b" },
    { "TP-11, TP-12", TOPIC_SET("<news" MARK "><v:x" MARK "/></news>"), NULL, "news news/v:x" },
    { "a default namespace is the root's", TOPIC_SET("<a xmlns='urn:d'><b" MARK "/></a>"), NULL,
      "tns:a/b" },
    { "WS-Topics as the default namespace",
      "<TopicSet xmlns='" WSN_NS_WSTOP "'" TOPIC_XMLNS "><documentation>hi</documentation>"
      "<p:a><b topic='true'/></p:a><c" MARK "/></TopicSet>",
      NULL, "c p:a/b" },
    { "paths that repeat", TOPIC_SET("<p:a><b" MARK "/></p:a><p:a" MARK "><c" MARK "/></p:a>"),
      TOPIC_SET("<p:a><b" MARK "/></p:a>"), "p:a p:a/b p:a/c" },
    { "one prefix for two namespaces", TOPIC_SET("<p:a><p:b xmlns:p='urn:x'" MARK "/></p:a>"), NULL,
      "p:a/tns:b" },
    { "TP-3, TP-8, in any order", EXTENSION, RULES,
      "p:open p:open/child p:open/child/v:ext p:shut p:shut/child" },
    { "a TopicSet picks from a TopicNamespace", RULES, TOPIC_SET("<p:shut" MARK "/>"), "p:shut" },
    { "two files for one namespace", IN_P("<wstop:Topic name='a'/>"),
      IN_P("<wstop:Topic name='a'/><wstop:Topic name='b'/>"), "p:a p:b" },
};

START_TEST(files_declare_topics)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, declarations[_i].a, declarations[_i].b);
    g_autofree char *topics = topic_test_list(wsn_topic_set_topics(set));
    ck_assert_msg(g_str_equal(topics, declarations[_i].topics), "%s: %s", declarations[_i].why,
                  topics);
}
END_TEST

static const struct {
    const char *why, *a, *b, *says;
} mistakes[] = {
    { "no topic file", "<TopicSet/>", NULL, "a.xml:1: The root element" },
    { "TP-3", TOPIC_NAMESPACE("", ""), NULL, "targetNamespace" },
    { "TP-3", IN_P("\n<wstop:Topic/>"), NULL, "a.xml:2: A Topic needs a name" },
    { "TP-1", IN_P("<wstop:Topic name='a/b'/>"), NULL, "XML name" },
    { "TP-3", IN_P("<wstop:Topic name='a'/><wstop:Topic name='a'/>"), NULL, "named \"a\"" },
    { "TP-4",
      IN_P("<wstop:Topic name='a'><wstop:Topic name='b'/><wstop:Topic name='b'/></wstop:Topic>"),
      NULL, "named \"b\"" },
    { "TP-5", RULES, TOPIC_SET("<p:shut>\n<new" MARK "/></p:shut>"),
      "b.xml:2: The topic {urn:p}shut/new cannot exist" },
    { "TP-6", IN_P("<wstop:Topic name='a' messageTypes='no:x'/>"), NULL, "xmlns:no" },
    { "TP-7",
      IN_P("<wstop:Topic name='a'><wstop:MessagePattern>a b</wstop:MessagePattern></wstop:Topic>"),
      NULL, "not usable XPath" },
    { "TP-8", IN_P("<wstop:Topic name='a'><wstop:Topic name='b' parent='v:x'/></wstop:Topic>"),
      NULL, "Only a root" },
    { "TP-8", IN_V("<wstop:Topic name='a' parent='p:shut'/>"), RULES, "a.xml:1: The topic" },
    { "TP-8", IN_V("<wstop:Topic name='a' parent='p:b'/>"),
      IN_P("<wstop:Topic name='b' parent='v:a'/>"), "extends another topic" },
    { "TP-8", IN_V("<wstop:Topic name='a' parent='v:a'/>"), NULL, "extends another topic" },
    { "TP-8", IN_V("<wstop:Topic name='a' parent='no:b'/>"), NULL, "not declared" },
    { "TP-10", TOPIC_SET("<p:a wstop:topic='yes'/>"), NULL, "true or false" },
};

START_TEST(mistakes_in_files_are_named)
{
    g_autoptr(wsn_topic_set) set = NULL;
    wsn_error err;
    ck_assert_msg(topic_test_load(false, mistakes[_i].a, mistakes[_i].b, &set, &err), "%s",
                  mistakes[_i].why);
    ck_assert_int_eq(err.reason, WSN_BAD_CONFIG);
    ASSERT_SAYS(err, mistakes[_i].says);
}
END_TEST

/* A NULL `refusal` admits. */
static const struct {
    const char *why, *file;
    bool fixed;
    const char *text, *refusal;
} admissions[] = {
    { "declared", PLANT_SET, false, "p:boiler/temp", NULL },
    { "BN-8: a typo", PLANT_SET, false, "p:boiler/tmep", "lists all" },
    { "BN-8: before a wildcard", PLANT_SET, false, "p:bioler//.", "lists all" },
    { "BN-8: in a union", PLANT_SET, false, "p:boiler|p:nope", "{urn:p}nope" },
    { "TP-27: a near miss", PLANT_SET, false, "p:boiler/burner",
      "Did you mean {urn:p}boiler/{urn:v}burner?" },
    { "TP-28", PLANT_SET, false, "p:pump", "does not mark it" },
    { "TP-36", PLANT_SET, false, "p:pump//.", NULL },
    { "TP-40: no root need be so named", PLANT_SET, false, "p://alarm", NULL },
    { "TP-21: nothing matches yet", PLANT_SET, false, "p:boiler//nope", NULL },
    { "TP-21: another namespace", PLANT_SET, false, "{urn:other}a/b", NULL },
    { "TP-9", TOPIC_SET("<news" MARK "/>"), false, "weather/rain", NULL },
    { "TP-21: fixed", PLANT_SET, true, "news", "fixed" },
    { "TP-21: fixed, a wildcard", PLANT_SET, true, "p:boiler//nope", "selects no declared" },
    { "TP-21: fixed, XPath", PLANT_SET, true, "//*[nope]", "selects no declared" },
    { "TP-21: fixed, and selecting", PLANT_SET, true, "//alarm", NULL },
    { "TP-21: fixed, XPath selecting", PLANT_SET, true, "//*[alarm]", NULL },
    { "TP-5: a final namespace", RULES, false, "p:new", "namespace is final" },
    { "TP-5: as an extension too", RULES, false, "news/p:new", "namespace is final" },
    { "TP-5: is not inherited", RULES, false, "p:open/new", NULL },
    { "TP-5: a final topic", RULES, false, "p:shut/new/deeper", "parent is final" },
    { "TP-5: before a wildcard", RULES, false, "p:shut/new//.", "parent is final" },
    { "TP-5: is not inherited", RULES, false, "p:shut/child/new", NULL },
    { "TP-5: wildcards name nothing", RULES, false, "p:shut/*", NULL },
    { "TP-8: through the parent", EXTENSION, false, "p:open/child/v:ext", NULL },
    { "TP-8: not as a root", EXTENSION, false, "v:ext", "{urn:p}open/child/{urn:v}ext" },
};

START_TEST(set_admits_patterns_and_topics)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(admissions[_i].fixed, admissions[_i].file, NULL);
    g_autoptr(wsn_pattern) pattern = topic_test_pattern(NULL, admissions[_i].text);
    wsn_error err = { 0 };
    wsn_status status = wsn_pattern_admit(pattern, set, &err);
    ck_assert_msg(err.reason == (admissions[_i].refusal ? WSN_TOPIC_NOT_SUPPORTED : 0), "%s: %s",
                  admissions[_i].why, err.text);
    if (admissions[_i].refusal)
        ASSERT_SAYS(err, admissions[_i].refusal);
    if (wsn_pattern_topic(pattern))
        ck_assert_int_eq(wsn_topic_set_admit(set, wsn_pattern_topic(pattern), NULL), status);
}
END_TEST

static const struct {
    const char *why, *topic, *payload;
    bool constrained, valid;
} validations[] = {
    { "TP-6", "p:open", "<y xmlns='urn:v'/>", true, true },
    { "TP-6: another name", "p:open", "<z xmlns='urn:v'/>", true, false },
    { "TP-6: another namespace", "p:open", "<y/>", true, false },
    { "TP-6: is not inherited", "p:open/child", "<z/>", false, true },
    { "TP-6, TP-7", "p:shut", "<z><level xmlns='urn:v'>4</level></z>", true, true },
    { "TP-7", "p:shut", "<z><level xmlns='urn:v'>5</level></z>", true, false },
    { "TP-9", "news", "<z/>", false, true },
};

START_TEST(payloads_are_validated)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, RULES, NULL);
    g_autoptr(wsn_topic) topic = topic_test_topic(validations[_i].topic);
    g_autoptr(xmlDoc) payload = topic_test_xml(validations[_i].payload);
    wsn_error err = { 0 };
    wsn_topic_set_validate(set, topic, payload, &err);
    ck_assert_msg(err.reason == (validations[_i].valid ? 0 : WSN_INVALID_MESSAGE), "%s",
                  validations[_i].why);
    ck_assert_int_eq(wsn_topic_set_constrains(set, topic), validations[_i].constrained);
}
END_TEST

static const struct {
    const char *topic, *near;
} near_misses[] = {
    { "a/b", "{urn:p}a/b" }, { "p:a/b", "{urn:v}a/b" }, { "v:a/b", "{urn:p}a/b" },
    { "un:c", "{urn:p}c" },  { "p:c", "{urn:p}c" },     { "p:a", NULL },
};

START_TEST(near_misses_ignore_namespaces)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(
        false, TOPIC_SET("<p:a><b" MARK "/></p:a><v:a><b" MARK "/></v:a><p:c" MARK "/>"), NULL);
    g_autoptr(wsn_topic) topic = topic_test_topic(near_misses[_i].topic);
    const wsn_topic *near = wsn_topic_set_near_miss(set, topic);
    ck_assert_pstr_eq(near ? wsn_topic_key(near) : NULL, near_misses[_i].near);
}
END_TEST

static xmlDoc *document_of(const wsn_topic_set *set, const GPtrArray *topics)
{
    g_autoptr(GString) text = g_string_new(NULL);
    wsn_topic_set_append_document(text, set, topics);
    return topic_test_xml(text->str);
}

static const char *const document_facts[] = {
    "count(//*[@wstop:topic = 'true']) = 4 and count(*) = 2",
    "p:a[not(@*) and not(v:about)]",
    "p:a/b[@v:title = 'x\"<\ny' and @plain = '1' and @xml:lang = 'fr']/v:about = 'kept'",
    "p:a/b/v:c/@*[namespace-uri() = 'urn:clash'] = '2'",
    "p:a/b-side/@wstop:topic and news/sport/@wstop:topic and not(news/@*)",
};

/* TP-10, TP-11 */
START_TEST(document_holds_just_the_topics_asked_for)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(
        false,
        TOPIC_SET("<p:a" MARK " secret='1'><v:about>hidden</v:about>"
                  "<b" MARK
                  " v:title='x\"&lt;&#10;y' plain='1' xml:lang='fr'><v:about>kept</v:about>"
                  "<c xmlns='urn:v' xmlns:tns='urn:clash' tns:x='2'" MARK "/></b></p:a>"),
        NULL);
    g_autoptr(GPtrArray) topics = wsn_topics_new();
    const char *const asked[] = { "p:a/b/v:c", "news/sport", "q:a/b-side", "un:known", "p:a/b" };
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++)
        g_ptr_array_add(topics, topic_test_topic(asked[i]));

    g_autoptr(xmlDoc) document = document_of(set, topics);
    g_autoptr(xmlXPathObject) fact = topic_test_plain_xpath(document_facts[_i], document);
    ck_assert_msg(xmlXPathCastToBoolean(fact), "%s", document_facts[_i]);
}
END_TEST

static const struct {
    wsn_topics_edit edit;
    const char *document, *affected, *topics;
    wsn_reason reason;
} edits[] = {
    { WSN_TOPICS_INSERT, TOPIC_SET("<p:open><new" MARK "/></p:open><old" MARK "/>"), "p:open/new",
      "old p:open/new p:shut", 0 },
    { WSN_TOPICS_INSERT, TOPIC_SET("<p:shut" MARK "/>"), "", "old p:shut", 0 },
    { WSN_TOPICS_REPLACE, TOPIC_SET("<v:new" MARK "/>"), "old v:new", "p:shut v:new", 0 },
    { WSN_TOPICS_CLEAR, NULL, "old", "p:shut", 0 },
    { WSN_TOPICS_INSERT, TOPIC_SET("<p:new" MARK "/>"), .reason = WSN_NOT_MODIFIABLE },
    { WSN_TOPICS_INSERT, TOPIC_SET("<a wstop:topic='?'/>"), .reason = WSN_BAD_REQUEST },
    { WSN_TOPICS_REPLACE, "<TopicSet/>", .reason = WSN_BAD_REQUEST },
};

START_TEST(edits_change_only_the_overlay)
{
    g_autoptr(wsn_topic_set) files = topic_test_set(false, RULES, TOPIC_SET("<p:shut" MARK "/>"));
    g_autoptr(wsn_topic_set) before = NULL, after = NULL;
    ck_assert(!wsn_topic_set_with_overlay(files, TOPIC_SET("<old" MARK "/>"), &before, NULL));

    g_autofree char *overlay = NULL;
    g_autoptr(GPtrArray) affected = NULL;
    wsn_error err = { 0 };
    wsn_topic_set_edit(before, edits[_i].edit, edits[_i].document, &overlay, &affected, &err);
    ck_assert_int_eq(err.reason, edits[_i].reason);
    if (err.reason)
        return;

    ck_assert(!wsn_topic_set_with_overlay(before, overlay, &after, NULL));
    g_autofree char *changed = topic_test_list(affected);
    g_autofree char *topics = topic_test_list(wsn_topic_set_topics(after));
    ck_assert_str_eq(changed, edits[_i].affected);
    ck_assert_str_eq(topics, edits[_i].topics);
    for (guint i = 0; i < wsn_topic_set_topics(after)->len; i++)
        ck_assert(!wsn_topic_set_admit(after, wsn_topic_set_topics(after)->pdata[i], NULL));
}
END_TEST

START_TEST(overlay_closes_nothing_and_yields_to_the_files)
{
    g_autoptr(wsn_topic_set) files = topic_test_set(false, RULES, NULL), set = NULL;
    ck_assert(!wsn_topic_set_with_overlay(files, TOPIC_SET("<v:a" MARK "/><p:new" MARK "/>"), &set,
                                          NULL));
    g_autoptr(wsn_topic) sibling = topic_test_topic("v:b"), ruled_out = topic_test_topic("p:new");
    ck_assert_int_eq(wsn_topic_set_admit(set, sibling, NULL), WSN_OK);
    ck_assert_int_eq(wsn_topic_set_admit(set, ruled_out, NULL), WSN_INVALID);
}
END_TEST

START_TEST(fixed_set_cannot_be_edited)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(true, PLANT_SET, NULL);
    wsn_error err;
    ck_assert(wsn_topic_set_edit(set, WSN_TOPICS_CLEAR, NULL, NULL, NULL, &err));
    ck_assert_int_eq(err.reason, WSN_NOT_MODIFIABLE);
}
END_TEST

static const struct {
    const char *file, *sample;
} field_sets[] = {
    { "standards/examples/topicset.xml", "p:boiler/v:burner/alarm" },
    { "field/petals/conf/topics/business-topicset.xml", "s:PachubeFeed" },
    { "field/messages/petals-dsb/TopicSet-1.xml", "petals:component/cdk/producer/in" },
    { "field/messages/agsh-onvif/GetEventPropertiesResponse-1.xml", "tns1:Device/tnsaxis:IO/Port" },
    { "field/messages/ex-onvif-hikvision/GetEventPropertiesResponse-1.xml",
      "tns1:Device/tnshik:Network/tnshik:EthernetBroken" },
};

static int count_of(const char *text, xmlDoc *document)
{
    g_autoptr(xmlXPathObject) nodes = topic_test_plain_xpath(text, document);
    return xmlXPathNodeSetGetLength(nodes->nodesetval);
}

/* ON-9 */
START_TEST(real_sets_keep_their_topics_and_descriptions)
{
    g_autofree char *path = test_shared_path(field_sets[_i].file), *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(xmlDoc) original = topic_test_xml(text);
    g_autoptr(xmlXPathObject) root = topic_test_plain_xpath("//wstop:TopicSet", original);
    g_autoptr(wsn_topic_set) set = wsn_topic_set_new(false);
    ck_assert(!wsn_topic_set_add_document(set, root->nodesetval->nodeTab[0], path, NULL));
    ck_assert(!wsn_topic_set_finish(set, NULL));

    g_autoptr(wsn_expression) sample = wsn_expression_new(NULL, field_sets[_i].sample);
    g_autoptr(wsn_topic) topic = NULL;
    ck_assert(!wsn_topic_parse(sample, set, &topic, NULL));
    ck_assert(wsn_topic_set_declares(set, topic));

    g_autoptr(xmlDoc) written = document_of(set, wsn_topic_set_topics(set));
    const char *const kept[] = { "//*[@wstop:topic = 'true']", "//*[@wstop:topic = 'true']/@*",
                                 "//*[local-name() = 'MessageDescription']//*" };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        ck_assert_int_eq(count_of(kept[i], written), count_of(kept[i], original));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("topic sets");
    TCase *tc = test_case(suite, "sets");
    ADD_TABLE_TEST(tc, files_declare_topics, declarations);
    ADD_TABLE_TEST(tc, mistakes_in_files_are_named, mistakes);
    ADD_TABLE_TEST(tc, set_admits_patterns_and_topics, admissions);
    ADD_TABLE_TEST(tc, payloads_are_validated, validations);
    ADD_TABLE_TEST(tc, near_misses_ignore_namespaces, near_misses);
    ADD_TABLE_TEST(tc, document_holds_just_the_topics_asked_for, document_facts);
    ADD_TABLE_TEST(tc, edits_change_only_the_overlay, edits);
    tcase_add_test(tc, overlay_closes_nothing_and_yields_to_the_files);
    tcase_add_test(tc, fixed_set_cannot_be_edited);
    if (test_have_shared("real topic sets"))
        ADD_TABLE_TEST(tc, real_sets_keep_their_topics_and_descriptions, field_sets);
    return suite;
}
