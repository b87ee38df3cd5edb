#include <string.h>

#include "access/grant.h"
#include "base/lock.h"

struct wsn_rulebook {
    pthread_rwlock_t lock;
    wsn_rules *_Atomic rules;
};

typedef struct {
    wsn_right right;
    const char *realm;
    bool is_about_some; /* of `pattern`, rather than about `topic` */
    const wsn_pattern *pattern;
    const wsn_topic_set *set;
    const wsn_topic *topic;
} question;

static bool covers(const wsn_grant *grant, const question *asked)
{
    if (!(grant->rights & 1U << asked->right) || strcmp(grant->realm, asked->realm) != 0)
        return false;
    if (!grant->topics)
        return true;
    if (asked->is_about_some)
        return !asked->pattern || wsn_pattern_overlaps(grant->topics, asked->pattern);
    return asked->topic && wsn_pattern_matches(grant->topics, asked->set, asked->topic);
}

static bool any_covers(const GArray *grants, const question *asked)
{
    for (guint i = 0; grants && i < grants->len; i++)
        if (covers(&g_array_index(grants, wsn_grant, i), asked))
            return true;
    return false;
}

static bool answer_without_rules(const wsn_principal *who, const question *asked)
{
    bool is_for_operators =
        asked->right == WSN_MAY_MANAGE && !asked->is_about_some && !asked->topic;
    return !is_for_operators || who->trust != WSN_TRUST_REMOTE;
}

/* Such a one can no longer sign in, but may still own subscriptions. */
static bool is_former_user(const wsn_rules *rules, const wsn_principal *who)
{
    return who->is_user && who->identity && rules->users &&
           !g_hash_table_contains(rules->users, who->identity);
}

static bool answer(wsn_rulebook *book, const wsn_principal *who, const question *asked)
{
    if (!book->rules)
        return answer_without_rules(who, asked);

    WSN_READ_LOCK(&book->lock);
    const wsn_rules *rules = book->rules;
    if (!rules)
        return answer_without_rules(who, asked);
    if (is_former_user(rules, who))
        return false;
    if (who->identity &&
        (any_covers(g_hash_table_lookup(rules->by_identity, who->identity), asked) ||
         any_covers(rules->for_identified, asked)))
        return true;
    return any_covers(rules->for_anonymous, asked);
}

static bool allows(void *book, const wsn_principal *who, wsn_right right, const char *realm,
                   const wsn_topic_set *set, const wsn_topic *topic)
{
    return answer(book, who, &(question){ right, realm, .set = set, .topic = topic });
}

static bool allows_some(void *book, const wsn_principal *who, wsn_right right, const char *realm,
                        const wsn_pattern *pattern)
{
    return answer(book, who,
                  &(question){ right, realm, .is_about_some = true, .pattern = pattern });
}

wsn_rulebook *wsn_rulebook_new(void)
{
    wsn_rulebook *book = g_new0(wsn_rulebook, 1);
    book->lock = WSN_RWLOCK_INIT;
    return book;
}

void wsn_rulebook_free(wsn_rulebook *book)
{
    if (!book)
        return;
    wsn_rules_free(book->rules);
    pthread_rwlock_destroy(&book->lock);
    g_free(book);
}

void wsn_rulebook_adopt(wsn_rulebook *book, wsn_rules *rules)
{
    g_autoptr(wsn_rules) replaced = NULL;
    WSN_WRITE_LOCK(&book->lock);
    replaced = atomic_exchange(&book->rules, rules);
}

wsn_guard wsn_rulebook_guard(wsn_rulebook *book)
{
    return (wsn_guard){ .allows = allows, .allows_some = allows_some, .context = book };
}
