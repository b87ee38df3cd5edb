#include "engine/lease.h"

wsn_status wsn_lease_parse(const char *text, int64_t now_ms, wsn_lease *out, wsn_error *err)
{
    wsn_lease lease = { .is_duration = text[text[0] == '-'] == 'P' };
    wsn_error cause;
    wsn_status status = lease.is_duration
                            ? wsn_time_add_duration(now_ms, text, &lease.ends_ms, &cause)
                            : wsn_time_parse(text, &lease.ends_ms, &cause);
    if (status != WSN_OK)
        return wsn_fail(err, WSN_UNACCEPTABLE_LEASE, "the termination time is unusable: %s%s",
                        cause.text, lease.is_duration ? "" : ", or a duration like PT1H");
    /* The first instant of 1970 is in the past, not "never". */
    if (lease.ends_ms == 0)
        lease.ends_ms = -1;
    *out = lease;
    return WSN_OK;
}

wsn_status wsn_lease_check(wsn_lease lease, int64_t now_ms, wsn_error *err)
{
    if (lease.ends_ms == 0 || lease.ends_ms > now_ms)
        return WSN_OK;
    return wsn_fail(err, WSN_UNACCEPTABLE_LEASE,
                    "the termination time %s is not in the future (it is now %s); "
                    "ask for a later time, or a duration like PT1H",
                    wsn_time_format(lease.ends_ms).text, wsn_time_format(now_ms).text);
}
