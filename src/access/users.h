/* users.h: the users file, one user to a line:
 *
 *     # a comment
 *     alice:$y$j9T$...         a crypt(3) hash: yescrypt, bcrypt or SHA-512
 *     camera:digest:c2VjcmV0   the password itself in Base64, which PasswordDigest needs
 */
#pragma once

#include "base/error.h"

/* Immutable. */
typedef struct wsn_users wsn_users;

typedef struct {
    char *name;
    char *hash;     /* NULL for a digest user */
    char *password; /* NULL for all others */
} wsn_user;

/* Sets `*out` to NULL if there is no such file. Fails as WSN_BAD_CONFIG with the first bad line,
 * and adds the text of every one to `problems` (char *, for g_free) unless that is NULL. */
wsn_status wsn_users_load(const char *path, GPtrArray *problems, wsn_users **out, wsn_error *err);
void wsn_users_free(wsn_users *users); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_users, wsn_users_free)

/* Borrowed. In the order of the file. */
size_t wsn_users_count(const wsn_users *users);
const wsn_user *wsn_users_at(const wsn_users *users, size_t index);
const wsn_user *wsn_users_find(const wsn_users *users, const char *name); /* or NULL */

/* These replace the file in one step and keep its other lines, its mode and its owner. A new file
 * is for its owner's eyes only, and its group's too in a set-group-ID folder that is closed to
 * others. They fail as WSN_BAD_CONFIG or WSN_BAD_REQUEST. */
wsn_status wsn_users_set(const char *path, const char *name, const char *password, bool for_digest,
                         wsn_error *err);
wsn_status wsn_users_remove(const char *path, const char *name, wsn_error *err);
