#include "base/id.h"

#include <openssl/rand.h>
#include <pthread.h>
#include <string.h>

static bool dash_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

/* One call into OpenSSL costs as much as the bytes for many ids. */
static _Thread_local struct {
    wsn_id ids[64];
    size_t count;
} pool;

static void empty_pool(void)
{
    pool.count = 0;
}

static void keep_pool_from_children(void)
{
    pthread_atfork(NULL, NULL, empty_pool);
}

static void fill_pool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_pool_from_children);
    if (RAND_bytes((unsigned char *)pool.ids, sizeof pool.ids) != 1)
        g_error("the system has no random numbers");
    pool.count = G_N_ELEMENTS(pool.ids);
}

wsn_id wsn_id_random(void)
{
    if (pool.count == 0)
        fill_pool();
    wsn_id id = pool.ids[--pool.count];
    id.bytes[6] = (uint8_t)((id.bytes[6] & 0x0f) | 0x40);
    id.bytes[8] = (uint8_t)((id.bytes[8] & 0x3f) | 0x80);
    return id;
}

bool wsn_id_parse(const char *text, wsn_id *out)
{
    wsn_id id;
    for (size_t i = 0; i < sizeof id.bytes; i++, text += 2) {
        if (dash_precedes(i) && *text++ != '-')
            return false;
        if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]))
            return false;
        id.bytes[i] = (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    }
    if (*text)
        return false;
    *out = id;
    return true;
}

wsn_id_text wsn_id_format(const wsn_id *id)
{
    static const char digits[] = "0123456789abcdef";
    wsn_id_text out;
    char *next = out.text;
    for (size_t i = 0; i < sizeof id->bytes; i++) {
        if (dash_precedes(i))
            *next++ = '-';
        *next++ = digits[id->bytes[i] >> 4];
        *next++ = digits[id->bytes[i] & 0x0f];
    }
    *next = '\0';
    return out;
}

bool wsn_id_is_set(const wsn_id *id)
{
    return !wsn_id_equal(id, &(wsn_id){ 0 });
}

guint wsn_id_hash(gconstpointer id)
{
    guint hash;
    memcpy(&hash, id, sizeof hash);
    return hash;
}

gboolean wsn_id_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(wsn_id)) == 0;
}
