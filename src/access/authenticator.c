#include "access/authenticator.h"

#include <string.h>

#include "access/login.h"
#include "access/password.h"
#include "access/replay.h"
#include "access/verifier.h"
#include "base/log_pace.h"

enum {
    DEFAULT_REPLAY_WINDOW_MS = 5 * 60 * 1000,
    REMEMBERED_TOKENS = 1000000,
};

struct wsn_authenticator {
    wsn_authenticator_options options;
    wsn_verifier *verifier;
    wsn_replay *replay;
    wsn_log_pace warnings;

    pthread_rwlock_t lock;
    wsn_users *_Atomic users;
    const char *decoy; /* some user's hash, or NULL */
    GHashTable *names; /* of all who have ever been users, since callers borrow them */
};

/* One request's try. */
typedef struct {
    wsn_authenticator *authenticator;
    wsn_login login;
    const char *address;
    char *hash; /* while a worker checks it */
    wsn_done done;
} attempt;

wsn_authenticator *wsn_authenticator_new(const wsn_authenticator_options *options)
{
    wsn_authenticator *authenticator = g_new0(wsn_authenticator, 1);
    authenticator->options = *options;
    if (!options->started_ms)
        authenticator->options.started_ms = wsn_wall_ms();
    authenticator->verifier = wsn_verifier_new();
    authenticator->replay = wsn_replay_new(options->replay_window_ms > 0 ? options->replay_window_ms
                                                                         : DEFAULT_REPLAY_WINDOW_MS,
                                           REMEMBERED_TOKENS);
    authenticator->lock = WSN_RWLOCK_INIT;
    authenticator->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return authenticator;
}

void wsn_authenticator_free(wsn_authenticator *authenticator)
{
    if (!authenticator)
        return;
    wsn_verifier_free(authenticator->verifier);
    wsn_replay_free(authenticator->replay);
    wsn_users_free(authenticator->users);
    g_hash_table_unref(authenticator->names);
    pthread_rwlock_destroy(&authenticator->lock);
    g_free(authenticator);
}

void wsn_authenticator_adopt_users(wsn_authenticator *authenticator, wsn_users *users)
{
    g_autoptr(wsn_users) replaced = NULL;
    WSN_WRITE_LOCK(&authenticator->lock);
    replaced = atomic_exchange(&authenticator->users, users);
    authenticator->decoy = NULL;
    for (size_t i = 0; users && i < wsn_users_count(users); i++) {
        const wsn_user *user = wsn_users_at(users, i);
        if (!g_hash_table_contains(authenticator->names, user->name))
            g_hash_table_add(authenticator->names, g_strdup(user->name));
        if (user->hash)
            authenticator->decoy = user->hash;
    }
}

bool wsn_authenticator_is_on(wsn_authenticator *authenticator)
{
    return authenticator->options.carrier_identifies || authenticator->users;
}

static const wsn_user *user_locked(const attempt *asked)
{
    const wsn_users *users = asked->authenticator->users;
    return users ? wsn_users_find(users, asked->login.name) : NULL;
}

/* The reply does not say which part was wrong. The log names only real users, since an unknown
 * name is often a password typed in the wrong field. */
static wsn_status refuse(const attempt *asked, const wsn_user *user, wsn_error *err)
{
    wsn_authenticator *authenticator = asked->authenticator;
    bool is_digest = asked->login.digest != NULL;
    const char *cause = !user                     ? "an unknown user"
                        : is_digest && user->hash ? "a digest, which needs a digest user, for "
                                                  : "a wrong password for ";
    wsn_log_write(&authenticator->options.log, wsn_log_pace_level(&authenticator->warnings),
                  "refused %s: %s%s", asked->address ? asked->address : "a caller behind a proxy",
                  cause, user ? user->name : "");
    return wsn_fail(err, WSN_UNAUTHENTICATED, "The user name or the password is wrong%s.",
                    is_digest ? ", or the user is not set up for PasswordDigest" : "");
}

/* An earlier process may have accepted such a digest. An honest client whose clock is behind gets
 * in by trying again. Many write whole seconds, so the second of the start counts as after it. */
static wsn_status check_made_since_start(const attempt *asked, wsn_error *err)
{
    int64_t started_ms = asked->authenticator->options.started_ms;
    if (!asked->login.digest || asked->login.created_ms >= started_ms - started_ms % 1000)
        return WSN_OK;
    return wsn_fail(err, WSN_BUSY,
                    "The UsernameToken was created before the broker started, at %s; send a new "
                    "one, and check your clock.",
                    wsn_time_format(started_ms).text);
}

static wsn_status conclude_locked(const attempt *asked, const wsn_user *user, bool fits,
                                  const char **identity, wsn_error *err)
{
    if (!user || !fits)
        return refuse(asked, user, err);
    WSN_TRY(check_made_since_start(asked, err));
    const wsn_login *login = &asked->login;
    if (login->nonce && login->created)
        WSN_TRY(wsn_replay_use(asked->authenticator->replay, wsn_login_fingerprint(login),
                               login->created_ms, wsn_wall_ms(), err));
    *identity = g_hash_table_lookup(asked->authenticator->names, user->name);
    return WSN_OK;
}

static void pending_free(attempt *pending)
{
    wsn_login_clear(&pending->login);
    g_free((char *)pending->address);
    g_free(pending->hash);
    g_free(pending);
}

static wsn_status conclude_pending(const attempt *pending, bool fits, const char **identity,
                                   wsn_error *err)
{
    WSN_READ_LOCK(&pending->authenticator->lock);
    /* The hash may have been the decoy, or have been replaced meanwhile. */
    const wsn_user *user = user_locked(pending);
    fits = fits && user && g_strcmp0(user->hash, pending->hash) == 0;
    return conclude_locked(pending, user, fits, identity, err);
}

static void on_verified(void *context, bool fits)
{
    attempt *pending = context;
    const char *identity = NULL;
    wsn_error err;
    if (conclude_pending(pending, fits, &identity, &err) == WSN_OK)
        wsn_done_succeed(pending->done, (void *)identity);
    else
        wsn_done_fail(pending->done, &err);
    pending_free(pending);
}

/* Takes the login from `asked`. */
static wsn_admission hand_to_worker(attempt *asked, const char *hash, wsn_error *err)
{
    attempt *pending = g_memdup2(asked, sizeof *asked);
    asked->login = (wsn_login){ 0 };
    pending->address = g_strdup(asked->address);
    pending->hash = g_strdup(hash);
    if (wsn_verifier_check(asked->authenticator->verifier, hash, pending->login.password,
                           asked->address, on_verified, pending))
        return WSN_CHECKING;
    pending_free(pending);
    wsn_fail(err, WSN_BUSY, "Too many passwords are waiting to be checked; try again.");
    return WSN_TURNED_AWAY;
}

static wsn_admission admission_of(wsn_status status)
{
    return status == WSN_OK ? WSN_ADMITTED : WSN_TURNED_AWAY;
}

static bool fits_at_once(const attempt *asked, const wsn_user *user)
{
    if (user->password)
        return wsn_login_fits(&asked->login, user->password);
    return asked->login.password &&
           wsn_verifier_recalls(asked->authenticator->verifier, user->hash, asked->login.password);
}

static wsn_admission check_login(attempt *asked, wsn_principal *caller, wsn_error *err)
{
    wsn_authenticator *authenticator = asked->authenticator;
    WSN_READ_LOCK(&authenticator->lock);
    const wsn_user *user = user_locked(asked);
    /* Such credentials were meant for the proxy that has already checked them. */
    if (!user && caller->identity)
        return WSN_ADMITTED;

    caller->is_user = true; /* or else it is turned away */
    if (asked->login.created &&
        wsn_replay_check_time(authenticator->replay, asked->login.created_ms, wsn_wall_ms(), err) !=
            WSN_OK)
        return WSN_TURNED_AWAY;

    /* A wrong password costs a hash even without such a user, so the delay gives no name away. */
    bool fits = user && fits_at_once(asked, user);
    const char *hash = user && user->hash ? user->hash : authenticator->decoy;
    const char *password = asked->login.password;
    if (!fits && hash && password && strlen(password) <= WSN_PASSWORD_MAX_BYTES)
        return hand_to_worker(asked, hash, err);
    return admission_of(conclude_locked(asked, user, fits, &caller->identity, err));
}

static wsn_status check_absence(const wsn_authenticator *authenticator, const wsn_principal *caller,
                                wsn_error *err)
{
    if (caller->identity || authenticator->options.admits_anonymous)
        return WSN_OK;
    return wsn_fail(err, WSN_UNAUTHENTICATED,
                    "This broker needs credentials: HTTP Basic, a WS-Security UsernameToken or a "
                    "client certificate.");
}

/* A proxy opens a loopback listener to strangers, so it needs what any other address would. */
static wsn_status check_invitation(wsn_authenticator *authenticator, const wsn_principal *caller,
                                   wsn_error *err)
{
    if (!caller->is_proxied || authenticator->options.admits_anonymous)
        return WSN_OK;
    wsn_fail(err, WSN_FORBIDDEN,
             "The request came through a proxy, and authentication is not set up; add a user with "
             "`wsnctl user`, or write `anonymous = true` to let anyone in.");
    wsn_log_write(&authenticator->options.log, wsn_log_pace_level(&authenticator->warnings),
                  "refused a caller: %s", err->text);
    return wsn_error_status(err);
}

wsn_admission wsn_authenticate(wsn_authenticator *authenticator, const wsn_credentials *credentials,
                               wsn_principal *caller, wsn_done done, wsn_error *err)
{
    if (caller->trust == WSN_TRUST_OPERATOR)
        return WSN_ADMITTED;
    if (!wsn_authenticator_is_on(authenticator))
        return admission_of(check_invitation(authenticator, caller, err));

    attempt asked = { .authenticator = authenticator, .address = caller->address, .done = done };
    wsn_admission admission = admission_of(wsn_login_read(credentials, &asked.login, err));
    if (admission == WSN_ADMITTED)
        admission = asked.login.name ? check_login(&asked, caller, err)
                                     : admission_of(check_absence(authenticator, caller, err));
    wsn_login_clear(&asked.login);
    return admission;
}
