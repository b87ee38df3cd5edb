/* conditions.h: what a reader needs in order to judge or repeat a run. */
#pragma once

#include "bench/bench.h"

/* Adds the machine, the disk's fsync time, the versions and the options to the report. */
void conditions_report(bench *run);
