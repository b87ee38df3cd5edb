/* wsn.h: libwsn, a WS-Notification broker inside your process or behind a URL. */
#ifndef WSN_H
#define WSN_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    WSN_OK,
    WSN_INVALID,     /* the same request will fail again */
    WSN_UNAVAILABLE, /* worth retrying */
} wsn_status;

typedef enum {
    /* These come with WSN_INVALID. */
    WSN_BAD_REQUEST = 1,
    WSN_BAD_CONFIG,
    WSN_TOO_LARGE,
    WSN_UNAUTHENTICATED,
    WSN_FORBIDDEN,
    WSN_RESOURCE_UNKNOWN,
    WSN_INVALID_FILTER,
    WSN_DIALECT_UNKNOWN,
    WSN_INVALID_TOPIC_EXPRESSION,
    WSN_TOPIC_NOT_SUPPORTED,
    WSN_MULTIPLE_TOPICS,
    WSN_NO_CURRENT_MESSAGE,
    WSN_INVALID_CONTENT_EXPRESSION,
    WSN_INVALID_PROPERTIES_EXPRESSION,
    WSN_EVALUATION_FAILED,
    WSN_UNACCEPTABLE_LEASE,
    WSN_UNRECOGNIZED_POLICY,
    WSN_UNSUPPORTED_POLICY,
    WSN_ADDRESS_REFUSED,
    WSN_REGISTRATION_REJECTED,
    WSN_INVALID_MESSAGE,
    WSN_NOT_MODIFIABLE,
    WSN_LIMIT_REACHED,

    /* These come with WSN_UNAVAILABLE. */
    WSN_STORE_UNAVAILABLE = 100,
    WSN_BACKLOG_FULL,
    WSN_BUSY,
    WSN_CONFLICT,
    WSN_PEER_UNAVAILABLE,
    WSN_STOPPING,
} wsn_reason;

typedef struct {
    wsn_reason reason;
    char text[512]; /* a sentence, in UTF-8, that names the cause */
} wsn_error;

typedef enum {
    WSN_LOG_ERROR,
    WSN_LOG_WARNING,
    WSN_LOG_INFO,
    WSN_LOG_DEBUG,
} wsn_log_level;

/* Every string is valid UTF-8 on one line. All but `text` may be NULL. */
typedef struct {
    wsn_log_level level;
    const char *text;
    const char *realm;
    const char *resource_id; /* a subscription, pull point or registration */
    const char *message_id;
} wsn_log_entry;

/* Called on any thread, perhaps on several at once. */
typedef void (*wsn_log_fn)(void *context, const wsn_log_entry *entry);

#ifdef __cplusplus
}
#endif

#endif
