#include "access/rules.h"
#include "support/scope.h"

static const char rules_text[] = "\ufeff# who  rights  topics\r\n"
                                 "alice publish, subscribe p:boiler//. # hers\r\n"
                                 "alice\tManage\tp:boiler/*  \r\n"
                                 "\"CN=Gate\\, #1,O=Plant\" publish p:gate | door\r\n"
                                 "* subscribe news\r\n"
                                 "anonymous subscribe weather\r\n"
                                 "\"*\" all *\r\n"
                                 "[ kernel ]\r\n"
                                 "olga all *";

static wsn_topic_set *topics(void)
{
    wsn_topic_set *set = wsn_topic_set_new(false);
    wsn_topic_set_add_prefix(set, "p", "urn:plant");
    ck_assert_int_eq(wsn_topic_set_finish(set, NULL), WSN_OK);
    return test_keep(set, (GDestroyNotify)wsn_topic_set_unref);
}

static wsn_status load(const char *text, bool authenticates, wsn_rules **out, wsn_error *err)
{
    g_autofree char *folder = test_folder();
    wsn_rules_realm realms[] = { { "business", topics() }, { "kernel", topics() } };
    wsn_rules_options options = { test_text("%s/rules", folder), realms, 2, authenticates };
    if (text)
        test_write(options.path, text, -1);
    return wsn_rules_load(&options, NULL, out, err);
}

static wsn_guard guard_for(const char *text, bool authenticates)
{
    wsn_rules *rules = NULL;
    wsn_error err;
    ck_assert_msg(load(text, authenticates, &rules, &err) == WSN_OK, "%s", err.text);
    wsn_rulebook *book = test_keep(wsn_rulebook_new(), (GDestroyNotify)wsn_rulebook_free);
    wsn_rulebook_adopt(book, rules);
    return wsn_rulebook_guard(book);
}

static const struct {
    const char *identity;
    const char *realm, *topic;
    wsn_right right;
    bool is_allowed;
} questions[] = {
    { "alice", "business", "{urn:plant}boiler", WSN_MAY_PUBLISH, true },
    { "alice", "business", "{urn:plant}boiler/a/b", WSN_MAY_SUBSCRIBE, true },
    { "alice", "business", "{urn:plant}boiler/a", WSN_MAY_MANAGE, true },
    { "alice", "business", "{urn:plant}boiler", WSN_MAY_MANAGE, false },
    { "alice", "business", "{urn:plant}boilers", WSN_MAY_PUBLISH, false },
    { "alice", "business", "{urn:other}boiler", WSN_MAY_PUBLISH, false },
    { "alice", "business", "boiler", WSN_MAY_PUBLISH, false },
    { "alice", "business", NULL, WSN_MAY_PUBLISH, false },
    { "alice", "kernel", "{urn:plant}boiler", WSN_MAY_PUBLISH, false },
    { "Alice", "business", "{urn:plant}boiler", WSN_MAY_PUBLISH, false },
    { "CN=Gate\\, #1,O=Plant", "business", "door", WSN_MAY_PUBLISH, true },
    { "CN=Gate\\, #1,O=Plant", "business", "door", WSN_MAY_SUBSCRIBE, false },
    { "bob", "business", "news", WSN_MAY_SUBSCRIBE, true },
    { "bob", "business", "news/sport", WSN_MAY_SUBSCRIBE, false },
    { "bob", "business", "weather", WSN_MAY_SUBSCRIBE, true },
    { "bob", "business", NULL, WSN_MAY_MANAGE, false },
    { NULL, "business", "weather", WSN_MAY_SUBSCRIBE, true },
    { NULL, "business", "news", WSN_MAY_SUBSCRIBE, false },
    { "olga", "kernel", NULL, WSN_MAY_MANAGE, true },
    { "olga", "business", NULL, WSN_MAY_MANAGE, false },
};

START_TEST(what_no_rule_grants_is_denied)
{
    wsn_guard guard = guard_for(rules_text, true);
    g_autoptr(wsn_topic) topic = NULL;
    if (questions[_i].topic)
        ck_assert_int_eq(wsn_topic_from_key(questions[_i].topic, &topic, NULL), WSN_OK);
    wsn_principal who = { WSN_TRUST_LOOPBACK, .identity = questions[_i].identity };
    ck_assert(guard.allows(guard.context, &who, questions[_i].right, questions[_i].realm, topics(),
                           topic) == questions[_i].is_allowed);
}
END_TEST

static const struct {
    const char *identity, *pattern;
    bool is_allowed;
} wildcards[] = {
    { "alice", "p:*/temp", true },
    { "alice", "p:gate//.", false },
    { "alice", NULL, true },
    { "bob", NULL, false },
};

START_TEST(a_wildcard_needs_some_granted_topic)
{
    wsn_guard guard = guard_for(rules_text, true);
    g_autoptr(wsn_pattern) pattern = NULL;
    if (wildcards[_i].pattern) {
        g_autoptr(wsn_expression) expression = wsn_expression_new(NULL, wildcards[_i].pattern);
        ck_assert_int_eq(wsn_pattern_parse(expression, topics(), &pattern, NULL), WSN_OK);
    }
    wsn_principal who = { .identity = wildcards[_i].identity };
    ck_assert(guard.allows_some(guard.context, &who, WSN_MAY_PUBLISH, "business", pattern) ==
              wildcards[_i].is_allowed);
}
END_TEST

START_TEST(without_a_file_authentication_decides)
{
    wsn_principal local = { .trust = WSN_TRUST_LOOPBACK }, remote = { .identity = "alice" };
    wsn_guard open = guard_for(NULL, false), closed = guard_for(NULL, true);
    ck_assert(open.allows(open.context, &remote, WSN_MAY_PUBLISH, "business", NULL, NULL));
    ck_assert(open.allows(open.context, &local, WSN_MAY_MANAGE, "business", NULL, NULL));
    ck_assert(!open.allows(open.context, &remote, WSN_MAY_MANAGE, "business", NULL, NULL));
    ck_assert(!closed.allows(closed.context, &local, WSN_MAY_PUBLISH, "business", NULL, NULL));
}
END_TEST

static const struct {
    const char *line, *words;
} bad_lines[] = {
    { "alice", "expected publish" },
    { "alice pubish news", "not \"pubish\"" },
    { "alice publish", "topics are missing" },
    { "alice publish subscribe news", "commas between rights" },
    { "alice publish news, sport", "| between topics" },
    { "alice publish news sport", "| between topics" },
    { "alice publish news/ sport//", "topic" },
    { "alice, bob publish news", "one identity" },
    { "alice,bob publish news", "one identity" },
    { "alice: publish news", "one identity" },
    { "\u201cCN=a\u201d publish news", "straight" },
    { "\"CN=a publish news", "closing" },
    { "alice publish q:news", "prefix.q = URI" },
    { "alice publish p:a/q:b", "prefix.q = URI" },
    { "[kernal]", "[business] [kernel]" },
    { "[kernel", "[business] [kernel]" },
};

START_TEST(a_bad_line_is_named_with_its_fix)
{
    wsn_rules *rules = NULL;
    wsn_error err;
    ck_assert_int_eq(load(test_text("\n%s\n", bad_lines[_i].line), true, &rules, &err),
                     WSN_INVALID);
    assert_contains(err.text, "rules:2: ");
    assert_contains(err.text, bad_lines[_i].words);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("access_rules");
    TCase *tc = test_case(suite, "rules");
    ADD_TABLE_TEST(tc, what_no_rule_grants_is_denied, questions);
    ADD_TABLE_TEST(tc, a_wildcard_needs_some_granted_topic, wildcards);
    tcase_add_test(tc, without_a_file_authentication_decides);
    ADD_TABLE_TEST(tc, a_bad_line_is_named_with_its_fix, bad_lines);
    return suite;
}
