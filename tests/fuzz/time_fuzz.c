/* Durations and dateTimes: whatever is accepted can be written, and reads back the same. */
#include "base/clock.h"
#include "fuzz/target.h"

static void check_round_trip(int64_t time_ms)
{
    int64_t again_ms = 0;
    wsn_time_text written = wsn_time_format(time_ms);
    g_assert(wsn_time_parse(written.text, &again_ms, NULL) == WSN_OK);
    g_assert_cmpint(again_ms, ==, time_ms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* 1970, the end of a leap February, and the last day of 9999. */
    static const int64_t starts_ms[] = { 0, 1709251199999, 253402214400000 };
    g_autofree char *text = g_strndup((const char *)data, size);
    int64_t time_ms = 0;
    wsn_error err;
    if (succeeds(wsn_time_parse(text, &time_ms, &err), &err))
        check_round_trip(time_ms);

    for (size_t i = 0; i < G_N_ELEMENTS(starts_ms); i++) {
        if (!succeeds(wsn_time_add_duration(starts_ms[i], text, &time_ms, &err), &err))
            continue;
        g_assert(strchr(text, '-') ? time_ms <= starts_ms[i] : time_ms >= starts_ms[i]);
        check_round_trip(time_ms);
    }
    return 0;
}
