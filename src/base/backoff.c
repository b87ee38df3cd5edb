#include "base/backoff.h"

#include "base/id.h"

int64_t wsn_backoff_ms(int64_t min_ms, int64_t max_ms, unsigned earlier)
{
    int64_t delay_ms = MAX(min_ms, 1);
    for (unsigned i = 0; i < earlier && delay_ms < max_ms; i++)
        delay_ms *= 2;
    delay_ms = MIN(delay_ms, max_ms);
    return delay_ms - delay_ms * wsn_id_random().bytes[0] / 512;
}
