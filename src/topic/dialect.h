/* dialect.h: telling which dialect a client means, however it spells the URI. */
#pragma once

#include "base/error.h"

/* Of ONVIF's messages and their descriptions. */
#define WSN_NS_ONVIF_SCHEMA "http://www.onvif.org/ver10/schema"

/* The first five are those of topic expressions; each of the first four includes those before. */
typedef enum {
    WSN_SIMPLE,
    WSN_CONCRETE,
    WSN_CONCRETE_SET,
    WSN_FULL,
    WSN_XPATH,
    WSN_ITEM_FILTER,
    WSN_UNSTATED,
    WSN_FOREIGN,
} wsn_dialect;

/* `uri` may be NULL. */
wsn_dialect wsn_dialect_read(const char *uri);

/* NULL for the last two. */
const char *wsn_dialect_uri(wsn_dialect dialect);

/* Fails as `reason`, saying that `uri` is no dialect of `what` and that `advice` is. */
wsn_status wsn_dialect_refuse(const char *uri, wsn_reason reason, const char *what,
                              wsn_dialect advice, wsn_error *err);
