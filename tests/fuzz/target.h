/* target.h: what libFuzzer calls, and what every target expects of the code under it. */
#pragma once

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whether `status` is WSN_OK. A failure must come with a sentence in UTF-8. */
static inline bool succeeds(wsn_status status, const wsn_error *err)
{
    g_assert(status == WSN_OK || (*err->text && g_utf8_validate(err->text, -1, NULL)));
    return status == WSN_OK;
}
