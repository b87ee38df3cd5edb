#include <stdio.h>
#include <string.h>

#include "cmd/wsnctl/command.h"

/* The options come from --help, so that they are listed in one place. */
static const char script[] =
    "_wsnctl() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} command= choices i\n"
    "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "        case ${COMP_WORDS[i]} in\n"
    "        -* | =) ;;\n"
    "        *) [[ ${COMP_WORDS[i - 1]} == [-=]* ]] || { command=${COMP_WORDS[i]}; break; } ;;\n"
    "        esac\n"
    "    done\n"
    "    if [[ $command && $word == -* ]]; then\n"
    "        choices=$(\"$1\" \"$command\" --help 2>/dev/null |\n"
    "            sed -nE 's/^ +(-., )?(--[a-z-]+).*/\\2/p')\n"
    "    elif ((i + 1 >= COMP_CWORD)) && [[ ${COMP_WORDS[COMP_CWORD - 1]} != [-=]* ]]; then\n"
    "        choices=$(_wsnctl_words \"$command\")\n"
    "    fi\n"
    "    COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n"
    "}\n"
    "complete -o default -F _wsnctl wsnctl\n";

/* Actions are the words in lower case among the operands. */
static void print_actions(const ctl_command *command)
{
    g_auto(GStrv) words = g_strsplit_set(command->operands, " |[]", -1);
    printf("    %s) echo", command->name);
    for (char **word = words; *word; word++)
        if (g_ascii_islower(**word) && !(*word)[strspn(*word, "abcdefghijklmnopqrstuvwxyz-")])
            printf(" %s", *word);
    puts(" ;;");
}

static int run(const ctl_command *command, char **arguments)
{
    g_auto(GStrv) operands = ctl_parse(command, arguments, (const GOptionEntry *[]){ NULL }, 0, 1);
    if (!operands)
        return CTL_MISUSED;
    if (operands[0] && strcmp(operands[0], "bash") != 0)
        return ctl_misused(command, "the script is for bash, and for zsh with bashcompinit");

    fputs("_wsnctl_words() {\n    case $1 in\n    '') echo", stdout);
    for (const ctl_command *const *each = ctl_commands; *each; each++)
        printf(" %s", (*each)->name);
    puts(" ;;");
    for (const ctl_command *const *each = ctl_commands; *each; each++)
        print_actions(*each);
    printf("    esac\n}\n%s", script);
    return CTL_OK;
}

const ctl_command ctl_completion = {
    "completion", "[bash]", "Print the shell's completion script", "  source <(wsnctl completion)",
    run,
};
