/* xpath_token.h: the tokens of XPath 1.0. */
#pragma once

#include "base/error.h"

typedef enum {
    WSN_TOKEN_END,
    WSN_TOKEN_BAD,
    WSN_TOKEN_LITERAL, /* with its quotes */
    WSN_TOKEN_NUMBER,
    WSN_TOKEN_NAME, /* name, prefix:name, prefix:* or *; the grammar knows if it is an operator */
    WSN_TOKEN_SYMBOL,
} wsn_token_kind;

typedef struct {
    wsn_token_kind kind;
    const char *at;
    size_t length;
} wsn_token;

/* The first token of `text`, after any white space. */
wsn_token wsn_token_first(const char *text);
wsn_token wsn_token_after(wsn_token token);

bool wsn_token_is(wsn_token token, const char *text);

/* Whether it is one of `choices`, which end with NULL. */
bool wsn_token_among(wsn_token token, const char *const *choices);

/* The length of the NCName with which `text` starts, or 0. */
size_t wsn_ncname_length(const char *text);
