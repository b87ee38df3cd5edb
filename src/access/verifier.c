#include "access/verifier.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

#include "access/password.h"
#include "base/id.h"
#include "base/lock.h"
#include "base/workers.h"

enum {
    MAX_CHECKS = 1024,
    MAX_CHECKS_PER_ADDRESS = 128, /* so that one guesser cannot lock the others out */
};

struct wsn_verifier {
    wsn_id key; /* for marks */
    EVP_MD *sha256;
    wsn_workers *workers;

    pthread_mutex_t lock;
    GHashTable *fitted;     /* hash -> the mark of its password */
    GHashTable *checks;     /* mark -> check */
    GHashTable *by_address; /* address -> how many checks it started */
};

typedef struct {
    wsn_verified_fn done;
    void *context;
} asker;

/* Many connections that start at once with one password share one check. */
typedef struct {
    wsn_verifier *verifier;
    wsn_id mark;
    char *hash, *password, *address;
    GArray *askers;
} check;

/* A keyed digest of both, which is kept so that the password need not be. */
static wsn_id mark_of(const wsn_verifier *verifier, const char *hash, const char *password)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool is_made = EVP_DigestInit(state, verifier->sha256) &&
                   EVP_DigestUpdate(state, &verifier->key, sizeof verifier->key) &&
                   EVP_DigestUpdate(state, hash, strlen(hash) + 1) &&
                   EVP_DigestUpdate(state, password, strlen(password)) &&
                   EVP_DigestFinal(state, digest, NULL);
    EVP_MD_CTX_free(state);
    if (!is_made)
        return wsn_id_random();
    wsn_id mark;
    memcpy(&mark, digest, sizeof mark);
    return mark;
}

wsn_verifier *wsn_verifier_new(void)
{
    wsn_verifier *verifier = g_new0(wsn_verifier, 1);
    verifier->key = wsn_id_random();
    verifier->sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    /* Guessing must leave cores for the broker's work. */
    verifier->workers = wsn_workers_new("wsn-password", CLAMP(g_get_num_processors() / 2, 1, 4));
    pthread_mutex_init(&verifier->lock, NULL);
    verifier->fitted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    verifier->checks = g_hash_table_new(wsn_id_hash, wsn_id_equal);
    verifier->by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return verifier;
}

void wsn_verifier_free(wsn_verifier *verifier)
{
    wsn_workers_free(verifier->workers);
    EVP_MD_free(verifier->sha256);
    pthread_mutex_destroy(&verifier->lock);
    g_hash_table_unref(verifier->fitted);
    g_hash_table_unref(verifier->checks);
    g_hash_table_unref(verifier->by_address);
    g_free(verifier);
}

bool wsn_verifier_recalls(wsn_verifier *verifier, const char *hash, const char *password)
{
    wsn_id mark = mark_of(verifier, hash, password);
    WSN_LOCK(&verifier->lock);
    const wsn_id *known = g_hash_table_lookup(verifier->fitted, hash);
    return known && CRYPTO_memcmp(known, &mark, sizeof mark) == 0;
}

/* Adds `change` to the checks of an address, and returns how many it has then. */
static int count_locked(wsn_verifier *verifier, const char *address, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(verifier->by_address, address)) + change;
    if (count > 0)
        g_hash_table_insert(verifier->by_address, g_strdup(address), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(verifier->by_address, address);
    return count;
}

static void conclude(const check *ended, bool fits)
{
    wsn_verifier *verifier = ended->verifier;
    WSN_LOCK(&verifier->lock);
    g_hash_table_remove(verifier->checks, &ended->mark);
    count_locked(verifier, ended->address, -1);
    if (fits)
        g_hash_table_insert(verifier->fitted, g_strdup(ended->hash),
                            g_memdup2(&ended->mark, sizeof ended->mark));
}

static void run_check(void *context)
{
    g_autofree check *running = context;
    bool fits = wsn_password_fits(running->password, running->hash);
    conclude(running, fits);
    for (guint i = 0; i < running->askers->len; i++) {
        asker waiting = g_array_index(running->askers, asker, i);
        waiting.done(waiting.context, fits);
    }
    OPENSSL_cleanse(running->password, strlen(running->password));
    g_free(running->password);
    g_free(running->hash);
    g_free(running->address);
    g_array_unref(running->askers);
}

bool wsn_verifier_check(wsn_verifier *verifier, const char *hash, const char *password,
                        const char *address, wsn_verified_fn done, void *context)
{
    wsn_id mark = mark_of(verifier, hash, password);
    address = address ? address : "";
    WSN_LOCK(&verifier->lock);
    check *shared = g_hash_table_lookup(verifier->checks, &mark);
    if (!shared) {
        if (g_hash_table_size(verifier->checks) >= MAX_CHECKS ||
            count_locked(verifier, address, 0) >= MAX_CHECKS_PER_ADDRESS)
            return false;
        shared = g_new(check, 1);
        *shared = (check){ .verifier = verifier,
                           .mark = mark,
                           .hash = g_strdup(hash),
                           .password = g_strdup(password),
                           .address = g_strdup(address),
                           .askers = g_array_new(FALSE, FALSE, sizeof(asker)) };
        g_hash_table_insert(verifier->checks, &shared->mark, shared);
        count_locked(verifier, address, 1);
        wsn_workers_submit(verifier->workers, run_check, shared);
    }
    g_array_append_vals(shared->askers, &(asker){ done, context }, 1);
    return true;
}
