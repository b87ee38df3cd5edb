/* call_camera.h: the calls of an ONVIF client, for a caller that `is_camera`. */
#pragma once

#include "soap/call.h"

/* The address of the device service of the camera at `address`. The caller frees. */
char *wsn_camera_device_service(const char *address);

/* Two ways to ask the device service for the event service. Answers: `reference`. */
void wsn_call_get_capabilities(wsn_call call);
void wsn_call_get_services(wsn_call call);

/* `filters` (wsn_filter) may be NULL. Answers: `reference` and `lease_ms`. */
void wsn_call_create_pull_subscription(wsn_call call, const GArray *filters, int64_t lease_ms);

typedef struct {
    int64_t wait_ms;
    int64_t max_count;
} wsn_camera_pull;

/* Answers: `lease_ms`, `spoiled_count`, and `body` for wsn_camera_messages_new(). */
void wsn_call_pull_messages(wsn_call call, wsn_camera_pull pull);

/* Lowers `pull` to the limits that a fault of PullMessages names. False if it names no lower. */
bool wsn_camera_pull_lower(wsn_camera_pull *pull, const xmlNode *fault);

/* The messages of a PullMessagesResponse, as a GArray of wsn_notification that owns them. Adds
 * those without a payload to `*spoiled_count`. */
GArray *wsn_camera_messages_new(const xmlNode *body, size_t *spoiled_count);
