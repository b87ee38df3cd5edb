#include "base/clock.h"
#include "support/suite.h"

static const struct {
    const char *text, *utc; /* NULL if it is refused */
} times[] = {
    { "2030-01-31T12:00:00Z", "2030-01-31T12:00:00Z" },
    { "2030-01-31T12:00:00", "2030-01-31T12:00:00Z" }, /* BN-26 */
    { "2012-02-01T14:44:55.593+01:00", "2012-02-01T13:44:55.593Z" },
    { "2030-01-01T00:00:00-09:30", "2030-01-01T09:30:00Z" },
    { "2030-01-01T00:00:00.00000Z", "2030-01-01T00:00:00Z" },
    { "2030-01-01T00:00:00.0001Z", "2030-01-01T00:00:00.001Z" },
    { "2030-12-31T24:00:00Z", "2031-01-01T00:00:00Z" },
    { "1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500Z" },
    { "0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z" },
    { "9999-12-31T23:59:59.9999999Z", "9999-12-31T23:59:59.999Z" },
    { "2030-02-29T00:00:00Z", NULL },
    { "2030-00-10T00:00:00Z", NULL },
    { "2030-01-01T24:00:01Z", NULL },
    { "2030-01-01T00:61:00Z", NULL },
    { "2030-01-01T00:00:00.Z", NULL },
    { "2030-01-01T00:00:00Zz", NULL },
    { "2030-01-01", NULL },
    { "", NULL },
};

START_TEST(times_are_read_and_written_in_utc)
{
    int64_t time_ms = 0;
    wsn_status status = wsn_time_parse(times[_i].text, &time_ms, NULL);
    ck_assert_int_eq(status, times[_i].utc ? WSN_OK : WSN_INVALID);
    wsn_time_text written = wsn_time_format(time_ms);
    if (times[_i].utc)
        ck_assert_str_eq(written.text, times[_i].utc);
}
END_TEST

/* BN-25: each is added to 2028-01-31T12:00:00Z. */
static const struct {
    const char *duration, *end;
} durations[] = {
    { "PT90S", "2028-01-31T12:01:30Z" },
    { "PT0.25S", "2028-01-31T12:00:00.250Z" },
    { "P1M", "2028-02-29T12:00:00Z" },
    { "PT1M", "2028-01-31T12:01:00Z" },
    { "P1Y1M", "2029-02-28T12:00:00Z" },
    { "P1Y2M3DT4H5M6.7S", "2029-04-03T16:05:06.700Z" },
    { "-P2M1D", "2027-11-29T12:00:00Z" },
    { "P8000Y", NULL },
    { "P99999999999999999999999D", NULL },
    { "PT99999999999999999999999S", NULL },
    { "P", NULL },
    { "P1DT", NULL },
    { "P1S", NULL },
    { "PT1.5M", NULL },
    { "P1D1Y", NULL },
    { "60", NULL },
};

START_TEST(durations_follow_the_calendar)
{
    int64_t start_ms = 0, end_ms = 0;
    ck_assert_int_eq(wsn_time_parse("2028-01-31T12:00:00Z", &start_ms, NULL), WSN_OK);
    wsn_status status = wsn_time_add_duration(start_ms, durations[_i].duration, &end_ms, NULL);
    ck_assert_int_eq(status, durations[_i].end ? WSN_OK : WSN_INVALID);
    wsn_time_text written = wsn_time_format(end_ms);
    if (durations[_i].end)
        ck_assert_str_eq(written.text, durations[_i].end);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("clock");
    TCase *tc = test_case(suite, "xsd");
    ADD_TABLE_TEST(tc, times_are_read_and_written_in_utc, times);
    ADD_TABLE_TEST(tc, durations_follow_the_calendar, durations);
    return suite;
}
