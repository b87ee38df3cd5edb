#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "access/users.h"
#include "cmd/wsnctl/command.h"

static wsn_status ask_password(char **out, wsn_error *err)
{
    g_autofree char *password = g_strdup(getpass("Password: "));
    if (!password || g_strcmp0(password, getpass("Again: ")) != 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "the two passwords differ; nothing has changed");
    *out = g_steal_pointer(&password);
    return WSN_OK;
}

static wsn_status read_password(char **out, wsn_error *err)
{
    if (isatty(STDIN_FILENO))
        return ask_password(out, err);

    g_autoptr(GString) input = NULL;
    WSN_TRY(ctl_read_input(NULL, &input, err));
    const char *line = input->str + (g_str_has_prefix(input->str, "\ufeff") ? 3 : 0);
    if (strlen(input->str) != input->len)
        return wsn_fail(err, WSN_BAD_REQUEST, "the password on standard input is not UTF-8 text");
    *out = g_strndup(line, strcspn(line, "\r\n"));
    return WSN_OK;
}

static wsn_status set_user(const char *path, const char *name, bool for_digest, wsn_error *err)
{
    g_autofree char *password = NULL;
    bool is_first = access(path, F_OK) != 0;
    WSN_TRY(read_password(&password, err));
    WSN_TRY(wsn_users_set(path, name, password, for_digest, err));
    if (is_first)
        fprintf(stderr,
                "%s is new, and turns authentication on: the rules file must now grant "
                "every right\n",
                path);
    return WSN_OK;
}

static wsn_status list_users(const char *path, wsn_error *err)
{
    g_autoptr(wsn_users) users = NULL;
    WSN_TRY(wsn_users_load(path, NULL, &users, err));
    for (size_t i = 0; users && i < wsn_users_count(users); i++) {
        const wsn_user *user = wsn_users_at(users, i);
        printf("%s%s\n", user->name, user->hash ? "" : "\tdigest");
    }
    return WSN_OK;
}

static int run(const ctl_command *command, char **arguments)
{
    g_autofree char *conf = NULL;
    gboolean for_digest = false;
    const GOptionEntry entries[] = {
        { "conf", 0, 0, G_OPTION_ARG_FILENAME, &conf, "The configuration folder (./conf)", "DIR" },
        { "digest", 0, 0, G_OPTION_ARG_NONE, &for_digest,
          "Allow PasswordDigest, for which the password is stored unhashed", NULL },
        { 0 },
    };
    g_auto(GStrv) operands =
        ctl_parse(command, arguments, (const GOptionEntry *[]){ entries, NULL }, 1, 2);
    if (!operands)
        return CTL_MISUSED;

    const char *action = operands[0], *name = operands[1], *folder = conf ? conf : "conf";
    bool sets = name && (strcmp(action, "add") == 0 || strcmp(action, "set") == 0);
    bool removes = name && strcmp(action, "remove") == 0;
    if (!sets && !removes && (name || strcmp(action, "list") != 0))
        return ctl_misused(command, "write wsnctl user %s", command->operands);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return ctl_misused(command, "there is no folder %s, so name one with --conf", folder);

    g_autofree char *path = g_build_filename(folder, "users", NULL);
    wsn_error err;
    if (sets      ? set_user(path, name, for_digest, &err)
        : removes ? wsn_users_remove(path, name, &err)
                  : list_users(path, &err))
        return ctl_fail(&err);
    if (name)
        fputs("a running wsnd takes this up when it is reloaded\n", stderr);
    return CTL_OK;
}

const ctl_command ctl_user = {
    "user",
    "add NAME | set NAME | remove NAME | list",
    "Manage the users file; a password comes from the terminal or standard input",
    "  wsnctl user add alice --conf /etc/wsnd\n"
    "  printf '%s\\n' \"$PASSWORD\" | wsnctl user set camera --digest",
    run,
};
