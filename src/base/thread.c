#include "base/thread.h"

#include <glib.h>
#include <signal.h>

pthread_t wsn_thread_start(const char *name, void *(*run)(void *), void *context)
{
    /* The new thread inherits the mask, so it is never without it. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        g_error("cannot start a thread: %s", g_strerror(failure));

    char short_name[16];
    g_strlcpy(short_name, name, sizeof short_name);
    pthread_setname_np(thread, short_name);
    return thread;
}
