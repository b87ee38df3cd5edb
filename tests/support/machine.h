/* machine.h: a daemon's disk and wall clock, under the test's control through a preloaded library.
 *
 *     test_machine *machine = machine_under(wsnd);    before its first start
 *     machine->controls->sync_error = EIO; */
#pragma once

#include "support/daemon.h"
#include "torture/shim/controls.h"

typedef struct {
    shim_controls *controls;
    test_daemon *daemon;
    const char *state;
} test_machine;

test_machine *machine_under(test_daemon *daemon);

void machine_set_free_bytes(test_machine *machine, int64_t free_bytes);

/* Ends the shortage of space and the errors. */
void machine_repair(test_machine *machine);

/* Kills the daemon and discards what it has not synced. With `luck`, each such page has an even
 * chance of having reached the disk all the same. */
void machine_cut_power(test_machine *machine, GRand *luck);
