/* The index selects exactly what libxml2's XPath selects (TP-17), on random sets. */
#include "topic/index.h"

#include <libxml/xpathInternals.h>

#include "base/xpath.h"
#include "unit/topic_support.h"

enum {
    SEEDS = 40,
    PATTERNS = 100,
};

typedef struct {
    char *text;
    wsn_pattern *pattern;
    xmlXPathObject *expected;
    GPtrArray *slots; /* NULL once it has left the index */
} subject;

static void append_topics(GString *out, GRand *random, int depth)
{
    static const char *const names[] = { "a", "b", "c", "p:a", "p:b", "v:a" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_rand_int_range(random, 0, 6) <= depth)
            continue;
        g_string_append_printf(out, "<%s%s>", names[i], g_rand_int_range(random, 0, 4) ? MARK : "");
        append_topics(out, random, depth + 1);
        g_string_append_printf(out, "</%s>", names[i]);
    }
}

/* Appends a branch of Full, and the XPath that it stands for. */
static void append_branch(GString *full, GString *xpath, GRand *random)
{
    static const char *const starts[][2] = {
        { "a", "a" },
        { "p:a", "p:a" },
        { "q:b", "p:b" },
        { "*", "*" },
        { "v:*", "v:*" },
        { "//a", ".//a" },
        { "//*", ".//*" },
        { "//p:a", ".//p:a" },
        { "p://*", "p:*/descendant-or-self::*" },
        { "p://a", "(p:a|p:*//a)" },
        { "p://v:a", "p:*//v:a" },
    };
    int start = g_rand_int_range(random, 0, G_N_ELEMENTS(starts));
    g_autoptr(GString) rest = g_string_new(NULL);
    for (int steps = g_rand_int_range(random, 0, 5); steps > 0; steps--) {
        topic_test_append_any(rest, random, "/;/;//");
        topic_test_append_any(rest, random, "a;b;c;p:a;v:a;*;*;.");
    }
    g_string_append_printf(full, "%s%s%s", full->len ? "|" : "", starts[start][0], rest->str);
    g_string_append_printf(xpath, "%s%s%s", xpath->len ? "|" : "", starts[start][1], rest->str);
}

static subject add_subject(wsn_index *index, GRand *random, xmlDoc *document)
{
    g_autoptr(GString) full = g_string_new(NULL), xpath = g_string_new(NULL);
    do
        append_branch(full, xpath, random);
    while (g_rand_int_range(random, 0, 4) == 0);

    subject s = { g_strdup(full->str), topic_test_pattern(WSN_DIALECT_FULL, full->str),
                  topic_test_plain_xpath(xpath->str, document), g_ptr_array_new() };
    for (size_t i = 0; i < wsn_pattern_path_count(s.pattern); i++)
        g_ptr_array_add(s.slots, wsn_index_claim(index, wsn_pattern_path(s.pattern, i)));
    return s;
}

static void withdraw(wsn_index *index, subject *s)
{
    if (!s->slots)
        return;
    for (guint i = 0; i < s->slots->len; i++)
        wsn_index_release(index, s->slots->pdata[i]);
    g_clear_pointer(&s->slots, g_ptr_array_unref);
    wsn_pattern_unref(s->pattern);
    xmlXPathFreeObject(s->expected);
    g_free(s->text);
}

static void note_slot(void *hits, void *slot)
{
    if (!g_hash_table_add(hits, slot))
        ck_abort_msg("a slot was visited twice");
}

/* Returns how many of the subjects select the topic. */
static int check_topic(const wsn_index *index, const subject *subjects, const char *name,
                       xmlNode *element)
{
    g_autoptr(wsn_topic) topic = topic_test_topic(name);
    g_autoptr(GHashTable) hits = g_hash_table_new(NULL, NULL);
    wsn_index_match(index, topic, note_slot, hits);

    int selecting = 0;
    for (const subject *s = subjects; s < subjects + PATTERNS; s++) {
        if (!s->slots)
            continue;
        bool found = false, expected = xmlXPathNodeSetContains(s->expected->nodesetval, element);
        for (guint i = 0; i < s->slots->len; i++)
            found |= g_hash_table_contains(hits, s->slots->pdata[i]);
        if (found != expected || wsn_pattern_matches(s->pattern, NULL, topic) != expected)
            ck_abort_msg("%s should%s select %s", s->text, expected ? "" : " not", name);
        selecting += expected;
    }
    return selecting;
}

static int check_below(const wsn_index *index, const subject *subjects, const char *path,
                       xmlNode *parent)
{
    int selecting = 0;
    for (xmlNode *element = parent->children; element; element = element->next) {
        g_autofree char *name = g_strdup_printf("%s%s%s%s%s", path, *path ? "/" : "",
                                                element->ns ? (char *)element->ns->prefix : "",
                                                element->ns ? ":" : "", element->name);
        if (element->properties)
            selecting += check_topic(index, subjects, name, element);
        selecting += check_below(index, subjects, name, element);
    }
    return selecting;
}

START_TEST(index_agrees_with_xpath)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(GString) body = g_string_new(NULL);
    append_topics(body, random, 0);
    g_autofree char *text = g_strdup_printf(TOPIC_SET("%s"), body->str);
    g_autoptr(xmlDoc) document = topic_test_xml(text);

    wsn_index *index = wsn_index_new(1);
    subject subjects[PATTERNS] = { 0 };
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < PATTERNS; i++)
            if (!subjects[i].slots)
                subjects[i] = add_subject(index, random, document);
        for (size_t i = 0; i < PATTERNS; i++)
            if (g_rand_int_range(random, 0, 3) == 0)
                withdraw(index, &subjects[i]);
        ck_assert_int_gt(check_below(index, subjects, "", xmlDocGetRootElement(document)), 0);
    }
    for (size_t i = 0; i < PATTERNS; i++)
        withdraw(index, &subjects[i]);
    wsn_index_free(index);
}
END_TEST

static const struct {
    const char *step, *last;
    guint hits;
} tangles[] = { { "//a", "//b", 0 }, { "//*", "//.", 1 } };

/* A matcher that backtracks would try about 10^18 ways. */
START_TEST(many_gaps_stay_cheap)
{
    g_autoptr(GString) text = g_string_new("a"), name = g_string_new("a");
    for (int i = 0; i < 31; i++) {
        g_string_append(text, tangles[_i].step);
        g_string_append(name, "/a/a");
    }
    g_string_append(text, tangles[_i].last);
    g_autoptr(wsn_pattern) pattern = topic_test_pattern(WSN_DIALECT_FULL, text->str);
    g_autoptr(wsn_topic) topic = topic_test_topic(name->str);

    wsn_index *index = wsn_index_new(1);
    void *slot = wsn_index_claim(index, wsn_pattern_path(pattern, 0));
    g_autoptr(GHashTable) hits = g_hash_table_new(NULL, NULL);
    wsn_index_match(index, topic, note_slot, hits);
    ck_assert_uint_eq(g_hash_table_size(hits), tangles[_i].hits);
    ck_assert_uint_eq(wsn_pattern_matches(pattern, NULL, topic), tangles[_i].hits);
    wsn_index_release(index, slot);
    wsn_index_free(index);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("topic index");
    TCase *tc = test_case(suite, "index");
    tcase_add_loop_test(tc, index_agrees_with_xpath, 0, SEEDS);
    ADD_TABLE_TEST(tc, many_gaps_stay_cheap, tangles);
    return suite;
}
