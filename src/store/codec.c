#include "store/codec.h"

GArray *wsn_items_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(wsn_item));
}

GArray *wsn_numbers_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(int64_t));
}

/* Seven bits a byte, low ones first; the sign is the lowest bit of all. */
static void put_number(GString *out, int64_t number)
{
    uint64_t bits = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; bits >= 0x80; bits >>= 7)
        g_string_append_c(out, (char)(bits | 0x80));
    g_string_append_c(out, (char)bits);
}

static const uint8_t *take_bytes(wsn_value *rest, size_t count)
{
    const uint8_t *bytes = rest->data;
    rest->data = bytes + count;
    rest->size -= count;
    return bytes;
}

/* Unsigned, so that sums of damaged numbers wrap. */
static uint64_t take_number(wsn_value *rest)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; rest->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = *take_bytes(rest, 1);
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return bits & 1 ? ~(bits >> 1) : bits >> 1;
}

wsn_value wsn_encode_items(GString *buffer, const wsn_item *items, size_t count)
{
    g_string_truncate(buffer, 0);
    for (size_t i = 0; i < count; i++) {
        put_number(buffer, items[i].position - (i ? items[i - 1].position : 0));
        put_number(buffer, items[i].size);
    }
    return SQL_BYTES(buffer->str, buffer->len);
}

void wsn_decode_items(wsn_value value, GArray *items)
{
    for (uint64_t position = 0; value.size > 0;) {
        position += take_number(&value);
        wsn_item item = { (wsn_position)position, (int64_t)take_number(&value) };
        g_array_append_val(items, item);
    }
}

wsn_value wsn_encode_numbers(GString *buffer, const int64_t *numbers, size_t count)
{
    g_string_truncate(buffer, 0);
    for (size_t i = 0; i < count; i++)
        put_number(buffer, numbers[i] - (i ? numbers[i - 1] : 0));
    return SQL_BYTES(buffer->str, buffer->len);
}

void wsn_decode_numbers(wsn_value value, GArray *numbers)
{
    for (uint64_t number = 0; value.size > 0;) {
        number += take_number(&value);
        g_array_append_val(numbers, number);
    }
}

/* The details are a byte with a bit for each of these that is there, in this order, and one more
 * for `is_event`; then those that are there. */
static const size_t ID_FIELDS[] = { offsetof(wsn_message, origin), offsetof(wsn_message, via) };
static const size_t TEXT_FIELDS[] = {
    offsetof(wsn_message, topic_text), offsetof(wsn_message, topic_xmlns),
    offsetof(wsn_message, producer),   offsetof(wsn_message, publisher),
    offsetof(wsn_message, hops),
};

wsn_value wsn_encode_details(GString *buffer, const wsn_message *message)
{
    unsigned present = 0, bit = 1;
    g_string_set_size(buffer, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(ID_FIELDS); i++, bit <<= 1) {
        const wsn_id *id = G_STRUCT_MEMBER_P(message, ID_FIELDS[i]);
        if (wsn_id_is_set(id)) {
            present |= bit;
            g_string_append_len(buffer, (const char *)id, sizeof *id);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TEXT_FIELDS); i++, bit <<= 1) {
        const char *text = G_STRUCT_MEMBER(const char *, message, TEXT_FIELDS[i]);
        if (text) {
            present |= bit;
            g_string_append_len(buffer, text, (gssize)strlen(text) + 1);
        }
    }
    buffer->str[0] = (char)(present | (message->is_event ? bit : 0));
    return SQL_BYTES(buffer->str, buffer->len);
}

void wsn_decode_details(wsn_value value, wsn_message *fields)
{
    if (value.size == 0)
        return;
    unsigned present = *take_bytes(&value, 1), bit = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(ID_FIELDS); i++, bit <<= 1) {
        if ((present & bit) && value.size >= sizeof(wsn_id))
            memcpy(G_STRUCT_MEMBER_P(fields, ID_FIELDS[i]), take_bytes(&value, sizeof(wsn_id)),
                   sizeof(wsn_id));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TEXT_FIELDS); i++, bit <<= 1) {
        size_t length = present & bit ? strnlen(value.data, value.size) : value.size;
        if (length < value.size)
            G_STRUCT_MEMBER(const void *, fields, TEXT_FIELDS[i]) = take_bytes(&value, length + 1);
    }
    fields->is_event = present & bit;
}

wsn_digest wsn_digest_of(const char *scope, const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)scope, (gssize)strlen(scope) + 1);
    g_checksum_update(checksum, (const guchar *)text, -1);
    uint8_t whole[32];
    g_checksum_get_digest(checksum, whole, &(gsize){ sizeof whole });
    wsn_digest digest;
    memcpy(digest.bytes, whole, sizeof digest.bytes);
    return digest;
}

int wsn_compare_numbers(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

GArray *wsn_numbers_of_keys(GHashTable *table)
{
    GArray *numbers = wsn_numbers_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, table);
    for (void *key; g_hash_table_iter_next(&iter, &key, NULL);) {
        int64_t number = (int64_t)GPOINTER_TO_SIZE(key);
        g_array_append_val(numbers, number);
    }
    g_array_sort(numbers, wsn_compare_numbers);
    return numbers;
}
