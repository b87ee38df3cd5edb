/* XPath: what is refused, what the budget stops, and that metering changes no result. */
#include <unistd.h>

#include "base/xpath.h"
#include "unit/filter_random.h"
#include "unit/topic_support.h"

static wsn_status parse(const char *text, wsn_xpath **out, wsn_error *err)
{
    g_autoptr(wsn_expression) expression = topic_test_expression(NULL, text);
    return wsn_xpath_parse(expression, WSN_INVALID_CONTENT_EXPRESSION, out, err);
}

static wsn_xpath *xpath_of(const char *text)
{
    wsn_xpath *xpath = NULL;
    wsn_error err;
    if (parse(text, &xpath, &err) != WSN_OK)
        ck_abort_msg("%s", err.text);
    return xpath;
}

/* BN-9 */
static const struct {
    const char *text, *says;
} refusals[] = {
    { " ", "empty" },
    { "a =", "missing at the end" },
    { "a b", "an operator is expected at \"b\"" },
    { "a['x]", "expected at \"'x]\"" },
    { "a[1", "] is missing" },
    { "?", "expected at \"?\"" },
    { "a = $v", "no variables" },
    { "no:a", "xmlns:no" },
    { "false() and a[no:*]", "xmlns:no" },
    { "matches(a, 'x')", "no function matches()" },
    { "p:count(a)", "no function p:count()" },
    { "read(a)", "no function read()" },
    { "contains(a)", "cannot take 1 argument" },
    { "count('a')", "needs a path" },
    { "'a' | b", "needs a path" },
    { "string(a)/b", "needs a path" },
    { "sideways::a", "an axis" },
    { "a = '\xFF'", "UTF-8" },
};

START_TEST(unusable_expression_is_refused)
{
    g_autoptr(wsn_xpath) xpath = NULL;
    wsn_error err;
    ck_assert_int_eq(parse(refusals[_i].text, &xpath, &err), WSN_INVALID);
    ck_assert_int_eq(err.reason, WSN_INVALID_CONTENT_EXPRESSION);
    ASSERT_SAYS(err, refusals[_i].says);
}
END_TEST

static GString *repeat(const char *head, const char *piece, int count, const char *tail)
{
    GString *text = g_string_new(head);
    for (int i = 0; i < count; i++)
        g_string_append(text, piece);
    return g_string_append(text, tail);
}

static const struct {
    const char *piece;
    int count;
    bool is_accepted;
} chains[] = {
    { "(", 1000, false },  { "a|", 1000, false },   { "a|", 400, true },
    { "a//", 300, false }, { "a//", 250, true },    { "a/", 2048, false },
    { "a/", 2047, true },  { "a or ", 2047, true }, { "-", 4095, true },
};

START_TEST(long_expression_is_refused_or_works)
{
    g_autoptr(GString) text = repeat("", chains[_i].piece, chains[_i].count, "a");
    g_autoptr(wsn_xpath) xpath = NULL;
    ck_assert_int_eq(parse(text->str, &xpath, NULL) == WSN_OK, chains[_i].is_accepted);
    g_autoptr(xmlDoc) payload = topic_test_xml("<r/>");
    bool holds;
    if (xpath)
        ck_assert(!wsn_xpath_test(xpath, payload->children, WSN_XPATH_BUDGET, &holds, NULL));
}
END_TEST

static const struct {
    const char *text;
    bool holds;
} facts[] = {
    { "v=5", true },         { "/r/v=5", true },       { "//v=5", true },
    { "r/v=5", false },      { "q:n = 'x'", true },    { "n", false },
    { "v - 5", false },      { "string(v)", true },    { "v[lang('fr')]", true },
    { "@xml:lang", true },   { "//é and /r/é", true }, { "/é", false },
    { "div div div", true }, { "* * * = 25", true },   { "last() = position()", true },
};

/* BN-20, BN-21 */
START_TEST(payload_is_its_own_document)
{
    g_autoptr(xmlDoc) payload =
        topic_test_xml("<r xml:lang='fr'><v>5</v><n xmlns='urn:p'>x</n><é/><div>2</div></r>");
    g_autoptr(wsn_xpath) xpath = xpath_of(facts[_i].text);
    bool holds;
    ck_assert(!wsn_xpath_test(xpath, xmlDocGetRootElement(payload), 1000, &holds, NULL));
    ck_assert_msg(holds == facts[_i].holds, "%s", facts[_i].text);
}
END_TEST

/* Those that do not fit take libxml2 seconds or minutes, in few of the steps that it counts. */
static const struct {
    const char *text;
    bool fits;
} costs[] = {
    { "count(//a[@k = '1']) = 40000", true },
    { "contains(big, 'needle')", true },
    { "/r//a/b", true },
    { "//a/@k = /r/@k", true },
    { "count(//a | /r) > 1", true },
    { "count(//a[contains(/r/big, 'y')])", false },
    { "count(//a[/r/big[string-length() = 1]])", false },
    { "count(//a[/r/big = 'xxy'])", false },
    { "contains(big, concat(substring(big, 500000), 'y'))", false },
    { "count(//a | //b)", false },
    { "//a/@k = //b", false },
    { "count(//a//b)", false },
    { "count(//b/..)", false },
    { "count(c/comment())", false },
    { "count(//*[count(//*) > 0])", false },
};

START_TEST(budget_bounds_the_work_and_nothing_is_printed)
{
    g_autoptr(GString) text = repeat("<r k='1'><big>", "x", 1000000, "needle</big><c>");
    g_autoptr(GString) comments = repeat(text->str, "<!---->", 50000, "</c><list>");
    g_autoptr(GString) items = repeat(comments->str, "<a k='1'><b>2</b></a>", 40000, "</list></r>");
    g_autoptr(xmlDoc) payload = topic_test_xml(items->str);
    g_autoptr(wsn_xpath) xpath = xpath_of(costs[_i].text), plain = xpath_of("big");
    FILE *printed = tmpfile();
    int real_stderr = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);

    bool holds = false;
    wsn_error err = { 0 };
    wsn_xpath_test(xpath, xmlDocGetRootElement(payload), WSN_XPATH_BUDGET, &holds, &err);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    ck_assert_int_eq(lseek(fileno(printed), 0, SEEK_END), 0);
    fclose(printed);
    ck_assert_msg(holds == costs[_i].fits, "%s: %s", costs[_i].text, err.text);
    if (!costs[_i].fits)
        ASSERT_SAYS(err, "budget of 1000000");
    ck_assert_msg(!wsn_xpath_test(plain, xmlDocGetRootElement(payload), 100, &holds, NULL) && holds,
                  "the next evaluation starts afresh");
}
END_TEST

static const struct {
    const char *a, *b;
    bool equal;
} keys[] = {
    { "p:a/@b='x'", " q:a / attribute::b = \"x\"", true },
    { "p:a", "v:a", false },
    { "a = 'x'", "a = 'x '", false },
    { "a - b", "a-b", false },
};

START_TEST(key_ignores_only_spelling)
{
    g_autoptr(wsn_xpath) a = xpath_of(keys[_i].a), b = xpath_of(keys[_i].b);
    ck_assert_int_eq(wsn_xpath_equal(a, b), keys[_i].equal);
}
END_TEST

START_TEST(more_expressions_than_the_cache_holds)
{
    g_autoptr(xmlDoc) payload = topic_test_xml("<r><p:v xmlns:p='urn:p'>7</p:v></r>");
    int holding = 0;
    for (int i = 0; i < 30000; i++) {
        g_autofree char *text = g_strdup_printf("p:v + 1 = %d", i % 15000);
        g_autoptr(wsn_xpath) xpath = xpath_of(text);
        bool holds = false;
        wsn_xpath_test(xpath, xmlDocGetRootElement(payload), 1000, &holds, NULL);
        holding += holds;
    }
    ck_assert_int_eq(holding, 2);
}
END_TEST

static char *summary_of(xmlXPathObject *value)
{
    xmlChar *text = xmlXPathCastToString(value);
    int count = value->type == XPATH_NODESET ? xmlXPathNodeSetGetLength(value->nodesetval) : 0;
    char *summary = g_strdup_printf("type %d, %d nodes, \"%s\"", value->type, count, text);
    xmlFree(text);
    return summary;
}

START_TEST(metering_changes_no_result)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autofree char *xml = filter_random_payload(random);
    g_autoptr(xmlDoc) payload = topic_test_xml(xml);
    const xmlNode *root = xmlDocGetRootElement(payload);
    for (int i = 0; i < 300; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        filter_random_expression(text, random, 2);
        g_autoptr(wsn_xpath) xpath = xpath_of(text->str);
        g_autoptr(xmlXPathObject) got = NULL;
        bool holds = false;
        if (wsn_xpath_evaluate(xpath, root, ULONG_MAX, &got, NULL) ||
            wsn_xpath_test(xpath, root, ULONG_MAX, &holds, NULL))
            ck_abort_msg("%s fails", text->str);

        g_autoptr(xmlXPathObject) expected = topic_test_plain_xpath(text->str, payload);
        g_autofree char *ours = summary_of(got), *theirs = summary_of(expected);
        if (!g_str_equal(ours, theirs) || holds != xmlXPathCastToBoolean(expected))
            ck_abort_msg("%s gives %s (%d), not %s, on %s", text->str, ours, holds, theirs, xml);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("XPath");
    TCase *tc = test_case(suite, "xpath");
    ADD_TABLE_TEST(tc, unusable_expression_is_refused, refusals);
    ADD_TABLE_TEST(tc, long_expression_is_refused_or_works, chains);
    ADD_TABLE_TEST(tc, payload_is_its_own_document, facts);
    ADD_TABLE_TEST(tc, budget_bounds_the_work_and_nothing_is_printed, costs);
    ADD_TABLE_TEST(tc, key_ignores_only_spelling, keys);
    tcase_add_test(tc, more_expressions_than_the_cache_holds);
    tcase_add_loop_test(tc, metering_changes_no_result, 0, 40);
    return suite;
}
