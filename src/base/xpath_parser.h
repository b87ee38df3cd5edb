/* xpath_parser.h: what the rules of XPath's grammar share. Only for wsn_xpath_rewrite(). */
#pragma once

#include "base/xpath_rewrite.h"

#define WSN_CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The types of values, then the further ways in which a function or operator takes them. */
typedef enum {
    WSN_NODES,
    WSN_STRING,
    WSN_NUMBER,
    WSN_TRUTH,
    WSN_ANY_TEXT,
    WSN_NODES_TEXT,
} wsn_term_type;

/* After a failure the token stays at the end, so every rule unwinds without checking. */
typedef struct {
    const wsn_expression *expression;
    wsn_rewritten *out;
    GString *code;
    wsn_token token;
    unsigned nesting, merges;
    bool has_outer_or;
    char *problem;
} wsn_parser;

/* A part of the expression whose code has been written. */
typedef struct {
    size_t start; /* in the code */
    wsn_term_type type;
    bool is_one_node;
    bool is_constant, is_comparison;
} wsn_term;

/* Only the first problem is kept. */
G_GNUC_PRINTF(2, 3) void wsn_parser_refuse(wsn_parser *p, const char *format, ...);
void wsn_parser_refuse_token(wsn_parser *p, const char *expected);

/* These move past a token. Copying also writes it to the code. */
bool wsn_parser_skip(wsn_parser *p, const char *text);
void wsn_parser_copy_token(wsn_parser *p);
bool wsn_parser_copy_if(wsn_parser *p, const char *text);
void wsn_parser_expect(wsn_parser *p, const char *text);

/* Encloses a stretch of the code. */
void wsn_parser_wrap(wsn_parser *p, size_t start, size_t end, const char *before,
                     const char *after);

/* In xpath_rewrite.c: a whole expression within brackets or parentheses. */
wsn_term wsn_parser_nested(wsn_parser *p);

/* In xpath_steps.c. */
bool wsn_parser_is_at_function(const wsn_parser *p);
wsn_term wsn_parser_location(wsn_parser *p);
bool wsn_parser_predicates(wsn_parser *p); /* returns whether the last is a position */
void wsn_parser_further_steps(wsn_parser *p, wsn_term *path);
