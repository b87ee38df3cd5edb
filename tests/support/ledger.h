/* ledger.h: a record of what was published and what arrived, and the check of one against the
 * other. Messages are numbered from 0. Any thread may call. */
#pragma once

#include "support/scope.h"

typedef struct ledger ledger;

typedef enum {
    LEDGER_UNANSWERED,
    LEDGER_ACKNOWLEDGED,
    LEDGER_REFUSED,
} ledger_answer;

/* It lasts until the test ends. `interests` has a bit for each topic that a consumer wants. */
ledger *ledger_new(const unsigned *interests, size_t consumer_count);

/* Before a Notify of `count` messages is sent. Returns the number of the first. */
size_t ledger_sending(ledger *book, unsigned topic, size_t count);

/* After its answer. `ids` is the Wsn-Message-Id of an acknowledgement. */
void ledger_answered(ledger *book, size_t first, ledger_answer answer, const char *ids);

/* When a consumer accepts a message. */
void ledger_arrived(ledger *book, size_t consumer, size_t number, const char *id, bool is_intact);

/* Whether every consumer that wants the message has it. */
bool ledger_is_delivered(ledger *book, size_t number);

typedef struct {
    size_t acknowledged, refused, arrivals;
} ledger_progress;

ledger_progress ledger_get_progress(ledger *book);

/* The first three count messages, and the others pairs of a message and a consumer. */
typedef struct {
    size_t acknowledged, refused, unanswered;
    size_t delivered, duplicates;
    size_t refused_but_delivered; /* allowed after a crash: a failed sync may yet have worked */

    /* Broken promises. */
    size_t lost;
    size_t out_of_order; /* first came after one that was sent later than it was acknowledged */
    size_t wrong_ids;    /* not the acknowledged id, or a duplicate under another one */
    size_t partial;      /* missing, though the first of its Notify arrived; or the reverse */
    size_t garbled;      /* damaged, never sent, or not wanted */
} ledger_tally;

ledger_tally ledger_check(ledger *book);
size_t ledger_violations(const ledger_tally *tally);
const char *ledger_describe(const ledger_tally *tally);
