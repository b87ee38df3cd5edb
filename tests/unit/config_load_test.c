#include <string.h>

#include "config/entry.h"
#include "support/process.h"

#define TOPIC_SET(children)                                                                        \
    "<t:TopicSet xmlns:t='http://docs.oasis-open.org/wsn/t-1' xmlns:p='urn:p'>" children           \
    "</t:TopicSet>"
#define TO "s.consumerReference=http://127.0.0.1:9/\n"

static void append_entry(void *text, const wsn_log_entry *entry)
{
    g_string_append_printf(text, "%s: %s\n", entry->level == WSN_LOG_ERROR ? "error" : "warning",
                           entry->text);
}

/* `files` has names and contents. `*found` gets the findings, without the folder's name. */
static const wsn_config *load(const char *const *files, wsn_config_source source,
                              const char **found)
{
    g_autofree char *folder = test_folder();
    for (; *files; files += 2)
        test_write(test_text("%s/%s", folder, files[0]), files[1], -1);
    source.folder = folder;

    g_autoptr(wsn_findings) findings = wsn_findings_new();
    wsn_config *config = wsn_config_load(&source, findings);
    g_autoptr(GString) text = g_string_new(NULL);
    wsn_findings_report(findings, &(wsn_log){ append_entry, text, WSN_LOG_WARNING, NULL }, NULL);
    *found = test_replace(text->str, test_text("%s/", folder), "");
    return test_keep(config, (GDestroyNotify)wsn_config_free);
}

static const wsn_config *load_sound(const char *const *files, wsn_config_source source)
{
    const char *found;
    const wsn_config *config = load(files, source, &found);
    ck_assert_str_eq(found, "");
    return config;
}

static const wsn_realm_options *options_of(const wsn_config *config, const char *realm)
{
    return &wsn_config_realm(config, realm)->options;
}

START_TEST(an_empty_folder_gives_the_promised_defaults)
{
    const wsn_config *config = load_sound(ARGS(NULL), (wsn_config_source){ 0 });
    const wsn_realm_options *business = options_of(config, "business");
    ck_assert_str_eq(config->settings.listen[WSN_LISTEN_MAIN], "127.0.0.1:8084");
    ck_assert_str_eq(config->settings.listen[WSN_LISTEN_KERNEL], "127.0.0.1:7600");
    ck_assert_str_eq(config->settings.listen[WSN_LISTEN_ADMIN], "127.0.0.1:8085");
    ck_assert_str_eq(business->store, "sqlite");
    ck_assert_int_eq(business->engine.backlog_max_bytes, INT64_C(10) << 30);
    ck_assert_int_eq(business->engine.abandon_after_ms, 7 * 86400000);
    ck_assert_int_eq(business->limits.dead_letter_max_age_ms, 14 * 86400000);
    ck_assert_uint_eq(config->settings.listener.max_body_bytes, 16 << 20);
}
END_TEST

START_TEST(later_sources_and_a_realms_own_keys_win)
{
    const wsn_config *config = load_sound(
        ARGS("notification.cfg", "realm.my_lab.delivery.batch=9\ndelivery.batch=2\nthreads=2\n"
                                 "workers=2\nlimits.topics=2\npublic_url=https://h/x/"),
        (wsn_config_source){
            .environment = ARGS("WSND_THREADS=3", "WSND_WORKERS=3", "WSND_REALM_LAB_STORE=memory",
                                "WSND_PREFIX_P=urn:p", "WSND_PORT=tcp://10.0.0.1:80",
                                "WSND_SERVICE_HOST=10.0.0.1", "OTHER=1"),
            .overrides = ARGS("workers=5", "workers = 4", "delivery.batch=4") });
    ck_assert_uint_eq(config->settings.threads, 3);
    ck_assert_uint_eq(config->settings.workers, 4);
    ck_assert_str_eq(config->settings.public_url[WSN_LISTEN_MAIN], "https://h/x");
    ck_assert_str_eq(g_hash_table_lookup(config->prefixes, "p"), "urn:p");
    ck_assert_uint_eq(options_of(config, "kernel")->engine.batch, 4);
    ck_assert_uint_eq(options_of(config, "my_lab")->engine.batch, 9);
    ck_assert_uint_eq(options_of(config, "lab")->engine.max_topics, 2);
    ck_assert_str_eq(options_of(config, "lab")->store, "memory");
    ck_assert_str_eq(options_of(config, "lab")->path, "/lab");
}
END_TEST

static const struct {
    wsn_field_type type;
    const char *text;
    int64_t value; /* -1 if it is refused */
} numbers[] = {
    { WSN_FIELD_DURATION, "250ms", 250 },  { WSN_FIELD_DURATION, "1.5 S", 1500 },
    { WSN_FIELD_DURATION, "2m", 120000 },  { WSN_FIELD_DURATION, "0", 0 },
    { WSN_FIELD_DURATION, "30", -1 },      { WSN_FIELD_DURATION, "-1s", -1 },
    { WSN_FIELD_DURATION, "1h30m", -1 },   { WSN_FIELD_DURATION, "1,5s", -1 },
    { WSN_FIELD_SIZE, "512", 512 },        { WSN_FIELD_SIZE, "2 kib", 2048 },
    { WSN_FIELD_SIZE, "2MB", 2000000 },    { WSN_FIELD_SIZE, "2M", -1 },
    { WSN_FIELD_SIZE, "99999999TiB", -1 }, { WSN_FIELD_COUNT, "010", 10 },
    { WSN_FIELD_COUNT, "1.000", -1 },      { WSN_FIELD_COUNT, "1e3", -1 },
    { WSN_FIELD_COUNT, "", -1 },
};

START_TEST(numbers_have_units)
{
    int64_t value = -1;
    wsn_field field = { .key = "k", .type = numbers[_i].type, .width = sizeof value };
    wsn_status status = wsn_field_set(&field, &value, numbers[_i].text, NULL, NULL);
    ck_assert_msg(value == numbers[_i].value && (status == WSN_OK) == (value >= 0), "%s",
                  numbers[_i].text);
}
END_TEST

/* Each gives exactly one finding, which starts so. */
static const struct {
    const char *file, *text, *finding;
} faults[] = {
    { "notification.cfg", "\nlisen=off",
      "error: notification.cfg:2: unknown key lisen; did you mean listen?" },
    { "notification.cfg", "realm.a.stor=memory",
      "error: notification.cfg:1: unknown key realm.a.stor; did you mean realm.a.store?" },
    { "notification.cfg", "realm.A.store=memory",
      "error: notification.cfg:1: a realm cannot be called \"A\"" },
    { "notification.cfg", "realm.a.path=/wsn/a",
      "error: notification.cfg:1: realm.a.path is /wsn/a, which overlaps /wsn" },
    { "notification.cfg", "realm.a.topics=b.xml",
      "error: notification.cfg:1: realm.a.topics names b.xml" },
    { "notification.cfg", "listen=8084",
      "error: notification.cfg:1: listen cannot be \"8084\"; write HOST:PORT" },
    { "notification.cfg", "listen=", "error: notification.cfg:1: listen cannot be \"\"" },
    { "notification.cfg", "listen=0.0.0.0:8084", "error: notification.cfg:1: listen" },
    { "notification.cfg", "delivery.batch=0",
      "error: notification.cfg:1: delivery.batch cannot be 0; the least is 1" },
    { "notification.cfg", "topics.fixed=true # x",
      "error: notification.cfg:1: topics.fixed cannot be \"true # x\"; write true or false; a "
      "comment" },
    { "notification.cfg", "store=host=h password=x",
      "error: notification.cfg:1: store cannot be \"...\"" },
    { "notification.cfg", "store=mysql://u:x@h/d",
      "error: notification.cfg:1: store cannot be \"mysql://u:***@h/d\"" },
    { "notification.cfg", "tls.certificate=none.pem",
      "error: notification.cfg:1: tls.certificate names none.pem, which cannot be read" },
    { "notification.cfg", "tls.client_required=true",
      "error: notification.cfg:1: tls.client_required needs a tls.certificate" },
    { "notification.cfg", "consumers.deny=10.0.0.0/99",
      "error: notification.cfg:1: consumers.deny cannot be" },
    { "notification.cfg", "threads=1\nthreads=2",
      "warning: notification.cfg:2: threads replaces its value from notification.cfg:1" },
    { "topics/b-topicset.xml", "<a>", "error: topics/b-topicset.xml: " },
    { "topics/b-topicset.xml", "<a/>", "error: topics/b-topicset.xml:1: " },
    { "topics/b.xml", "", "warning: topics/b.xml: not loaded" },
    { "subscribers.cfg", "topicName=a", "error: subscribers.cfg:1: this key has no ID" },
    { "subscribers.cfg", "s.topicName=a",
      "error: subscribers.cfg:1: s.consumerReference is missing" },
    { "subscribers.cfg", TO, "error: subscribers.cfg:1: s.topicName is missing" },
    { "subscribers.cfg", TO "s.topicname=a",
      "error: subscribers.cfg:2: unknown key s.topicname; did you mean s.topicName?" },
    { "subscribers.cfg", TO TO,
      "error: subscribers.cfg:2: s.consumerReference is already set at subscribers.cfg:1" },
    { "subscribers.cfg", "s.consumerReference=localhost:9",
      "error: subscribers.cfg:1: s.consumerReference cannot be" },
    { "subscribers.cfg", "s.consumerReference=http://a/ http://b/",
      "error: subscribers.cfg:1: s.consumerReference cannot be" },
    { "subscribers.cfg", "s.consumerReference=http://a/;http://b/",
      "error: subscribers.cfg:1: s.consumerReference cannot be" },
    { "subscribers.cfg", TO "s.topicName=p:boilr", "error: subscribers.cfg:2: s.topicName: " },
    { "subscribers.cfg", TO "s.topicName=a # b", "error: subscribers.cfg:2: s.topicName: " },
    { "subscribers.cfg", TO "s.topicName=a\ns.content=b[",
      "error: subscribers.cfg:3: s.content: " },
    { "subscribers.cfg", TO "s.topicName=a\ns.dialect=urn:x",
      "error: subscribers.cfg:3: s.dialect: " },
    { "subscribers.cfg", TO "s.topicName=a\ns.realm=x",
      "error: subscribers.cfg:3: s.realm names no realm" },
    { "subscribers.cfg", TO "s.topicName=a\ns.raw=true\ns.batch=2",
      "error: subscribers.cfg:4: s.batch cannot go with raw" },
    { "subscribers.cfg", TO "s.producerReference=http://a/",
      "error: subscribers.cfg:2: s.producerReference is a key for consumer.cfg only" },
    { "subscribers.cfg", TO "s.topicName=a\ns.content=\"@v > 1\"",
      "error: subscribers.cfg:3: s.content cannot be" },
    { "subscribers.cfg", TO "s.topicName=a\ns.producer=urn:a # b",
      "error: subscribers.cfg:3: s.producer cannot be" },
    { "consumer.cfg", (TO "s.topicName=a"),
      "error: consumer.cfg:1: s.producerReference is missing" },
    { "consumer.cfg", "s.producerReference=http://a/\ns.topicName=a\ns.raw=true",
      "error: consumer.cfg:3: s.raw needs a consumerReference" },
    { "users", "", "warning: rules: authentication is on" },
};

START_TEST(a_fault_names_its_place_and_fix)
{
    const char *found;
    load(ARGS("topics/a-topicset.xml", TOPIC_SET("<p:boiler t:topic='true'/>"), faults[_i].file,
              faults[_i].text),
         (wsn_config_source){ 0 }, &found);
    ck_assert_msg(g_str_has_prefix(found, faults[_i].finding) && test_count(found, "\n") == 1, "%s",
                  found);
}
END_TEST

static const struct {
    const char *keys, *realms, *topic;
} placements[] = {
    { "s.topicName=news", "business ", "news" },
    { "s.topicName=both\ns.topicURI=urn:p", "business kernel ", "{urn:p}both" },
    { "s.topicName=core\ns.topicURI=urn:p\ns.topicPrefix=x", "kernel ", "{urn:p}core" },
    { "s.topicName=x:core\ns.prefix.x=urn:p", "kernel ", "{urn:p}core" },
    { "s.topicName={urn:p}core", "kernel ", "{urn:p}core" },
    { "s.topicName=core//.\ns.topicPrefix=p", "kernel ", "{urn:p}core/a/b" },
    { "s.topicName=a | b\ns.topicURI=urn:other", "business ", "{urn:other}b" },
    { "s.topicName=p:test", "lab ", "{urn:p}test" },
    { "s.topicName=p:both\ns.realm=kernel", "kernel ", "{urn:p}both" },
};

START_TEST(an_entry_joins_the_realms_that_declare_its_topic)
{
    const wsn_config *config =
        load_sound(ARGS("topics/a-topicset.xml", TOPIC_SET("<p:both t:topic='true'/>"),
                        "topics/kernel-topicset.xml",
                        TOPIC_SET("<p:both t:topic='true'/><p:core t:topic='true'/>"),
                        "topics/lab-topicset.xml", TOPIC_SET("<p:test t:topic='true'/>"),
                        "notification.cfg", "realm.lab.topics = lab-topicset.xml",
                        "subscribers.cfg", test_text(TO "%s", placements[_i].keys)),
                   (wsn_config_source){ 0 });
    g_autoptr(wsn_topic) topic = NULL;
    ck_assert_int_eq(wsn_topic_from_key(placements[_i].topic, &topic, NULL), WSN_OK);

    const char *joined = "";
    for (guint i = 0; i < config->realms->len; i++) {
        const wsn_realm_config *realm = config->realms->pdata[i];
        if (realm->drafts[WSN_SUBSCRIBERS_FILE]->len == 0)
            continue;
        const wsn_resource *draft = realm->drafts[WSN_SUBSCRIBERS_FILE]->pdata[0];
        ck_assert(
            wsn_pattern_matches(wsn_selector_pattern(draft->selector, 0), realm->topics, topic));
        joined = test_text("%s%s ", joined, realm->name);
    }
    ck_assert_str_eq(joined, placements[_i].realms);
}
END_TEST

START_TEST(every_option_reaches_each_draft)
{
    const wsn_config *config =
        load_sound(ARGS("subscribers.cfg",
                        "a.b.consumerReference = http://127.0.0.1:9/1 ,http://127.0.0.1:9/2,\n"
                        "a.b.allTopics=yes\na.b.batch=7\na.b.soap=1.2\na.b.user=u\n"
                        "a.b.overflow=drop-oldest\na.b.password=p#w d\na.b.auth=digest"),
                   (wsn_config_source){ 0 });
    const GPtrArray *drafts = wsn_config_realm(config, "business")->drafts[WSN_SUBSCRIBERS_FILE];
    ck_assert_uint_eq(drafts->len, 2);
    const wsn_resource *draft = drafts->pdata[1];
    ck_assert_str_eq(draft->name, "a.b");
    ck_assert_str_eq(draft->peer.address, "http://127.0.0.1:9/2");
    ck_assert(draft->batch == 7 && draft->soap_version == WSN_SOAP_12 && draft->drops_oldest);

    g_autoptr(wsn_destination) destination = wsn_destinations_find(config->destinations, draft);
    ck_assert_str_eq(destination->password, "p#w d");
    ck_assert_int_eq(destination->auth, WSN_AUTH_DIGEST);
}
END_TEST

static const struct {
    const wsn_field *table;
    const char *prefix;
} tables[] = { { wsn_broker_fields, "" },
               { wsn_realm_fields, "" },
               { wsn_own_realm_fields, "realm.NAME." } };

START_TEST(the_manual_lists_each_key_with_its_default)
{
    g_autofree char *path = test_source_path("docs/configuration.md");
    const char *manual = test_read(path);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const wsn_field *field = tables[i].table; field->key; field++)
            assert_contains(manual,
                            test_text(*field->fallback ? "| `%s%s` | `%s` |" : "| `%s%s` |%s",
                                      tables[i].prefix, field->key, field->fallback));

    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    wsn_list_keys(keys, "`ID.", wsn_entry_fields);
    for (int file = 0; file < WSN_STANDING_FILES; file++)
        wsn_list_keys(keys, "`ID.", wsn_own_entry_fields[file]);
    for (guint i = 0; i < keys->len; i++)
        assert_contains(manual, test_text("%s`", (const char *)keys->pdata[i]));
}
END_TEST

static const char *shipped(const char *name)
{
    g_autofree char *path = test_source_path(name);
    return test_read(path);
}

START_TEST(the_shipped_examples_are_sound_once_uncommented)
{
    const char *settings = shipped("conf/notification.cfg");
    g_autoptr(GRegex) example = g_regex_new("^#(?![ #]|tls)", G_REGEX_MULTILINE, 0, NULL);
    const char *texts[] = { settings, shipped("conf/subscribers.cfg"),
                            shipped("conf/consumer.cfg") };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        texts[i] = test_keep(g_regex_replace(example, texts[i], -1, 0, "", 0, NULL), g_free);

    const wsn_config *config = load_sound(
        ARGS("notification.cfg", texts[0], "subscribers.cfg", texts[1], "consumer.cfg", texts[2],
             "topics/a-topicset.xml", shipped("conf/topics/example-topicset.xml")),
        (wsn_config_source){ 0 });
    const wsn_realm_config *business = wsn_config_realm(config, "business");
    ck_assert_uint_eq(business->drafts[WSN_SUBSCRIBERS_FILE]->len, 4);
    ck_assert_uint_eq(business->drafts[WSN_CONSUMER_FILE]->len, 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("configuration");
    TCase *tc = test_case(suite, "loading");
    tcase_add_test(tc, an_empty_folder_gives_the_promised_defaults);
    tcase_add_test(tc, later_sources_and_a_realms_own_keys_win);
    ADD_TABLE_TEST(tc, numbers_have_units, numbers);
    ADD_TABLE_TEST(tc, a_fault_names_its_place_and_fix, faults);
    ADD_TABLE_TEST(tc, an_entry_joins_the_realms_that_declare_its_topic, placements);
    tcase_add_test(tc, every_option_reaches_each_draft);
    tcase_add_test(tc, the_manual_lists_each_key_with_its_default);
    tcase_add_test(tc, the_shipped_examples_are_sound_once_uncommented);
    return suite;
}
