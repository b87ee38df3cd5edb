/* codec.h: the packed columns. Decoding stays within its input, whatever that holds. */
#pragma once

#include "store/db.h"

/* A message as a queue or a burial lists it. */
typedef struct {
    wsn_position position;
    int64_t size;
} wsn_item;

GArray *wsn_items_new(void);
#define WSN_ITEMS(array) ((wsn_item *)(void *)(array)->data)

GArray *wsn_numbers_new(void);
#define WSN_NUMBERS(array) ((int64_t *)(void *)(array)->data)
#define SQL_NUMBERS(array) SQL_LIST((array)->data, (array)->len)

/* Encoders overwrite `buffer`, and the value borrows from it. Decoders append. */
wsn_value wsn_encode_items(GString *buffer, const wsn_item *items, size_t count);
void wsn_decode_items(wsn_value value, GArray *items);

wsn_value wsn_encode_numbers(GString *buffer, const int64_t *numbers, size_t count);
void wsn_decode_numbers(wsn_value value, GArray *numbers);

/* The fields of a message that have no column. The decoded strings borrow from `value`. */
wsn_value wsn_encode_details(GString *buffer, const wsn_message *message);
void wsn_decode_details(wsn_value value, wsn_message *fields);

/* Stands for a text in an index, where PostgreSQL takes only short keys. */
typedef struct {
    uint8_t bytes[20];
} wsn_digest;

wsn_digest wsn_digest_of(const char *scope, const char *text);

/* For sorting and searching numbers, or structs that start with one. */
int wsn_compare_numbers(const void *a, const void *b);

/* The keys of a table whose keys are numbers, sorted. */
GArray *wsn_numbers_of_keys(GHashTable *table);
