/* call_salvage.h: saving the messages of a reply that some of them have made malformed. Cameras
 * paste names into their XML unescaped, and cannot be asked for a message again. */
#pragma once

#include "base/xml.h"
#include "http/client.h"

/* Parses the reply without each NotificationMessage that is not well-formed, and counts those.
 * False if what is left is no XML either. */
bool wsn_response_salvage(const wsn_http_response *response, xmlDoc **out, size_t *spoiled_count);
