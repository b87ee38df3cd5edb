/* address.h: comparing and mending the URLs of peers. The caller frees each string. */
#pragma once

#include "base/error.h"

/* Whether both have the same scheme, host and port. */
bool wsn_address_same_origin(const char *a, const char *b);

/* Whether its host is `localhost` or a loopback address. */
bool wsn_address_is_loopback(const char *address);

/* `address` without the user name and password that it may hold. */
char *wsn_address_without_user(const char *address);

/* Where to find a resource that the peer at `asked` has named `given`. Devices give an empty or
 * relative address, or the IP address that they have behind a NAT. */
char *wsn_address_mend(const char *given, const char *asked);

/* Whether `address` is on the host of `device`, at any port, and has TLS if `device` has. */
bool wsn_address_same_device(const char *device, const char *address);

/* Like wsn_address_mend(), but the result is always on the same device as `asked`. */
char *wsn_address_mend_on_device(const char *given, const char *asked);

/* `address`, with `path` if it has none. */
char *wsn_address_with_usual_path(const char *address, const char *path);
