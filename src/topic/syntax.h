/* syntax.h: reading the path dialects, one branch at a time. Private to src/topic. */
#pragma once

#include "topic/dialect.h"
#include "topic/path.h"
#include "topic/topic_set.h"

typedef struct {
    const wsn_expression *expression;
    const wsn_topic_set *set; /* or NULL */
    wsn_dialect dialect;      /* as stated */
    const char *at;           /* NULL after the last branch */
} wsn_path_reader;

typedef struct {
    wsn_draft draft;
    bool from_any_level; /* `p://x`, drafted as `p:*` `//x`, in which x may be the root too */
    wsn_dialect fits;    /* the narrowest */
} wsn_branch;

/* Fails as WSN_DIALECT_UNKNOWN, or as WSN_INVALID_TOPIC_EXPRESSION if there is no text. */
wsn_status wsn_path_reader_start(wsn_path_reader *reader, const wsn_expression *expression,
                                 const wsn_topic_set *set, wsn_error *err);

/* Fails as WSN_INVALID_TOPIC_EXPRESSION. */
wsn_status wsn_path_reader_next(wsn_path_reader *reader, wsn_branch *out, wsn_error *err);

/* Appends the proper text of a branch whose steps have the prefixes to use. */
void wsn_branch_append(GString *out, const wsn_branch *branch);
