/* http_rig.h: loops and a listener inside the test's own process. Both end with the test. */
#pragma once

#include <stdatomic.h>

#include "http/listener.h"
#include "support/harness.h"

const wsn_loops *rig_loops(size_t count);

/* It answers with a line for each thing that it learned, such as "trust=loopback". On /hold it
 * answers once the caller is gone, on /late after rig_release(), on /big with 8 MiB, and on
 * /file?PATH with that file. */
typedef struct {
    wsn_listener *listener;
    int port;
    const char *url;
    atomic_int held, gone;
    wsn_exchange *_Atomic late;
} rig;

#define rig_start(...) rig_start_with((wsn_listener_options){ __VA_ARGS__ })
rig *rig_start_with(wsn_listener_options options);
void rig_release(rig *server);
