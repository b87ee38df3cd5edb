#include "base/message.h"

#include <stdatomic.h>
#include <string.h>

/* One allocation holds the fields and all their texts. */
typedef struct {
    wsn_message fields;
    atomic_size_t references;
    size_t size;
    char texts[];
} shared_message;

wsn_message *wsn_message_new(const wsn_message *fields)
{
    wsn_message copy = *fields;
    const char **texts[] = { &copy.topic,    &copy.topic_text, &copy.topic_xmlns,
                             &copy.producer, &copy.publisher,  &copy.hops };
    size_t size = copy.payload_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) : 0;

    shared_message *shared = g_malloc(sizeof *shared + size + G_N_ELEMENTS(texts) + 1);
    char *next = shared->texts;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!*texts[i])
            continue;
        const char *original = *texts[i];
        *texts[i] = next;
        next = stpcpy(next, original) + 1;
    }
    if (copy.payload_bytes > 0)
        memcpy(next, copy.payload, copy.payload_bytes);
    next[copy.payload_bytes] = '\0';
    copy.payload = next;

    shared->fields = copy;
    shared->size = size;
    atomic_init(&shared->references, 1);
    return &shared->fields;
}

wsn_message *wsn_message_ref(const wsn_message *message)
{
    shared_message *shared = (shared_message *)message;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return &shared->fields;
}

void wsn_message_unref(wsn_message *message)
{
    shared_message *shared = (shared_message *)message;
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1)
        g_free(shared);
}

size_t wsn_message_size(const wsn_message *message)
{
    return ((const shared_message *)message)->size;
}
