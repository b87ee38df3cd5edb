/* mqtt_address.h: mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX], and the MQTT topics under it. */
#pragma once

#include "base/error.h"

typedef struct {
    char *host;
    uint16_t port;
    bool uses_tls;
    char *user, *password; /* or NULL */
    char *prefix;          /* without outer slashes; may be empty */
} wsn_mqtt_address;

/* Sets `out` only on success. Fails as WSN_ADDRESS_REFUSED. */
wsn_status wsn_mqtt_address_parse(const char *text, wsn_mqtt_address *out, wsn_error *err);
void wsn_mqtt_address_clear(wsn_mqtt_address *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_mqtt_address, wsn_mqtt_address_clear)

/* The prefix, then the names in the topic with that key, which may be NULL. The caller frees. */
char *wsn_mqtt_topic(const char *prefix, const char *key);
