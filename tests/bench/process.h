/* process.h: child processes, and what they cost. */
#pragma once

#include "bench/basics.h"

#include <sys/types.h>

/* Runs `argv` in `folder`, appending its output to the file `log` there. It dies with us. */
pid_t process_start(const char *folder, const char *log, char **argv);

/* Sends the signal, unless it is 0, and waits. Returns whether the exit status was 0. */
bool process_end(pid_t pid, int signal_number);

/* Runs a shell command in `folder` to its end, and dies if it fails. */
void process_shell(const char *folder, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Like process_start() with an emptied log, and waits until `ready` appears in it. */
pid_t process_start_server(const char *folder, const char *log, char **argv, const char *ready);

/* User and system time of all its threads. */
double process_cpu_seconds(pid_t pid);

/* The same with that of its descendants, living or ended. */
double process_family_cpu_seconds(pid_t pid);

double process_resident_mb(pid_t pid);
double process_peak_resident_mb(pid_t pid);

/* What follows `key` and a colon in a file such as /proc/cpuinfo. The caller frees. */
char *proc_value(const char *path, const char *key);
