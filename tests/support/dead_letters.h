/* dead_letters.h: what a daemon has set aside, read from its data folder. */
#pragma once

#include "support/daemon.h"
#include "support/xml.h"

/* Stops the daemon if it runs. Returns <letters><letter reason="...">PAYLOAD</letter>...</letters>
 * for its business realm, oldest first. */
const wire *dead_letters(test_daemon *daemon);

/* The same, as the text of each payload, joined by blanks. */
const char *dead_payloads(test_daemon *daemon);
