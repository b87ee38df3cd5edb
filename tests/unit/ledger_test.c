/* The torture run's checker finds each kind of broken promise. */
#include "support/ledger.h"

/* Acknowledged one after the other: 0, then 1 and 2 in one Notify. Unanswered: 3 and 4 in one
 * Notify. On a topic that the consumer does not want: 5. An arrival is a number and its id. */
static const struct {
    const char *arrivals;
    ledger_tally expected;
} cases[] = {
    { "0a1b2c", { .lost = 0 } },
    { "3d4e0a1b2c", { .out_of_order = 3 } },
    { "0a1b0a1b2c3d4e", { .duplicates = 2 } },
    { "1b2c", { .lost = 1 } },
    { "1b2c0a", { .out_of_order = 1 } },
    { "0a2c1b", { .out_of_order = 1 } },
    { "0x1b2c", { .wrong_ids = 1 } },
    { "0a0x1b2c", { .duplicates = 1, .wrong_ids = 1 } },
    { "0a1b2c3d", { .partial = 1 } },
    { "0a1b2c5f9g", { .garbled = 2 } },
};

static const char *findings(const ledger_tally *tally)
{
    return test_text("%zu %zu %zu %zu %zu %zu", tally->duplicates, tally->lost, tally->out_of_order,
                     tally->wrong_ids, tally->partial, tally->garbled);
}

START_TEST(arrivals_are_judged)
{
    ledger *book = ledger_new(&(unsigned){ 1 }, 1);
    ledger_answered(book, ledger_sending(book, 0, 1), LEDGER_ACKNOWLEDGED, "a");
    ledger_answered(book, ledger_sending(book, 0, 2), LEDGER_ACKNOWLEDGED, "b, c");
    ledger_sending(book, 0, 2);
    ledger_answered(book, ledger_sending(book, 1, 1), LEDGER_ACKNOWLEDGED, "f");
    for (const char *next = cases[_i].arrivals; *next; next += 2)
        ledger_arrived(book, 0, (size_t)(next[0] - '0'), test_text("%c", next[1]), true);
    ledger_tally tally = ledger_check(book);
    ck_assert_str_eq(findings(&tally), findings(&cases[_i].expected));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ledger");
    ADD_TABLE_TEST(test_case(suite, "ledger"), arrivals_are_judged, cases);
    return suite;
}
