/* Selectors and the router: who gets a message. */
#include "engine/router.h"

#include "base/lock.h"
#include "base/thread.h"
#include "base/xpath.h"
#include "unit/filter_random.h"
#include "unit/topic_support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_router, wsn_router_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_route, wsn_route_clear)

#define PAYLOAD                                                                                    \
    "<r xmlns:t='http://www.onvif.org/ver10/schema'><v>5</v><v>6</v><v>6</v>"                      \
    "<t:Data><t:SimpleItem Name='Data' Value='1'/></t:Data></r>"
#define COSTLY "count(//*[//*[//*[//*[//*[//*[//*/@x]]]]]]) = 0"

/* Filters are separated by `;`, and each starts with a letter: T a topic, C content, I ItemFilter,
 * P properties, R the producer, and F content in a foreign dialect. */
static wsn_status parse(const char *text, wsn_selector **out, wsn_error *err)
{
    g_autoptr(GArray) filters = wsn_filters_new();
    g_auto(GStrv) parts = g_strsplit(text, ";", -1);
    for (char **part = parts; *part; part++) {
        char letter = **part;
        wsn_filter_kind kind = letter == 'T'   ? WSN_FILTER_TOPIC
                               : letter == 'P' ? WSN_FILTER_PROPERTIES
                               : letter == 'R' ? WSN_FILTER_PRODUCER
                                               : WSN_FILTER_CONTENT;
        const char *dialect = letter == 'I'   ? WSN_DIALECT_ITEM_FILTER
                              : letter == 'F' ? "urn:sql"
                                              : NULL;
        wsn_filters_adopt(filters, kind, topic_test_expression(dialect, *part + 1));
    }
    return wsn_selector_parse(filters, NULL, out, err);
}

static wsn_selector *selector_of(const char *text)
{
    wsn_selector *selector = NULL;
    wsn_error err;
    if (parse(text, &selector, &err) != WSN_OK)
        ck_abort_msg("%s", err.text);
    return selector;
}

static void subscribe(wsn_router *router, wsn_key key, const char *text)
{
    g_autoptr(wsn_selector) selector = selector_of(text);
    wsn_router_add(router, key, selector);
}

typedef struct {
    wsn_message message;
    wsn_route_query query;
    int properties_read;
} publication;

static char *properties(void *context, wsn_key subscriber)
{
    ((publication *)context)->properties_read++;
    return g_strdup_printf("<rp><seer>%d</seer></rp>", (int)subscriber);
}

static publication *publication_new(const char *topic, const char *payload)
{
    publication *p = g_new0(publication, 1);
    p->message = (wsn_message){
        .payload = payload,
        .payload_bytes = strlen(payload),
        .producer = "<a:Address xmlns:a='" WSN_NS_WSA "'> http://cam/?a&amp;b </a:Address>",
    };
    p->query = (wsn_route_query){ &p->message,
                                  topic ? topic_test_topic(topic) : NULL,
                                  topic_test_set(false, PLANT_SET, NULL),
                                  100000,
                                  properties,
                                  p,
                                  0 };
    return p;
}

static void publication_free(publication *p)
{
    wsn_topic_unref((wsn_topic *)p->query.topic);
    wsn_topic_set_unref((wsn_topic_set *)p->query.set);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(publication, publication_free)

static int copies_for(const wsn_route *route, wsn_key key)
{
    int copies = 0;
    for (guint i = 0; i < route->recipients->len; i++)
        copies += g_array_index(route->recipients, wsn_key, i) == key;
    return copies;
}

static const struct {
    const char *why, *filters, *topic;
    wsn_interest interest;
} cases[] = {
    { "BN-18", "", "p:a", WSN_WANTED },
    { "BN-18: without a topic too", "", NULL, WSN_WANTED },
    { "BN-19", "T//*", NULL, WSN_NOT_WANTED },
    { "BN-19: XPath too", "T//*[true()]", NULL, WSN_NOT_WANTED },
    { "TP-2", "Tp:a", "p:a/b", WSN_NOT_WANTED },
    { "TP-22, TP-23", "Tp:a/b|p:a//.|p://b|q:a/b", "p:a/b", WSN_WANTED },
    { "TP-23, filtered", "Tp:a/b|p:a//.;Cv='6'", "p:a/b", WSN_WANTED },
    { "TP-18", "T//*[alarm]", "p:boiler/temp", WSN_WANTED },
    { "BN-17: topics intersect", "Tp:a//.;T//b", "p:a/b", WSN_WANTED },
    { "BN-17: topics intersect", "Tp:a//.;T//b", "p:a/c", WSN_NOT_WANTED },
    { "BN-16, BN-17", "Cv='5';Tp:a;Cv>5;Pseer", "p:a", WSN_WANTED },
    { "BN-17", "Cv='5';Tp:a;Cv='7'", "p:a", WSN_NOT_WANTED },
    { "BN-21", "Cv=5;C/r/v=5;C//v=5", NULL, WSN_WANTED },
    { "BN-21", "Cr/v=5", NULL, WSN_NOT_WANTED },
    { "BN-22", "P/rp/seer > 0", NULL, WSN_WANTED },
    { "BN-22: not the payload", "Pv", NULL, WSN_NOT_WANTED },
    { "ON-8", "Iboolean(//tt:SimpleItem[@Name='Data' and @Value='1'])", NULL, WSN_WANTED },
    { "ON-8", "Inot(boolean(//tt:SimpleItem[@Value='1']))", NULL, WSN_NOT_WANTED },
    { "ON-8: no prefix", "Iboolean(//Data/SimpleItem[@Name=\"Data\"])", NULL, WSN_WANTED },
    { "the producer", "Rhttp://cam/?a&b", NULL, WSN_WANTED },
    { "another producer", "Rhttp://cam/", NULL, WSN_NOT_WANTED },
    { "over budget", "C" COSTLY, NULL, WSN_UNDECIDED },
    { "a subject over budget", "Cv[" COSTLY "] = '5'", NULL, WSN_UNDECIDED },
    { "a topic over budget", "T*[" COSTLY "]", "p:a", WSN_UNDECIDED },
    { "over budget, but unwanted", "C" COSTLY ";Cv=7", NULL, WSN_NOT_WANTED },
};

/* BN-3: each of two equal subscriptions gets its copy. One of them is as it was stored. */
START_TEST(filters_decide)
{
    g_autoptr(wsn_selector) selector = selector_of(cases[_i].filters), reloaded = NULL;
    g_autoptr(GArray) stored = wsn_selector_to_filters(selector);
    ck_assert(!wsn_selector_parse(stored, NULL, &reloaded, NULL));
    ck_assert(wsn_selector_equal(selector, reloaded));
    g_autoptr(wsn_router) router = wsn_router_new();
    wsn_router_add(router, 1, selector);
    wsn_router_add(router, 2, reloaded);

    g_autoptr(publication) p = publication_new(cases[_i].topic, PAYLOAD);
    g_auto(wsn_route) route = { 0 };
    ck_assert(wsn_router_route(router, &p->query, false, &route));
    int copies = cases[_i].interest == WSN_WANTED;
    ck_assert_msg(copies_for(&route, 1) == copies && copies_for(&route, 2) == copies, "%s",
                  cases[_i].why);
    ck_assert_uint_eq(route.casualties ? route.casualties->len : 0,
                      cases[_i].interest == WSN_UNDECIDED ? 2 : 0);

    wsn_error why = { 0 };
    ck_assert_int_eq(wsn_router_ask(selector, 1, &p->query, &why), cases[_i].interest);
    ck_assert_int_eq(why.text[0] == '\0', copies);
    if (cases[_i].interest == WSN_UNDECIDED)
        ASSERT_SAYS(why, "limits.filter_operations");
}
END_TEST

static const struct {
    const char *filters;
    wsn_reason reason;
} refusals[] = {
    { "Ta;Cno:a", WSN_INVALID_CONTENT_EXPRESSION }, /* BN-9 */
    { "Fv = 5", WSN_INVALID_CONTENT_EXPRESSION },
    { "Ca;P$v", WSN_INVALID_PROPERTIES_EXPRESSION }, /* BN-10 */
    { "Ca;Ta b", WSN_INVALID_TOPIC_EXPRESSION },     /* BN-7 */
    { "R ", WSN_BAD_REQUEST },
};

START_TEST(unusable_filter_is_refused)
{
    g_autoptr(wsn_selector) selector = NULL;
    wsn_error err;
    ck_assert_int_eq(parse(refusals[_i].filters, &selector, &err), WSN_INVALID);
    ck_assert_int_eq(err.reason, refusals[_i].reason);
}
END_TEST

static const struct {
    const char *a, *b;
    bool equal;
} pairs[] = {
    { "Tp:a;Cp:v=1", "Cq:v = 1;Tq:a", true },
    { "Tp:a", "Tv:a", false },
    { "Ca", "Pa", false },
    { "Ca;Ca", "Ca;Cb", false },
};

START_TEST(selectors_are_equal_whatever_their_spelling)
{
    g_autoptr(wsn_selector) a = selector_of(pairs[_i].a), b = selector_of(pairs[_i].b);
    ck_assert_int_eq(wsn_selector_equal(a, b), pairs[_i].equal);
    ck_assert_int_eq(wsn_selector_equal(b, a), pairs[_i].equal);
}
END_TEST

static const struct {
    const char *why, *filters;
    size_t padding;
    bool finishes;
} hurries[] = {
    { "a large payload is not read", "Tp:a", 1 << 20, true },
    { "nor for another topic's filter", "Tp:b;Cv=5", 1 << 20, true },
    { "a large payload", "Cv='5'", 1 << 20, false },
    { "a costly filter", "C" COSTLY, 0, false },
    { "properties", "Pseer", 0, false },
};

START_TEST(hurried_route_gives_up_on_heavy_work)
{
    g_autofree char *padding = g_strnfill(hurries[_i].padding, ' ');
    g_autofree char *payload = g_strconcat(PAYLOAD, padding, NULL);
    g_autoptr(publication) p = publication_new("p:a", payload);
    g_autoptr(wsn_router) router = wsn_router_new();
    subscribe(router, 1, hurries[_i].filters);
    g_auto(wsn_route) route = { 0 };
    ck_assert_msg(wsn_router_route(router, &p->query, true, &route) == hurries[_i].finishes, "%s",
                  hurries[_i].why);
}
END_TEST

START_TEST(verdicts_on_properties_last_for_a_version)
{
    g_autoptr(wsn_router) router = wsn_router_new();
    subscribe(router, 1, "Pseer = 2");
    subscribe(router, 2, "Pseer = 2");
    g_autoptr(publication) p = publication_new(NULL, PAYLOAD);
    for (int i = 0; i < 4; i++) {
        p->query.properties_version = (uint64_t)i / 2;
        g_auto(wsn_route) route = { 0 };
        ck_assert(wsn_router_route(router, &p->query, i % 2, &route));
        ck_assert(copies_for(&route, 1) == 0 && copies_for(&route, 2) == 1);
        ck_assert_int_eq(p->properties_read, i / 2 * 2 + 2);
    }
}
END_TEST

START_TEST(near_misses_follow_the_subscriptions)
{
    static const char *const expected[] = { "{urn:v}a/b", "{urn:p}a/b", NULL };
    g_autoptr(wsn_router) router = wsn_router_new();
    subscribe(router, 1, "Tv:a/b");
    subscribe(router, 2, "Tx|p:a/b;Cv");
    subscribe(router, 3, "Tv:a/*");
    g_autoptr(wsn_topic) topic = topic_test_topic("p:a/b");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autofree char *near = wsn_router_near_miss(router, topic);
        ck_assert_pstr_eq(near, expected[i]);
        wsn_router_remove(router, (wsn_key)i + 1);
    }
}
END_TEST

enum {
    SUBSCRIPTIONS = 200
};

/* Returns the same test as one XPath expression. */
static char *subscribe_randomly(wsn_router *router, wsn_key key, GRand *random)
{
    g_autoptr(GString) filters = g_string_new(NULL);
    topic_test_append_any(filters, random, "Tp:a/b;Tp:a//.;T//b|p:a/b;Ctrue()");
    GString *plain = g_string_new("true()");
    do {
        g_autoptr(GString) text = g_string_new(NULL);
        if (g_rand_int_range(random, 0, 8))
            filter_random_comparison(text, random);
        else
            filter_random_expression(text, random, 1);
        g_string_append_printf(filters, ";C%s", text->str);
        g_string_append_printf(plain, " and (%s)", text->str);
    } while (g_rand_int_range(random, 0, 4) == 0);
    subscribe(router, key, filters->str);
    return g_string_free(plain, false);
}

static void check_random_payload(wsn_router *router, char *const *plain, GRand *random)
{
    g_autofree char *xml = filter_random_payload(random);
    g_autoptr(xmlDoc) payload = topic_test_xml(xml);
    g_autoptr(publication) p = publication_new("p:a/b", xml);
    p->query.budget = ULONG_MAX;
    g_auto(wsn_route) route = { 0 };
    ck_assert(wsn_router_route(router, &p->query, false, &route));
    ck_assert_uint_gt(route.recipients->len, 0);
    for (wsn_key key = 1; key <= SUBSCRIPTIONS; key++) {
        g_autoptr(xmlXPathObject) expected =
            topic_test_plain_xpath(plain[key] ? plain[key] : "false()", payload);
        if (copies_for(&route, key) != expected->boolval)
            ck_abort_msg("%s should be %d on %s", plain[key], expected->boolval, xml);
    }
}

START_TEST(shared_filtering_agrees_with_plain_xpath)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(wsn_router) router = wsn_router_new();
    char *plain[SUBSCRIPTIONS + 1] = { 0 };
    for (int round = 0; round < 10; round++) {
        for (wsn_key key = 1; key <= SUBSCRIPTIONS; key++) {
            int fate = g_rand_int_range(random, 0, round ? 10 : 1);
            if (fate > 1)
                continue;
            g_free(plain[key]);
            plain[key] = fate ? NULL : subscribe_randomly(router, key, random);
            if (fate)
                wsn_router_remove(router, key);
        }
        check_random_payload(router, plain, random);
    }
    for (wsn_key key = 1; key <= SUBSCRIPTIONS; key++)
        g_free(plain[key]);
}
END_TEST

typedef struct {
    wsn_router *router;
    const publication *publication;
    atomic_int misses;
} race;

static void *route_often(void *context)
{
    race *shared = context;
    for (int i = 0; i < 2000; i++) {
        g_auto(wsn_route) route = { 0 };
        wsn_router_route(shared->router, &shared->publication->query, false, &route);
        shared->misses += copies_for(&route, 1) != 1 || copies_for(&route, 2) != 0;
    }
    return NULL;
}

START_TEST(routing_goes_on_while_subscriptions_change)
{
    g_autoptr(wsn_router) router = wsn_router_new();
    g_autoptr(publication) p = publication_new("p:a/b", PAYLOAD);
    subscribe(router, 1, "Tp:a//.;Cv='5'");
    race shared = { router, p, 0 };
    pthread_t threads[2];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = wsn_thread_start("route", route_often, &shared);
    for (int i = 0; i < 2000; i++) {
        g_autofree char *filters =
            g_strdup_printf(i % 2 ? "Tp:a//.;Cv[%d]='7'" : "T//*[%d = -1];Cv", i);
        subscribe(router, 2, filters);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(shared.misses, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("router");
    TCase *tc = test_case(suite, "router");
    ADD_TABLE_TEST(tc, filters_decide, cases);
    ADD_TABLE_TEST(tc, unusable_filter_is_refused, refusals);
    ADD_TABLE_TEST(tc, selectors_are_equal_whatever_their_spelling, pairs);
    ADD_TABLE_TEST(tc, hurried_route_gives_up_on_heavy_work, hurries);
    tcase_add_test(tc, verdicts_on_properties_last_for_a_version);
    tcase_add_test(tc, near_misses_follow_the_subscriptions);
    tcase_add_loop_test(tc, shared_filtering_agrees_with_plain_xpath, 0, 30);
    tcase_add_test(tc, routing_goes_on_while_subscriptions_change);
    return suite;
}
