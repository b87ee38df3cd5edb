#include "base/spelling.h"

#include <glib.h>

size_t wsn_spelling_distance(const char *typed, const char *meant)
{
    size_t length = strlen(meant);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (g_ascii_tolower(*typed) != g_ascii_tolower(meant[j - 1]));
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}
