/* service.h: readiness notification, as sd_notify(3) describes its protocol. */
#pragma once

/* Does nothing unless NOTIFY_SOCKET is set. */
void wsnd_tell_service_manager(const char *state);
