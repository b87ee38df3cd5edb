/* Topic expressions: what is accepted, what it means, and what it selects. */
#include "unit/topic_support.h"

#define SIMPLE WSN_DIALECT_SIMPLE
#define CONCRETE WSN_DIALECT_CONCRETE
#define FULL WSN_DIALECT_FULL
#define XPATH WSN_DIALECT_XPATH
#define SET WSN_DIALECT_CONCRETE_SET

#define B "p:boiler"
#define A B "/alarm"
#define T B "/temp"
#define TA T "/alarm"
#define V B "/v:burner"
#define VA V "/alarm"
#define F "p:pump/flow"

static const struct {
    const char *why, *dialect, *text, *selected;
} selections[] = {
    { "TP-2, TP-13, TP-24", SIMPLE, "p:boiler", B },
    { "TP-1: any prefix", SIMPLE, "q:boiler", B },
    { "TP-1: not another namespace", SIMPLE, "v:boiler", "" },
    { "TP-9: nor none", SIMPLE, "boiler", "" },
    { "TP-14, TP-25", CONCRETE, "p:boiler/temp", T },
    { "TP-26", CONCRETE, "p:boiler/v:burner/alarm", VA },
    { "TP-27", CONCRETE, "p:boiler/burner", "" },
    { "TP-28: an extension is no root", SIMPLE, "v:burner", "" },
    { "TP-10, TP-28: unmarked", SIMPLE, "p:pump", "" },
    { "TP-15, TP-29", FULL, "p:*", B },
    { "TP-30", FULL, "p:boiler/*", A " " T " " V },
    { "TP-31", FULL, "p:boiler/*/alarm", TA " " VA },
    { "TP-32", FULL, "p:boiler/.", B },
    { "TP-17, TP-33", FULL, "p:boiler//.", B " " A " " T " " TA " " V " " VA },
    { "TP-17, TP-34", FULL, "p:boiler//*", A " " T " " TA " " V " " VA },
    { "TP-35", FULL, "p:boiler//alarm", A " " TA " " VA },
    { "TP-36", FULL, "p:pump//.", F },
    { "TP-37", FULL, "p:boiler/temp|p:pump/flow", T " " F },
    { "TP-38", FULL, "p:boiler/temp//.|p:boiler//alarm", A " " T " " TA " " VA },
    { "TP-39", FULL, "p://*", B " " A " " T " " TA " " V " " VA " " F },
    { "TP-39: only that namespace's trees", FULL, "v://*", "" },
    { "TP-40", FULL, "p://alarm", A " " TA " " VA },
    { "TP-40: the root counts", FULL, "p://boiler/temp", T },
    { "TP-42: every root", FULL, "*", B },
    { "TP-42: every topic", FULL, "//*", B " " A " " T " " TA " " V " " VA " " F },
    { "TP-16", CONCRETE, " \r\n\tp:boiler/temp \n", T },
    { "TP-18", XPATH, "//*[alarm]", B " " T " " V },
    { "TP-18: the context", XPATH, "self::wstop:TopicSet/p:pump/*[1]", F },
    { "TP-18: from the document", XPATH, "/*/p:boiler/v:*", V },
    { "TP-18: attributes select nothing", XPATH, "//@wstop:topic", "" },
    { "TP-18: nor do values", XPATH, "count(//*) > 0", "" },
    { "ON-7", SET, "p:boiler/temp//.|p:pump/flow", T " " TA " " F },
    { "ON-7, over several lines", SET, "p:boiler |\n p:pump/flow", B " " F },
    { "ON-7, a whole namespace", SET, "p://.", B " " A " " T " " TA " " V " " VA " " F },
    { "Petals' predicate", FULL, "p:boiler/*/alarm[@wstop:topic='true']", TA " " VA },
    { "and in mid-path", FULL, "*[@wstop:topic=\"true\"]/*", A " " T " " V },
    { "a step that is a number", NULL, "p:boiler/2027-a|p:pump/flow", F },
    { "a namespace in braces", NULL, "{urn:p}boiler/{urn:v}burner//.", V " " VA },
};

static char *selected_by(const wsn_pattern *pattern)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, PLANT_SET, NULL);
    const GPtrArray *topics = wsn_topic_set_topics(set);
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    for (guint i = 0; i < topics->len; i++)
        if (wsn_pattern_matches(pattern, set, topics->pdata[i]))
            g_ptr_array_add(selected, topics->pdata[i]);
    return topic_test_list(selected);
}

START_TEST(pattern_selects_topics_also_once_stored)
{
    g_autoptr(wsn_pattern) pattern =
        topic_test_pattern(selections[_i].dialect, selections[_i].text);
    g_autofree char *selected = selected_by(pattern);
    ck_assert_msg(g_str_equal(selected, selections[_i].selected), "%s: %s", selections[_i].why,
                  selected);

    g_autoptr(wsn_expression) stored = wsn_pattern_to_expression(pattern);
    g_autoptr(wsn_pattern) again = NULL;
    ck_assert_int_eq(wsn_pattern_parse(stored, NULL, &again, NULL), WSN_OK);
    ck_assert_msg(wsn_pattern_equal(pattern, again), "%s", stored->text);
}
END_TEST

/* TP-41, and TP-16 in the last. */
static const char *const invalid[] = {
    "",
    ".",
    "//.",
    "p://.",
    "/p:boiler",
    "p:boiler/",
    "p:boi*",
    "p:boiler/..",
    "p:boiler/v:*",
    "p:boiler///temp",
    "p:boiler[1]",
    "p:",
    "p:boiler|",
    "9lives",
    "p:boiler temp",
    "caf\xE9",
    "a\xEF\xBF\xBE",
    "?",
    "p:boiler | p:pump",
};

START_TEST(invalid_in_every_path_dialect)
{
    static const char *const dialects[] = { SIMPLE, CONCRETE, FULL };
    for (size_t d = 0; d < G_N_ELEMENTS(dialects); d++) {
        g_autoptr(wsn_expression) expression = topic_test_expression(dialects[d], invalid[_i]);
        g_autoptr(wsn_pattern) pattern = NULL;
        wsn_error err;
        ck_assert_msg(wsn_pattern_parse(expression, NULL, &pattern, &err), "%s", invalid[_i]);
        ck_assert_int_eq(err.reason, WSN_INVALID_TOPIC_EXPRESSION);
    }
}
END_TEST

/* A NULL `proper` is BN-6. */
static const struct {
    const char *written, *text, *proper;
} dialects[] = {
    { FULL, "p:a", FULL },
    { XPATH, "p:a", XPATH },
    { SET, "p:a/b", SET },
    { NULL, "a", SIMPLE },
    { "", "p:a/b", CONCRETE },
    { NULL, "p:a//.", FULL },
    { NULL, "//*[b]", XPATH },
    { SIMPLE, "p:a/b", CONCRETE },
    { CONCRETE, "p:a/*", FULL },
    { SET, "p:a/*", FULL },
    { XPATH, "p://a", FULL },
    { "concrete", "p:a", CONCRETE },
    { " " FULL "/ ", "p:a", FULL },
    { "http://docs.oasis-open.org/wsn/t-1/topicexpression/concrete", "p:a", CONCRETE },
    { "https://docs.oasis-open.org/wsn/t1/TopicExpresion/Concret", "p:a", CONCRETE },
    { "http://docs.oasis-open.org/wsn/2004/06/TopicExpression/Simple", "p:a", SIMPLE },
    { "http://www.onvif.org/ver10/tev/TopicExpression/concreteSet", "p:a", SET },
    { WSN_NS_WSTOP "/TopicExpression-Simple", "p:a", SIMPLE },
    { WSN_NS_WSTOP "/Full", "p:a", FULL },
    { "http://www.w3.org/TR/xpath", "p:a", XPATH },
    { WSN_NS_WSTOP "/TopicExpression/Regex", "p:a", NULL },
    { "http://example.org/dialects/Simple", "p:a", NULL },
    { "http://www.w3.org/TR/xpath20", "p:a", NULL },
    { WSN_DIALECT_ITEM_FILTER, "p:a", NULL },
    { "?", "p:a", NULL },
};

START_TEST(dialect_is_the_writers_where_it_fits)
{
    g_autoptr(wsn_expression) written =
        topic_test_expression(dialects[_i].written, dialects[_i].text);
    g_autoptr(wsn_pattern) pattern = NULL;
    wsn_error err = { 0 };
    wsn_pattern_parse(written, NULL, &pattern, &err);
    ck_assert_pstr_eq(pattern ? wsn_pattern_dialect(pattern) : NULL, dialects[_i].proper);
    if (!pattern)
        ck_assert_int_eq(err.reason, WSN_DIALECT_UNKNOWN);
}
END_TEST

static const struct {
    const char *why, *element, *key, *text, *xmlns;
} names[] = {
    { "TP-9", "<T>news/sport</T>", "news/sport", "news/sport", "" },
    { "TP-19: on an ancestor", "<T>up:a/b</T>", "{urn:up}a/b", "up:a/b", " xmlns:up=\"urn:up\"" },
    { "TP-19: in mid-path, and the nearest", "<T xmlns:up='urn:near'>a/up:b</T>", "a/{urn:near}b",
      "a/up:b", " xmlns:up=\"urn:near\"" },
    { "TP-20: the root takes the default", "<T xmlns='urn:d'>a/b</T>", "{urn:d}a/b", "tns:a/b",
      " xmlns:tns=\"urn:d\"" },
    { "TP-20: but not WSN's", "<T xmlns='" WSN_NS_WSNT "'>news</T>", "news", "news", "" },
    { "TP-20: nor SOAP's", "<T xmlns='" WSN_NS_SOAP11 "'>news</T>", "news", "news", "" },
    { "TP-20: nor in XPath", "<T xmlns='urn:d' Dialect='" XPATH "'>a</T>", "a", "a", "" },
    { "an invented prefix is free", "<T xmlns='urn:d'>a/tns:b</T>", "{urn:d}a/tns:b",
      "tns2:a/tns:b", " xmlns:tns2=\"urn:d\"" },
    { "wsnt is ours", "<T xmlns:wsnt='urn:x?a&amp;b'>wsnt:a</T>", "{urn:x?a&b}a", "tns:a",
      " xmlns:tns=\"urn:x?a&amp;b\"" },
    { "from the files", "<T>p:boiler</T>", "{urn:p}boiler", "p:boiler", " xmlns:p=\"urn:p\"" },
    { "a setting outweighs them", "<T>v:a</T>", "{urn:set}a", "v:a", " xmlns:v=\"urn:set\"" },
    { "built in", "<T>tns1:Device</T>", "{" WSN_NS_ONVIF_TOPICS "}Device", "tns1:Device",
      " xmlns:tns1=\"" WSN_NS_ONVIF_TOPICS "\"" },
    { "never declared", "<T>npex:Some</T>", "npex:Some", "npex:Some", "" },
    { "accents", "<T>été/Größe</T>", "été/Größe", "été/Größe", "" },
};

START_TEST(publisher_and_subscriber_name_the_same_topic)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, PLANT_SET, NULL);
    wsn_topic_set_add_prefix(set, "v", "urn:set");
    g_autofree char *text = g_strdup_printf("<r xmlns:up='urn:up'>%s</r>", names[_i].element);
    g_autoptr(xmlDoc) document = topic_test_xml(text);
    g_autoptr(wsn_expression) expression =
        wsn_expression_from_element(xmlDocGetRootElement(document)->children);

    g_autoptr(wsn_topic) topic = NULL;
    ck_assert_msg(!wsn_topic_parse(expression, set, &topic, NULL), "%s", names[_i].why);
    ck_assert_str_eq(wsn_topic_key(topic), names[_i].key);
    ck_assert_str_eq(wsn_topic_text(topic), names[_i].text);
    ck_assert_str_eq(wsn_topic_xmlns(topic), names[_i].xmlns);

    g_autoptr(wsn_pattern) pattern = NULL, reloaded = NULL;
    ck_assert_int_eq(wsn_pattern_parse(expression, set, &pattern, NULL), WSN_OK);
    g_autoptr(wsn_expression) stored = wsn_pattern_to_expression(pattern);
    ck_assert_int_eq(wsn_pattern_parse(stored, NULL, &reloaded, NULL), WSN_OK);
    ck_assert_str_eq(wsn_topic_key(wsn_pattern_topic(reloaded)), names[_i].key);

    g_autoptr(wsn_topic) from_key = NULL;
    ck_assert_int_eq(wsn_topic_from_key(names[_i].key, &from_key, NULL), WSN_OK);
    ck_assert_str_eq(wsn_topic_key(from_key), names[_i].key);
}
END_TEST

static const struct {
    const char *text;
    wsn_reason reason;
    const char *outcome;
} published[] = {
    { "p:a/b//.", 0, "{urn:p}a/b" },
    { "p:a/./b", 0, "{urn:p}a/b" },
    { "p:a/*", WSN_MULTIPLE_TOPICS, "several" },
    { "p:a//b", WSN_MULTIPLE_TOPICS, "several" },
    { "p:a|p:b", WSN_MULTIPLE_TOPICS, "several" },
    { " \n", WSN_INVALID_TOPIC_EXPRESSION, "empty" },
    { "?", WSN_INVALID_TOPIC_EXPRESSION, "placeholder" },
    { "orders/2027", 0, "orders/2027" },
    { "2027/orders", WSN_INVALID_TOPIC_EXPRESSION, "a name is expected at \"2027/orders\"" },
    { "{a\"b}c", WSN_INVALID_TOPIC_EXPRESSION, "not a URI" },
    { "{http://www.w3.org/2000/xmlns/}a", WSN_INVALID_TOPIC_EXPRESSION, "XML's own" },
    { "two:a", WSN_INVALID_TOPIC_EXPRESSION, "set prefix.two" },
};

START_TEST(publisher_names_one_topic)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, TOPIC_SET("<two:a xmlns:two='urn:1'/>"),
                                                  TOPIC_SET("<two:a xmlns:two='urn:2'/>"));
    g_autoptr(wsn_expression) expression = topic_test_expression(CONCRETE, published[_i].text);
    g_autoptr(wsn_topic) topic = NULL;
    wsn_error err = { 0 };
    wsn_topic_parse(expression, set, &topic, &err);
    ck_assert_int_eq(err.reason, published[_i].reason);
    if (topic)
        ck_assert_str_eq(wsn_topic_key(topic), published[_i].outcome);
    else
        ASSERT_SAYS(err, published[_i].outcome);
}
END_TEST

static const struct {
    const char *piece;
    int most;
} limits[] = { { "/a", 63 }, { "//a", 63 }, { "a", 4095 }, { "|a", 21844 } };

START_TEST(limits_are_exact)
{
    g_autoptr(GString) text = g_string_new("a");
    for (int i = 0; i < limits[_i].most; i++)
        g_string_append(text, limits[_i].piece);
    wsn_pattern_unref(topic_test_pattern(FULL, text->str));

    g_string_append(text, limits[_i].piece);
    g_autoptr(wsn_expression) expression = topic_test_expression(FULL, text->str);
    g_autoptr(wsn_pattern) pattern = NULL;
    wsn_error err;
    ck_assert_int_eq(wsn_pattern_parse(expression, NULL, &pattern, &err), WSN_INVALID);
    ASSERT_SAYS(err, "at most");
}
END_TEST

static const struct {
    const char *a, *b;
    bool overlap;
} overlaps[] = {
    { "p:a", "q:a", true },       { "p:a", "p:a/b", false },     { "p:a//.", "p:a/b/c", true },
    { "p:a//*", "p:a", false },   { "p:*/x", "*/*", true },      { "p:*", "v:*", false },
    { "p://x", "//y//.", true },  { "p:a//x", "p:a//y", false }, { "a|b", "c|b", true },
    { "*/*", "*/*/*", false },    { "//*[b]", "p:a", true },     { "p:*", "a", false },
    { "un:*", "un:known", true }, { "un:*", "known", false },
};

START_TEST(patterns_overlap_when_a_topic_could_fit_both)
{
    g_autoptr(wsn_pattern) a = topic_test_pattern(NULL, overlaps[_i].a);
    g_autoptr(wsn_pattern) b = topic_test_pattern(NULL, overlaps[_i].b);
    ck_assert_int_eq(wsn_pattern_overlaps(a, b), overlaps[_i].overlap);
    ck_assert_int_eq(wsn_pattern_overlaps(b, a), overlaps[_i].overlap);
}
END_TEST

static const struct {
    const char *text, *topic;
    bool matches;
} later[] = {
    { "news//.", "news/sport/tennis", true },
    { "//*[starts-with(local-name(), 'sp')]", "news/sport", true },
    { "//*[starts-with(local-name(), 'sp')]", "news/sport/tennis", false },
    { "p:pump[@wstop:topic]", "p:pump", true },
    { "*[1]/v:*", "p:boiler/v:new", true },
    { "//*[true()]", "un:known", true },
};

/* TP-22 */
START_TEST(wildcards_match_topics_that_appear_later)
{
    g_autoptr(wsn_topic_set) set = topic_test_set(false, PLANT_SET, NULL);
    g_autoptr(wsn_pattern) pattern = topic_test_pattern(XPATH, later[_i].text);
    g_autoptr(wsn_topic) topic = topic_test_topic(later[_i].topic);
    for (int time = 0; time < 2; time++)
        ck_assert_int_eq(wsn_pattern_matches(pattern, set, topic), later[_i].matches);

    g_autoptr(wsn_pattern) census = topic_test_pattern(XPATH, "*[count(//*[@wstop:topic]) = 7]");
    g_autoptr(wsn_topic) declared = topic_test_topic(B);
    ck_assert_msg(wsn_pattern_matches(census, set, declared), "the topic stayed in the set");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("topic patterns");
    TCase *tc = test_case(suite, "patterns");
    ADD_TABLE_TEST(tc, pattern_selects_topics_also_once_stored, selections);
    ADD_TABLE_TEST(tc, invalid_in_every_path_dialect, invalid);
    ADD_TABLE_TEST(tc, dialect_is_the_writers_where_it_fits, dialects);
    ADD_TABLE_TEST(tc, publisher_and_subscriber_name_the_same_topic, names);
    ADD_TABLE_TEST(tc, publisher_names_one_topic, published);
    ADD_TABLE_TEST(tc, limits_are_exact, limits);
    ADD_TABLE_TEST(tc, patterns_overlap_when_a_topic_could_fit_both, overlaps);
    ADD_TABLE_TEST(tc, wildcards_match_topics_that_appear_later, later);
    return suite;
}
