#include "base/id.h"

#include <openssl/rand.h>
#include <string.h>

static bool dash_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

wsn_id wsn_id_random(void)
{
    wsn_id id;
    if (RAND_bytes(id.bytes, sizeof id.bytes) != 1)
        g_error("the system has no random numbers");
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
