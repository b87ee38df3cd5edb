/* descriptors.h: sharing out the process's file descriptors. */
#pragma once

#include <glib.h>
#include <sys/resource.h>

/* `wanted`, or a third of the limit if that is less. Callers get one third and consumers another,
 * so that neither can starve the store. */
static inline size_t wsn_descriptor_share(size_t wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(wanted, limit.rlim_cur / 3);
}
