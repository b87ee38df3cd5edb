/* controls.h: what a test shares with the library that it preloads into the daemon. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Variables: the daemon's data folder, and the folder with the files below. */
#define SHIM_DATA_VARIABLE "WSN_SHIM_DATA"
#define SHIM_STATE_VARIABLE "WSN_SHIM_STATE"

#define SHIM_CONTROLS_FILE "controls"

/* For each file of the data folder: what has reached the disk, and the ranges (shim_range) that
 * have been written since the last sync. */
#define SHIM_DURABLE_SUFFIX ".durable"
#define SHIM_DIRTY_SUFFIX ".dirty"

enum {
    SHIM_PAGE_BYTES = 4096
};

typedef struct {
    int64_t start, end;
} shim_range;

/* Both sides map it, so a change applies at once and outlasts the daemon. All zeros is healthy. */
typedef struct {
    _Atomic int64_t clock_offset_s; /* added to the wall clock */

    atomic_bool is_short_of_space; /* the disk then has `free_bytes`, which writes use up */
    _Atomic int64_t free_bytes;

    atomic_int write_error, sync_error; /* an errno for every write, or sync */
    atomic_bool ignores_syncs;          /* they succeed and do nothing */

    _Atomic int64_t failure_count; /* of writes and syncs so far */
} shim_controls;

/* Within the library. NULL until it is set up. */
extern shim_controls *shim;
