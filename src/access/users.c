#include "access/users.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/lines.h"
#include "access/password.h"

enum {
    NAME_MAX_BYTES = 128,
};

static const char digest_mark[] = "digest:";

struct wsn_users {
    GPtrArray *in_order;
    GHashTable *by_name;
};

static void user_free(void *context)
{
    wsn_user *user = context;
    g_free(user->name);
    g_free(user->hash);
    g_free(user->password);
    g_free(user);
}

/* Without `=`, no user can be mistaken for a certificate's subject. */
static wsn_status check_name(const char *name, wsn_reason reason, wsn_error *err)
{
    bool is_plain = *name && strlen(name) <= NAME_MAX_BYTES && g_utf8_validate(name, -1, NULL);
    for (const char *c = name; is_plain && *c; c = g_utf8_next_char(c))
        is_plain = g_unichar_isalnum(g_utf8_get_char(c)) || strchr("._-@+", *c);
    if (!is_plain)
        return wsn_fail(err, reason, "a user's name is 1 to %d bytes of letters, digits and ._-@+",
                        NAME_MAX_BYTES);
    if (g_str_equal(name, "anonymous"))
        return wsn_fail(err, reason, "the rules keep the name anonymous for callers without one");
    return WSN_OK;
}

/* No message quotes the secret, which may be a password typed in the wrong place. */
static wsn_status parse_secret(wsn_user *user, const char *secret, wsn_error *err)
{
    if (g_str_has_prefix(secret, digest_mark)) {
        g_autoptr(GString) password = wsn_base64_decode(secret + strlen(digest_mark));
        if (password && password->len > 0 &&
            g_utf8_validate_len(password->str, password->len, NULL))
            user->password = g_strdup(password->str);
    } else if (wsn_password_hash_is_usable(secret)) {
        user->hash = g_strdup(secret);
    }
    if (user->hash || user->password)
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_CONFIG,
                    "the password of %s is neither a yescrypt, bcrypt or SHA-512 hash nor "
                    "digest:BASE64; set it with `wsnctl user`",
                    user->name);
}

static wsn_status parse_user(void *context, char *content, wsn_error *err)
{
    wsn_users *users = context;
    char *colon = strchr(content, ':');
    if (!colon)
        return wsn_fail(err, WSN_BAD_CONFIG, "expected NAME:HASH; add users with `wsnctl user`");
    *colon = '\0';
    WSN_TRY(check_name(g_strstrip(content), WSN_BAD_CONFIG, err));
    if (wsn_users_find(users, content))
        return wsn_fail(err, WSN_BAD_CONFIG, "%s is listed twice; remove one line", content);

    wsn_user *user = g_new0(wsn_user, 1);
    user->name = g_strdup(content);
    g_ptr_array_add(users->in_order, user);
    g_hash_table_insert(users->by_name, user->name, user);
    return parse_secret(user, g_strstrip(colon + 1), err);
}

wsn_status wsn_users_load(const char *path, GPtrArray *problems, wsn_users **out, wsn_error *err)
{
    g_auto(GStrv) lines = NULL;
    WSN_TRY(wsn_lines_read(path, &lines, err));
    g_autoptr(wsn_users) users = NULL;
    if (lines) {
        users = g_new(wsn_users, 1);
        users->in_order = g_ptr_array_new_with_free_func(user_free);
        users->by_name = g_hash_table_new(g_str_hash, g_str_equal);
        WSN_TRY(wsn_lines_parse(path, lines, parse_user, users, problems, err));
    }
    *out = g_steal_pointer(&users);
    return WSN_OK;
}

void wsn_users_free(wsn_users *users)
{
    if (!users)
        return;
    g_hash_table_unref(users->by_name);
    g_ptr_array_unref(users->in_order);
    g_free(users);
}

size_t wsn_users_count(const wsn_users *users)
{
    return users->in_order->len;
}

const wsn_user *wsn_users_at(const wsn_users *users, size_t index)
{
    return users->in_order->pdata[index];
}

const wsn_user *wsn_users_find(const wsn_users *users, const char *name)
{
    return g_hash_table_lookup(users->by_name, name);
}

static bool is_line_of(const char *line, const char *name)
{
    g_autofree char *content = wsn_line_content(line);
    if (!content)
        return false;
    content[strcspn(content, ":")] = '\0';
    return g_str_equal(g_strstrip(content), name);
}

/* A closed folder that hands its group down, as /etc/wsnd does, is there for that group to read. */
static bool take_on_folders_access(int file, const char *path)
{
    g_autofree char *name = g_path_get_dirname(path);
    struct stat folder;
    if (stat(name, &folder) != 0)
        return false;
    return (folder.st_mode & (S_ISGID | S_IRWXO)) != S_ISGID || fchmod(file, 0640) == 0;
}

static bool take_on_access(int file, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && take_on_folders_access(file, path);
    return fchown(file, old.st_uid, old.st_gid) == 0 && fchmod(file, old.st_mode & 0777) == 0;
}

static wsn_status replace_file(const char *path, const GString *text, wsn_error *err)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    errno = file < 0 ? errno : ENOSPC; /* which is what a short write means */
    bool is_replaced = file >= 0 && write(file, text->str, text->len) == (ssize_t)text->len &&
                       take_on_access(file, path) && fsync(file) == 0 && rename(draft, path) == 0;
    int cause = errno;
    if (file >= 0)
        close(file);
    if (is_replaced)
        return WSN_OK;
    if (file >= 0)
        unlink(draft);
    return wsn_fail(err, WSN_BAD_CONFIG, "cannot write %s: %s", path, g_strerror(cause));
}

/* Puts `new_line` in the place of the user's lines, or at the end. NULL removes them. */
static wsn_status rewrite(const char *path, const char *name, const char *new_line, wsn_error *err)
{
    g_auto(GStrv) lines = NULL;
    WSN_TRY(wsn_lines_read(path, &lines, err));
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_found = false;
    for (char **line = lines; line && *line; line++) {
        bool is_theirs = is_line_of(*line, name);
        if (!is_theirs || (new_line && !is_found))
            g_string_append_printf(text, "%s\n", is_theirs ? new_line : *line);
        is_found |= is_theirs;
    }
    if (!is_found && !new_line)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s has no user called %s", path, name);
    if (!is_found)
        g_string_append_printf(text, "%s\n", new_line);
    return replace_file(path, text, err);
}

/* The folder is locked, so that two commands at once both take effect. */
static wsn_status edit(const char *path, const char *name, const char *new_line, wsn_error *err)
{
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *folder_path = g_path_get_dirname(target ? target : path);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "cannot open %s: %s", folder_path, g_strerror(errno));
    flock(folder, LOCK_EX);
    wsn_status status = rewrite(target ? target : path, name, new_line, err);
    fsync(folder);
    close(folder);
    return status;
}

wsn_status wsn_users_set(const char *path, const char *name, const char *password, bool for_digest,
                         wsn_error *err)
{
    WSN_TRY(check_name(name, WSN_BAD_REQUEST, err));
    size_t size = strlen(password);
    if (size == 0 || size > WSN_PASSWORD_MAX_BYTES || !g_utf8_validate(password, -1, NULL))
        return wsn_fail(err, WSN_BAD_REQUEST, "a password is 1 to %d bytes of UTF-8",
                        WSN_PASSWORD_MAX_BYTES);

    g_autofree char *secret =
        for_digest ? g_base64_encode((const guchar *)password, size) : wsn_password_hash(password);
    if (!secret)
        return wsn_fail(err, WSN_BAD_CONFIG, "cannot hash the password: %s", g_strerror(errno));
    g_autofree char *line = g_strconcat(name, ":", for_digest ? digest_mark : "", secret, NULL);
    return edit(path, name, line, err);
}

wsn_status wsn_users_remove(const char *path, const char *name, wsn_error *err)
{
    WSN_TRY(check_name(name, WSN_BAD_REQUEST, err));
    return edit(path, name, NULL, err);
}
