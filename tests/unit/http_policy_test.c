/* The address policy as a pure function: nothing here opens a socket. */
#include "http/address_policy.h"
#include "support/scope.h"

#define LOCAL                                                                                      \
    {                                                                                              \
        WSN_TRUST_LOOPBACK, NULL, .address = "127.0.0.1"                                           \
    }
#define STRANGER                                                                                   \
    {                                                                                              \
        WSN_TRUST_REMOTE, NULL, .address = "192.0.2.7"                                             \
    }
#define PROXIED                                                                                    \
    {                                                                                              \
        WSN_TRUST_REMOTE, NULL, .address = NULL                                                    \
    }
#define USER                                                                                       \
    {                                                                                              \
        WSN_TRUST_REMOTE, "alice", .address = "192.0.2.7"                                          \
    }
#define OPERATOR                                                                                   \
    {                                                                                              \
        WSN_TRUST_OPERATOR, NULL, .address = NULL                                                  \
    }

static const struct {
    wsn_principal who;
    const char *to;
    const char *refusal; /* words of it, or NULL if it is allowed */
    wsn_address_policy_options options;
    const char *admin;
} cases[] = {
    { LOCAL, .to = "127.0.0.1:80" },
    { LOCAL, .to = "[::1]:80" },
    { LOCAL, .to = "198.51.100.1:80" },
    { OPERATOR, .to = "127.0.0.9:80" },
    { USER, .to = "10.1.2.3:80" },
    { USER, "127.0.0.1:80", .refusal = "consumers.allow" },
    { USER, "127.255.0.1:80", .refusal = "loopback" },
    { USER, "[::1]:80", .refusal = "loopback" },
    { USER, "[::ffff:127.0.0.1]:80", .refusal = "loopback" },
    { USER, "[64:ff9b::7f00:1]:80", .refusal = "loopback" },
    { STRANGER, .to = "192.0.2.7:9000" },
    { STRANGER, .to = "[::ffff:192.0.2.7]:9000" },
    { STRANGER, "192.0.2.8:9000", .refusal = "only its own address" },
    { PROXIED, "192.0.2.7:9000", .refusal = "only its own address" },
    { { WSN_TRUST_REMOTE, .address = "127.0.0.1" }, "127.0.0.1:80", .refusal = "loopback" },

    { OPERATOR, "169.254.0.1:80", .refusal = "link-local" },
    { LOCAL, "[fe80::1]:80", .refusal = "link-local" },
    { LOCAL, "[febf::1]:80", .refusal = "link-local" },
    { LOCAL, "[::ffff:169.254.0.1]:80", .refusal = "link-local" },
    { LOCAL, "[fd00:ec2::1]:80", .refusal = "link-local" },
    { LOCAL, .to = "169.255.0.1:80" },
    { OPERATOR, "224.0.0.1:80", "one host", .options.allow = "224.0.0.1" },
    { LOCAL, "239.255.255.250:80", .refusal = "one host" },
    { LOCAL, "255.255.255.255:80", .refusal = "one host" },
    { LOCAL, "[ff02::1]:80", .refusal = "one host" },
    { LOCAL, "0.0.0.0:80", .refusal = "one host" },
    { LOCAL, "[::]:80", .refusal = "one host" },

    { STRANGER, "10.1.2.3:80", .options.allow = "172.16.0.0/12, 10.0.0.0/8" },
    { STRANGER, "172.31.255.255:80", .options.allow = "172.16.0.0/12" },
    { STRANGER, "172.32.0.0:80", "own address", .options.allow = "172.16.0.0/12" },
    { STRANGER, "[2001:db8::5]:80", .options.allow = "2001:db8::/32" },
    { STRANGER, "127.0.0.1:9000", .options.allow = "127.0.0.1:9000" },
    { STRANGER, "127.0.0.1:9001", "loopback", .options.allow = "127.0.0.1:9000" },
    { STRANGER, "203.0.113.1:80", .options.allow = "0.0.0.0/0" },
    { STRANGER, "127.0.0.1:80", "loopback", .options.allow = "0.0.0.0/0 ::/0" },
    { STRANGER, "169.254.0.1:80", "link-local", .options.allow = "0.0.0.0/0 ::/0" },
    { OPERATOR, "169.254.3.4:80", .options.allow = "169.254.3.0/24" },
    { OPERATOR, "10.0.0.1:80", "consumers.deny", .options = { "10.0.0.1", "10.0.0.0/8" } },
    { LOCAL, "[64:ff9b::a00:1]:80", "consumers.deny", .options.deny = "10.0.0.0/8" },
    { STRANGER, "192.0.2.7:25", "consumers.deny", .options.deny = "192.0.2.7:25" },

    { OPERATOR, "127.0.0.1:8085", "admin.listen", { "127.0.0.1", NULL }, "127.0.0.1:8085" },
    { LOCAL, "127.0.0.1:8086", .admin = "127.0.0.1:8085" },
    { LOCAL, "127.0.0.2:8085", .admin = "127.0.0.1:8085" },
    { LOCAL, "127.0.0.2:8085", "admin.listen", .admin = "0.0.0.0:8085" },
    { LOCAL, "203.0.113.1:8085", .admin = "0.0.0.0:8085" },
};

static void assert_verdict(wsn_status status, const wsn_error *err, const char *refusal)
{
    ck_assert_msg((status == WSN_OK) == !refusal, "%s", refusal ? "allowed" : err->text);
    if (refusal) {
        ck_assert_int_eq(err->reason, WSN_ADDRESS_REFUSED);
        assert_contains(err->text, refusal);
    }
}

START_TEST(addresses_are_judged)
{
    g_autoptr(wsn_address_policy) policy = NULL;
    ck_assert_int_eq(wsn_address_policy_new(&cases[_i].options, &policy, NULL), WSN_OK);
    wsn_ip admin, to;
    if (cases[_i].admin && wsn_ip_parse(cases[_i].admin, &admin))
        wsn_address_policy_protect(policy, &admin);
    ck_assert(wsn_ip_parse(cases[_i].to, &to));
    wsn_error err;
    assert_verdict(wsn_address_policy_judge(policy, &cases[_i].who, &to, &err), &err,
                   cases[_i].refusal);
}
END_TEST

static const struct {
    const char *url, *refusal;
} urls[] = {
    { "http://consumer.example/x", NULL },
    { "mqtt://198.51.100.1/a", NULL },
    { "http://127.0.0.1/", "loopback" },
    { "webhook+https://LOCALHOST:8443/", "loopback" },
    { "http://a.localhost/", "loopback" },
    { "http://0x7f.1/", "loopback" },
    { "http://2130706433/", "loopback" },
    { "http://198.51.100.1@127.0.0.1/", "loopback" },
    { "http://[::1]:9/", "loopback" },
    { "http://[fe80::1%25eth0]/", "link-local" },
    { "http://198.51.100.2/", "consumers.deny" },
    { "webhook+http://198.51.100.2/", "consumers.deny" },
    { "https://198.51.100.2/", NULL },
    { "http://", "not a URL" },
    { "http://host:port/", "not a URL" },
    { "http://host/a b", "not a URL" },
    { "?", "not a URL" },
};

START_TEST(urls_are_judged_without_a_look_up)
{
    g_autoptr(wsn_address_policy) policy = NULL;
    wsn_address_policy_new(&(wsn_address_policy_options){ .deny = "198.51.100.2:80" }, &policy,
                           NULL);
    wsn_error err;
    assert_verdict(wsn_address_policy_judge_url(policy, &(wsn_principal)USER, urls[_i].url, &err),
                   &err, urls[_i].refusal);
}
END_TEST

static const char *const bad_lists[] = { "consumer.example", "10.0.0.0/33", "10.0.0/8", "::/129",
                                         "10.0.0.1:70000",   "10.0.0.0/",   "*" };

START_TEST(a_bad_list_names_its_setting_and_item)
{
    wsn_address_policy *policy = NULL;
    wsn_error err;
    wsn_address_policy_options options = { .deny = test_text("10.0.0.1, %s", bad_lists[_i]) };
    ck_assert_int_eq(wsn_address_policy_new(&options, &policy, &err), WSN_INVALID);
    assert_contains(err.text, test_text("consumers.deny: \"%s\"", bad_lists[_i]));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("http_policy");
    TCase *tc = test_case(suite, "policy");
    ADD_TABLE_TEST(tc, addresses_are_judged, cases);
    ADD_TABLE_TEST(tc, urls_are_judged_without_a_look_up, urls);
    ADD_TABLE_TEST(tc, a_bad_list_names_its_setting_and_item, bad_lists);
    return suite;
}
