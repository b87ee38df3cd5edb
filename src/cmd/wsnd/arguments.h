/* arguments.h: wsnd's command line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *conf; /* NULL if none is named and there is no ./conf */
    char *data;
    char **settings; /* KEY=VALUE */
    gboolean checks, shows_version;
} wsnd_arguments;

/* Prints what is wrong and returns false. With --help it prints that and exits. */
bool wsnd_arguments_parse(wsnd_arguments *arguments, char **argv);

void wsnd_arguments_clear(wsnd_arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsnd_arguments, wsnd_arguments_clear)
