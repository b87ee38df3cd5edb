/* pace.h: gives delivery priority over intake while a loop's own CPU is the limit.
 *
 * Publishers wait for their answers, so holding those back leaves the loop to its queues. The
 * messages are committed and on their way all the same. */
#pragma once

#include "base/done.h"
#include "base/log.h"

typedef struct wsn_pace wsn_pace;

/* How a loop spent some time. */
typedef struct {
    int64_t elapsed_us;
    int64_t running_us, ready_us; /* on a core, and waiting for one */
    int64_t late_deliveries;      /* requests answered for queues that are falling behind */
} wsn_pace_load;

/* Whether late queues are waiting for the loop, rather than for their consumers. */
bool wsn_pace_is_overload(const wsn_pace_load *load);

wsn_pace *wsn_pace_new(wsn_loop *loop, const wsn_log *log); /* borrows both */
void wsn_pace_free(wsn_pace *pace); /* once it is stopped, and the loop has run what was posted */

/* On the loop: a healthy queue that is falling behind has made a delivery. */
void wsn_pace_note_late_delivery(wsn_pace *pace);

/* On the loop: lets go of all, and holds nothing more. */
void wsn_pace_stop(wsn_pace *pace);

/* On any thread. False if the loop keeps up. Otherwise it takes `done`, and has it succeed once the
 * loop does, or after a second. */
bool wsn_pace_hold(wsn_pace *pace, wsn_done done);
