#include <sys/stat.h>

#include "access/authenticator.h"
#include "access/replay.h"
#include "base/clock.h"
#include "support/scope.h"
#include "unit/access_token.h"

/* From `openssl passwd -6 -salt saltsalt secret`. */
#define SECRET_HASH                                                                                \
    "$6$saltsalt$TVLlQcbpFVof5W3Yz4DTP6gRstiNuHwwTt6GLc"                                           \
    "1E5n0U0aDehy0S5knV8wiOQSpT0Y77vwPZN.Pq.H91p5hVO1"
#define USERS "alice:" SECRET_HASH "\ncam:digest:cMOkc3M=\n"

static const char *users_file(const char *text)
{
    g_autofree char *folder = test_folder();
    const char *path = test_text("%s/users", folder);
    if (text)
        test_write(path, text, -1);
    return path;
}

static wsn_users *load(const char *path)
{
    wsn_users *users = NULL;
    wsn_error err;
    ck_assert_msg(wsn_users_load(path, NULL, &users, &err) == WSN_OK, "%s", err.text);
    return users;
}

static const char *const same_files[] = {
    USERS,
    "\ufeffalice:" SECRET_HASH "\r\ncam:digest:cMOkc3M=",
    "# caf\xe9\r\r alice : " SECRET_HASH " # boss\r\tcam:digest:cMOkc3M\u00a0\r",
};

START_TEST(files_are_read_as_editors_save_them)
{
    g_autoptr(wsn_users) users = load(users_file(same_files[_i]));
    ck_assert_uint_eq(wsn_users_count(users), 2);
    ck_assert_str_eq(wsn_users_find(users, "alice")->hash, SECRET_HASH);
    ck_assert_str_eq(wsn_users_find(users, "cam")->password, "päss");
}
END_TEST

static const struct {
    const char *line, *words;
} bad_lines[] = {
    { "bob hunter2", "NAME:HASH" },           { "bob:hunter2", "wsnctl user" },
    { "bob:$apr1$hunter2$x", "wsnctl user" }, { "bob:$6$hunter2$cut", "wsnctl user" },
    { "bob:digest:hunter2!", "wsnctl user" }, { "bob:digest:", "wsnctl user" },
    { "CN=bob:" SECRET_HASH, "letters" },     { "anonymous:" SECRET_HASH, "anonymous" },
    { "alice:" SECRET_HASH, "twice" },        { "b\xf6:" SECRET_HASH, "UTF-8" },
};

START_TEST(every_bad_line_is_named_without_its_secret)
{
    const char *path = users_file(test_text("%s%s\n:\n", USERS, bad_lines[_i].line));
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    wsn_users *users = NULL;
    wsn_error err;
    ck_assert_int_eq(wsn_users_load(path, problems, &users, &err), WSN_INVALID);
    assert_contains(err.text, "users:3: ");
    assert_contains(err.text, bad_lines[_i].words);
    assert_lacks(err.text, "hunter2");
    ck_assert_uint_eq(problems->len, 2);
}
END_TEST

static unsigned mode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_mode & 0777;
}

START_TEST(editing_keeps_the_rest_of_the_file)
{
    const char *path = users_file(NULL);
    ck_assert_ptr_null(load(path));
    ck_assert_int_eq(wsn_users_set(path, "bob", "hunter2", false, NULL), WSN_OK);
    ck_assert_uint_eq(mode_of(path), 0600);
    assert_contains(test_read(path), "bob:$y$");

    path = users_file("# staff\nbob:broken\nbobby:digest:eA==");
    chmod(path, 0640);
    ck_assert_int_eq(wsn_users_set(path, "bob", "y", true, NULL), WSN_OK);
    ck_assert_str_eq(test_read(path), "# staff\nbob:digest:eQ==\nbobby:digest:eA==\n");
    ck_assert_int_eq(wsn_users_remove(path, "bob", NULL), WSN_OK);
    ck_assert_int_eq(wsn_users_remove(path, "bob", NULL), WSN_INVALID);
    ck_assert_int_eq(wsn_users_set(path, "a\nroot", "y", true, NULL), WSN_INVALID);
    ck_assert_int_eq(wsn_users_set(path, "bob", "", false, NULL), WSN_INVALID);
    ck_assert_str_eq(test_read(path), "# staff\nbobby:digest:eA==\n");
    ck_assert_uint_eq(mode_of(path), 0640);
}
END_TEST

static wsn_authenticator *authenticator_for(const char *users, bool admits_anonymous)
{
    wsn_authenticator *made = wsn_authenticator_new(&(wsn_authenticator_options){
        .admits_anonymous = admits_anonymous, .started_ms = wsn_wall_ms() - 250000 });
    wsn_authenticator_adopt_users(made, load(users_file(users)));
    return test_keep(made, (GDestroyNotify)wsn_authenticator_free);
}

/* The identity, "nobody", or why not; after "slow " if a worker was needed. */
static const char *outcome_as(wsn_authenticator *authenticator, const char *carried,
                              wsn_credentials credentials)
{
    wsn_principal caller = { .identity = carried };
    wsn_waiter waiter;
    wsn_error err;
    wsn_admission admission =
        wsn_authenticate(authenticator, &credentials, &caller, wsn_waiter_done(&waiter), &err);
    if (admission == WSN_CHECKING)
        return test_text("slow %s", wsn_wait(&waiter, &caller.identity, &err) == WSN_OK
                                        ? caller.identity
                                        : err.text);
    if (admission == WSN_TURNED_AWAY)
        return test_text("%s", err.text);
    return caller.identity ? caller.identity : "nobody";
}

static const char *outcome(wsn_authenticator *authenticator, wsn_credentials credentials)
{
    return outcome_as(authenticator, NULL, credentials);
}

static wsn_credentials basic(const char *pair)
{
    return (wsn_credentials){ .authorization = test_text("basic %s", token_base64(pair)) };
}

#define WRONG "The user name or the password is wrong."

START_TEST(a_right_password_is_hashed_once_and_a_wrong_one_always)
{
    wsn_authenticator *authenticator = authenticator_for(USERS, false);
    static const char *const steps[][2] = {
        { "alice:secret", "slow alice" },
        { "alice:secret", "alice" },
        { "alice:secre", "slow " WRONG },
        { "alice:", "slow " WRONG },
        { "mallory:secret", "slow " WRONG },
        { "cam:secret", "slow " WRONG },
        { "alice:secret", "alice" },
        { "cam:päss", "cam" },
        { "cam:p\xe4ss", "cam" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        ck_assert_str_eq(outcome(authenticator, basic(steps[i][0])), steps[i][1]);

    const char *path = users_file(USERS);
    wsn_users_set(path, "alice", "new:one", false, NULL);
    wsn_authenticator_adopt_users(authenticator, load(path));
    ck_assert_str_eq(outcome(authenticator, basic("alice:secret")), "slow " WRONG);
    ck_assert_str_eq(outcome(authenticator, basic("alice:new:one")), "slow alice");
}
END_TEST

START_TEST(callers_without_credentials)
{
    wsn_credentials none = { 0 };
    assert_contains(outcome(authenticator_for(USERS, false), none), "needs credentials");
    assert_contains(outcome(authenticator_for("", false), basic("a:b")), WRONG);
    ck_assert_str_eq(outcome(authenticator_for(NULL, false), basic("a:b")), "nobody");

    wsn_authenticator *open = authenticator_for(USERS, true);
    ck_assert_str_eq(outcome(open, none), "nobody");
    ck_assert_str_eq(outcome(open, basic("alice:x")), "slow " WRONG);
    assert_contains(outcome(open, (wsn_credentials){ .authorization = "Basic !" }), "Base64");
    ck_assert_str_eq(outcome_as(open, "CN=gate", basic("stranger:x")), "CN=gate");
    ck_assert_str_eq(outcome_as(open, "CN=gate", basic("cam:päss")), "cam");
}
END_TEST

static wsn_credentials digest_token(const char *user, const char *password, const char *nonce,
                                    int64_t age_seconds)
{
    const char *created = token_time(-age_seconds);
    return (wsn_credentials){ .username = user,
                              .password = token_digest(nonce, created, password),
                              .password_type = "urn:profile#PasswordDigest",
                              .nonce = token_base64(nonce),
                              .created = created };
}

START_TEST(tokens_are_checked_and_used_once)
{
    wsn_authenticator *authenticator = authenticator_for(USERS, false);
    wsn_credentials token = digest_token("cam", "päss", "n1", 0);
    ck_assert_str_eq(outcome(authenticator, token), "cam");
    assert_contains(outcome(authenticator, token), "used before");
    token.nonce = "b j E";
    assert_contains(outcome(authenticator, token), "used before");
    token.nonce = NULL;
    assert_contains(outcome(authenticator, token), "needs Nonce");

    ck_assert_str_eq(outcome(authenticator, digest_token("cam", "päss", "n2", 200)), "cam");
    assert_contains(outcome(authenticator, digest_token("cam", "päss", "n8", 260)), "started");
    assert_contains(outcome(authenticator, digest_token("cam", "päss", "n3", 400)), "clock");
    assert_contains(outcome(authenticator, digest_token("cam", "päss", "n4", -400)), "clock");
    assert_contains(outcome(authenticator, digest_token("cam", "pass", "n5", 0)), "is wrong");
    assert_contains(outcome(authenticator, digest_token("alice", "secret", "n6", 0)), "not set up");

    wsn_credentials text = { .username = "alice", .password = "secret" };
    ck_assert_str_eq(outcome(authenticator, text), "slow alice");
    text.nonce = "bjc=";
    text.created = token_time(0);
    ck_assert_str_eq(outcome(authenticator, text), "alice");
    assert_contains(outcome(authenticator, text), "used before");
}
END_TEST

START_TEST(a_full_replay_memory_forgets_no_token_that_it_would_accept)
{
    enum {
        NOW_MS = 1000000,
        STEP_MS = 20000,
        TOKENS = 10
    };
    wsn_replay *replay = wsn_replay_new(300000, 4);
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < TOKENS; i++)
            ck_assert_int_eq(
                wsn_replay_use(replay, (uint64_t)i, NOW_MS - (TOKENS - i) * STEP_MS, NOW_MS, NULL),
                round == 0 ? WSN_OK : WSN_INVALID);
    ck_assert_int_eq(wsn_replay_use(replay, TOKENS, NOW_MS, NOW_MS, NULL), WSN_OK);
    wsn_replay_free(replay);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("access_users");
    TCase *tc = test_case(suite, "users");
    ADD_TABLE_TEST(tc, files_are_read_as_editors_save_them, same_files);
    ADD_TABLE_TEST(tc, every_bad_line_is_named_without_its_secret, bad_lines);
    tcase_add_test(tc, editing_keeps_the_rest_of_the_file);
    tcase_add_test(tc, a_right_password_is_hashed_once_and_a_wrong_one_always);
    tcase_add_test(tc, callers_without_credentials);
    tcase_add_test(tc, tokens_are_checked_and_used_once);
    tcase_add_test(tc, a_full_replay_memory_forgets_no_token_that_it_would_accept);
    return suite;
}
