#include "config/settings.h"

#include "config/checks.h"
#include "discovery/datagram.h"

const char *wsn_listener_key(wsn_listener_role role)
{
    static const char *const keys[] = { "listen", "kernel.listen", "admin.listen" };
    return keys[role];
}

#define BROKER(key, type, member, ...)                                                             \
    {                                                                                              \
        key, WSN_FIELD_##type, WSN_MEMBER(wsn_settings, member), .fallback = __VA_ARGS__           \
    }
#define REALM(key, type, member, ...)                                                              \
    {                                                                                              \
        key, WSN_FIELD_##type, WSN_MEMBER(wsn_realm_options, member), .fallback = __VA_ARGS__      \
    }
#define LIVE .is_live = true

/* clang-format off */
const wsn_field wsn_broker_fields[] = {
    BROKER("listen", TEXT, listen[WSN_LISTEN_MAIN], "127.0.0.1:8084",
           "HOST:PORT of the SOAP endpoints, or off", .check = wsn_check_listen),
    BROKER("kernel.listen", TEXT, listen[WSN_LISTEN_KERNEL], "127.0.0.1:7600",
           "the same for the kernel realm", .check = wsn_check_listen),
    BROKER("admin.listen", TEXT, listen[WSN_LISTEN_ADMIN], "127.0.0.1:8085",
           "the same for the admin API, metrics and console", .check = wsn_check_listen),
    BROKER("public_url", TEXT, public_url[WSN_LISTEN_MAIN], "",
           "how others reach `listen`, behind a proxy or NAT", .check = wsn_check_base_url),
    BROKER("kernel.public_url", TEXT, public_url[WSN_LISTEN_KERNEL], "",
           "the same for `kernel.listen`", .check = wsn_check_base_url),
    BROKER("node.name", TEXT, node_name, "",
           "what a cluster calls this node, instead of its host name"),
    BROKER("threads", COUNT, threads, "0",
           "event loops; 0 for one on each core", .max = 256),
    BROKER("workers", COUNT, workers, "0",
           "threads for large bodies and heavy filters; 0 for two on each core", .max = 1024),
    BROKER("stop.grace", DURATION, stop_grace_ms, "10s",
           "how long a stop waits for deliveries in flight", LIVE),
    BROKER("log.level", CHOICE, log_level, "info",
           "error, warning, info or debug", .choices = "error|warning|info|debug"),
    BROKER("log.format", CHOICE, log_format, "text",
           "text or json", .choices = "text|json", LIVE),

    BROKER("anonymous", FLAG, authenticator.admits_anonymous, "false",
           "admit callers without credentials, also from other machines"),
    BROKER("auth.replay_window", DURATION, authenticator.replay_window_ms, "5m",
           "how far a UsernameToken's Created may be from now", .min = 1),
    BROKER("tls.certificate", FILE, tls.certificate, "",
           "PEM certificate and chain; turns HTTPS on", LIVE),
    BROKER("tls.key", FILE, tls.key, "",
           "PEM key, unless it is in the certificate's file", LIVE),
    BROKER("tls.client_ca", FILE, tls.client_ca, "",
           "PEM authorities whose client certificates identify callers", LIVE),
    BROKER("tls.client_required", FLAG, tls.client_required, "false",
           "refuse connections without a client certificate", LIVE),
    BROKER("proxy.trusted", TEXT, listener.trusted_proxies, "",
           "networks of the reverse proxies that may say who calls", .check = wsn_check_networks),
    BROKER("proxy.identity_header", TEXT, listener.identity_header, "",
           "the header in which they name the user"),
    BROKER("hosts.allow", TEXT, listener.hosts, "",
           "further host names that the listeners go by"),
    BROKER("origins.allow", TEXT, listener.origins, "",
           "origins of web pages that may send requests"),
    BROKER("consumers.allow", TEXT, addresses.allow, "",
           "networks to which any caller may have messages sent", .check = wsn_check_networks),
    BROKER("consumers.deny", TEXT, addresses.deny, "",
           "networks to which nothing is sent", .check = wsn_check_networks),

    BROKER("delivery.timeout", DURATION, client.timeout_ms, "30s",
           "how long a consumer has to answer", .min = 1),
    BROKER("delivery.ca", FILE, client.ca, "",
           "PEM authorities to trust instead of the system's"),
    BROKER("delivery.certificate", FILE, client.certificate, "",
           "PEM client certificate to show to consumers"),
    BROKER("delivery.key", FILE, client.key, "",
           "its PEM key"),
    BROKER("delivery.sockets", COUNT, client.max_sockets, "16384",
           "connections to consumers", .min = 1),
    BROKER("delivery.retry_sockets", COUNT, client.max_retry_sockets, "256",
           "those of them that failing consumers share", .min = 1),
    BROKER("discovery", FLAG, discovery, "false",
           "make this broker known on its links, by WS-Discovery"),
    BROKER("discovery.groups", LIST, discovery_groups, "",
           "the groups that it is in", .check = wsn_group_check),
    BROKER("upstream.lease", DURATION, upstream.lease_ms, "1h",
           "the lease to ask other producers for", .min = 1000),
    BROKER("upstream.check", DURATION, upstream.check_ms, "60s",
           "the longest time between renewals at them", .min = 1),

    BROKER("limits.body_bytes", SIZE, listener.max_body_bytes, "16MiB",
           "a request's body", .min = 1, .max = 1 << 29),
    BROKER("limits.depth", COUNT, max_depth, "256",
           "nesting of a request's elements", .min = 8, .max = WSN_XML_MAX_DEPTH),
    BROKER("limits.header_bytes", SIZE, listener.max_header_bytes, "32KiB",
           "a request's headers", .min = 256),
    BROKER("limits.bytes_in_flight", SIZE, listener.max_bytes_in_flight, "256MiB",
           "bodies that a listener holds at once", .min = 1),
    BROKER("limits.connections", COUNT, listener.max_connections, "10000",
           "connections to `listen`; the other listeners take at most 256", .min = 1),
    BROKER("limits.request_time", DURATION, listener.request_timeout_ms, "30s",
           "time to send a request", .min = 1),
    BROKER("limits.idle_time", DURATION, listener.idle_timeout_ms, "120s",
           "time between requests on a connection", .min = 1),
    { 0 },
};

const wsn_field wsn_realm_fields[] = {
    REALM("store", TEXT, store, "sqlite",
          "sqlite, memory or a postgresql:// URI", .check = wsn_check_store),
    REALM("disk.min_free_bytes", SIZE, limits.min_free_bytes, "64MiB",
          "with less free disk, publishers are told to retry", LIVE),
    REALM("history.max_age", DURATION, limits.history_max_age_ms, "24h",
          "how long delivered messages are kept for replay", LIVE),
    REALM("history.max_bytes", SIZE, limits.history_max_bytes, "256MiB",
          "how many bytes of them", LIVE),
    REALM("dead_letters.max_age", DURATION, limits.dead_letter_max_age_ms, "14d",
          "how long dead letters are kept, except a standing subscription's; 0 for ever", LIVE),
    REALM("duplicates.window", DURATION, limits.duplicate_window_ms, "24h",
          "how long a message from another broker is recognised", .min = 1, LIVE),

    REALM("delivery.batch", COUNT, engine.batch, "1",
          "messages in one request, unless the subscription says", .min = 1, .max = 10000, LIVE),
    REALM("delivery.retry_min", DURATION, engine.retry_min_ms, "250ms",
          "the pause before the first retry", .min = 1, LIVE),
    REALM("delivery.retry_max", DURATION, engine.retry_max_ms, "30s",
          "the longest pause between retries", .min = 1, LIVE),
    REALM("delivery.max_attempts", COUNT, engine.max_attempts, "0",
          "then a message becomes a dead letter; 0 for no limit", LIVE),
    REALM("abandon.after", DURATION, engine.abandon_after_ms, "7d",
          "a client's resource ends after failing, pausing or going unread this long; 0 for never",
          LIVE),
    REALM("backlog.max_bytes", SIZE, engine.backlog_max_bytes, "10GiB",
          "what may wait for one subscription or pull point; 0 for no limit", LIVE),

    REALM("topics.fixed", FLAG, fixed_topics, "false",
          "only declared topics exist", LIVE),
    REALM("topics.validate", FLAG, engine.validate, "false",
          "check messages against messageTypes and MessagePattern", LIVE),
    REALM("topics.max_idle", DURATION, engine.topic_max_idle_ms, "7d",
          "an undeclared topic is forgotten after this long unused; 0 for never", LIVE),
    REALM("publishers.require_registration", FLAG, engine.require_registration, "false",
          "only registered publishers may publish", LIVE),
    REALM("subscriptions.reuse", FLAG, engine.reuse_subscriptions, "false",
          "an identical Subscribe returns the existing subscription", LIVE),

    REALM("limits.subscriptions", COUNT, engine.max_subscriptions, "1000000",
          "subscriptions in a realm", .min = 1, LIVE),
    REALM("limits.pull_points", COUNT, engine.max_pull_points, "100000",
          "pull points in a realm", .min = 1, LIVE),
    REALM("limits.registrations", COUNT, engine.max_registrations, "100000",
          "publisher registrations in a realm", .min = 1, LIVE),
    REALM("limits.topics", COUNT, engine.max_topics, "100000",
          "undeclared topics in a realm", .min = 1, LIVE),
    REALM("limits.expression_bytes", SIZE, engine.max_expression_bytes, "8KiB",
          "a topic expression or filter", .min = 1, LIVE),
    REALM("limits.filter_operations", COUNT, engine.filter_budget, "1000000",
          "XPath operations in one evaluation of a filter", .min = 1, LIVE),
    REALM("limits.pull_messages", COUNT, engine.pull_limit.count, "1000",
          "messages in one reply from a pull point", .min = 1, LIVE),
    REALM("limits.pull_bytes", SIZE, engine.pull_limit.bytes, "4MiB",
          "bytes in that reply", .min = 1, LIVE),
    { 0 },
};

const wsn_field wsn_own_realm_fields[] = {
    REALM("path", TEXT, path, "",
          "where its endpoints are: /wsn for business and kernel, else /NAME",
          .check = wsn_check_path),
    REALM("topics", LIST, topic_files, "",
          "the files in topics/ that are its own", LIVE),
    { 0 },
};
/* clang-format on */
