#include "base/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define EARLIEST_MS INT64_C(-62135596800000) /* 0001-01-01T00:00:00Z */
#define LATEST_MS INT64_C(253402300799999)   /* 9999-12-31T23:59:59.999Z */
#define HUGE_FIELD INT64_C(1000000000000)    /* out of range in any unit */

enum {
    MINUTE_MS = 60 * 1000,
    HOUR_MS = 60 * MINUTE_MS,
    DAY_MS = 24 * HOUR_MS,
};

int64_t wsn_wall_ms(void)
{
    return g_get_real_time() / 1000;
}

int64_t wsn_steady_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

int64_t wsn_steady_at(int64_t wall_ms)
{
    return wall_ms - wsn_wall_ms() + wsn_steady_ms();
}

/* GDateTime takes a process-wide lock for its time zone, so the calendar is libc's. */
static struct tm split(int64_t time_ms, int *fraction_ms)
{
    *fraction_ms = (int)((time_ms % 1000 + 1000) % 1000);
    time_t seconds = (time_t)((time_ms - *fraction_ms) / 1000);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    return parts;
}

static int days_in_month(const struct tm *parts)
{
    return g_date_get_days_in_month((GDateMonth)(parts->tm_mon + 1),
                                    (GDateYear)(parts->tm_year + 1900));
}

wsn_time_text wsn_time_format(int64_t time_ms)
{
    int fraction_ms = 0;
    struct tm parts = split(CLAMP(time_ms, EARLIEST_MS, LATEST_MS), &fraction_ms);
    wsn_time_text out;
    size_t length = strftime(out.text, sizeof out.text, "%4Y-%m-%dT%H:%M:%S", &parts);
    if (fraction_ms)
        length +=
            (size_t)snprintf(out.text + length, sizeof out.text - length, ".%03d", fraction_ms);
    g_strlcpy(out.text + length, "Z", sizeof out.text - length);
    return out;
}

static bool take(const char **text, char expected)
{
    if (**text != expected)
        return false;
    (*text)++;
    return true;
}

static bool take_digits(const char **text, int count, int max, int *value)
{
    for (*value = 0; count > 0; count--, (*text)++) {
        if (!g_ascii_isdigit(**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    return *value <= max;
}

/* An optional fraction of a second, rounded up so that a lease is never shortened. */
static bool take_fraction(const char **text, int64_t *ms)
{
    *ms = 0;
    if (!take(text, '.'))
        return true;
    const char *first = *text;
    bool has_more = false;
    for (int weight = 100; g_ascii_isdigit(**text); (*text)++, weight /= 10) {
        *ms += (**text - '0') * weight;
        has_more |= weight == 0 && **text != '0';
    }
    *ms += has_more;
    return *text > first;
}

static bool take_zone(const char **text, int64_t *offset_ms)
{
    int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
    int hours = 0, minutes = 0;
    if (sign == 0)
        take(text, 'Z');
    else if (!take_digits(text, 2, 14, &hours) || !take(text, ':') ||
             !take_digits(text, 2, 59, &minutes))
        return false;
    *offset_ms = sign * (hours * HOUR_MS + minutes * MINUTE_MS);
    return true;
}

static bool take_date(const char **text, struct tm *parts)
{
    int year = 0, month = 0;
    if (!take_digits(text, 4, 9999, &year) || !take(text, '-') ||
        !take_digits(text, 2, 12, &month) || !take(text, '-') ||
        !take_digits(text, 2, 31, &parts->tm_mday))
        return false;
    parts->tm_year = year - 1900;
    parts->tm_mon = month - 1;
    return g_date_valid_dmy((GDateDay)parts->tm_mday, (GDateMonth)month, (GDateYear)year);
}

static bool take_time_of_day(const char **text, struct tm *parts, int64_t *fraction_ms)
{
    return take_digits(text, 2, 24, &parts->tm_hour) && take(text, ':') &&
           take_digits(text, 2, 59, &parts->tm_min) && take(text, ':') &&
           take_digits(text, 2, 60, &parts->tm_sec) && take_fraction(text, fraction_ms) &&
           (parts->tm_hour < 24 || parts->tm_min + parts->tm_sec + *fraction_ms == 0);
}

wsn_status wsn_time_parse(const char *text, int64_t *time_ms, wsn_error *err)
{
    const char *rest = text;
    struct tm parts = { 0 };
    int64_t fraction_ms = 0, offset_ms = 0;
    if (!take_date(&rest, &parts) || !take(&rest, 'T') ||
        !take_time_of_day(&rest, &parts, &fraction_ms) || !take_zone(&rest, &offset_ms) || *rest)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "\"%.80s\" is not a time; write one like 2030-01-31T12:00:00Z", text);
    int64_t parsed_ms = (int64_t)timegm(&parts) * 1000 + fraction_ms - offset_ms;
    *time_ms = CLAMP(parsed_ms, EARLIEST_MS, LATEST_MS);
    return WSN_OK;
}

typedef struct {
    int64_t months, ms;
} span;

typedef struct {
    char letter;
    span unit;
} designator;

/* Takes whichever of the three `fields` follow, and returns how many did. */
static int take_fields(const char **text, const designator fields[3], span *total)
{
    int taken = 0;
    for (size_t i = 0; i < 3; i++) {
        const char *rest = *text;
        int64_t value = 0, fraction_ms = 0;
        for (; g_ascii_isdigit(*rest); rest++)
            value = MIN(value * 10 + (*rest - '0'), HUGE_FIELD);
        if (rest == *text || (fields[i].letter == 'S' && !take_fraction(&rest, &fraction_ms)) ||
            !take(&rest, fields[i].letter))
            continue;
        int64_t unit_ms = fields[i].unit.ms;
        total->months += value * fields[i].unit.months;
        total->ms += MIN(value, HUGE_FIELD * 1000 / MAX(unit_ms, 1)) * unit_ms + fraction_ms;
        *text = rest;
        taken++;
    }
    return taken;
}

static bool parse_duration(const char *text, span *total)
{
    static const designator date[] = { { 'Y', { 12, 0 } },
                                       { 'M', { 1, 0 } },
                                       { 'D', { 0, DAY_MS } } };
    static const designator time[] = { { 'H', { 0, HOUR_MS } },
                                       { 'M', { 0, MINUTE_MS } },
                                       { 'S', { 0, 1000 } } };
    bool is_negative = take(&text, '-');
    if (!take(&text, 'P'))
        return false;
    int taken = take_fields(&text, date, total);
    if (take(&text, 'T'))
        taken = take_fields(&text, time, total);
    if (is_negative)
        *total = (span){ -total->months, -total->ms };
    return taken > 0 && !*text;
}

/* A day that the new month lacks becomes its last, as XML Schema says. */
static bool add_months(int64_t *time_ms, int64_t months)
{
    int fraction_ms = 0;
    struct tm parts = split(*time_ms, &fraction_ms);
    int64_t month = (parts.tm_year + 1900) * 12 + parts.tm_mon + months;
    if (month < 12 || month >= 10000 * 12)
        return false;
    parts.tm_year = (int)(month / 12) - 1900;
    parts.tm_mon = (int)(month % 12);
    parts.tm_mday = MIN(parts.tm_mday, days_in_month(&parts));
    *time_ms = (int64_t)timegm(&parts) * 1000 + fraction_ms;
    return true;
}

wsn_status wsn_time_add_duration(int64_t start_ms, const char *duration, int64_t *time_ms,
                                 wsn_error *err)
{
    span total = { 0 };
    if (!parse_duration(duration, &total))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "\"%.80s\" is not a duration; write one like PT90S, PT1H or P7D", duration);
    if (!add_months(&start_ms, total.months) || start_ms + total.ms < EARLIEST_MS ||
        start_ms + total.ms > LATEST_MS)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "the duration \"%.80s\" leads outside the years 1 to 9999", duration);
    *time_ms = start_ms + total.ms;
    return WSN_OK;
}
