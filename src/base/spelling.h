/* spelling.h: how far what someone typed is from what they may have meant. */
#pragma once

#include <stddef.h>

/* The insertions, deletions and changes between two texts, whatever their case. */
size_t wsn_spelling_distance(const char *typed, const char *meant);
