/* rules.h: who may do what. The rules file has one grant to a line:
 *
 *     # who              rights              topics
 *     alice              publish, subscribe  plant:boiler//.
 *     "CN=gate,O=Plant"  publish             plant:gate | plant:door
 *     *                  subscribe           news
 *     anonymous          subscribe           news/public
 *     [kernel]
 *     olga               all                 *
 *
 * `*` is anyone with an identity, or every topic. Lines are for the realm `business` until a
 * heading names another. Prefixes are those of the realm's topic files and settings. */
#pragma once

#include "access/users.h"
#include "engine/guard.h"

/* Immutable. */
typedef struct wsn_rules wsn_rules;

typedef struct {
    const char *name;
    const wsn_topic_set *topics;
} wsn_rules_realm;

typedef struct {
    const char *path;
    const wsn_rules_realm *realms; /* need not outlive the call */
    size_t realm_count;
    bool authentication_is_on; /* so that without the file nothing is granted */
} wsn_rules_options;

/* Sets `*out` to NULL if there is neither the file nor authentication. Fails as WSN_BAD_CONFIG
 * with the first bad line, and adds the text of every one to `problems` (char *, for g_free)
 * unless that is NULL. */
wsn_status wsn_rules_load(const wsn_rules_options *options, GPtrArray *problems, wsn_rules **out,
                          wsn_error *err);
void wsn_rules_free(wsn_rules *rules); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_rules, wsn_rules_free)

/* From now on the rules grant nothing to a former user, who is not among `users`. That may be
 * NULL, and need not outlive the call. Only before the rules are adopted. */
void wsn_rules_bind_users(wsn_rules *rules, const wsn_users *users);

size_t wsn_rules_count(const wsn_rules *rules);

/* The rules in force. With none (as at first), everyone may do everything, except that only a
 * caller on loopback counts as an operator. */
typedef struct wsn_rulebook wsn_rulebook;

wsn_rulebook *wsn_rulebook_new(void);
void wsn_rulebook_free(wsn_rulebook *book); /* accepts NULL */

/* Replaces the rules, on any thread. `rules` may be NULL. */
void wsn_rulebook_adopt(wsn_rulebook *book, wsn_rules *rules);

/* Valid until the book is freed. */
wsn_guard wsn_rulebook_guard(wsn_rulebook *book);
