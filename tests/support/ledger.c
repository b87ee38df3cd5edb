#include "support/ledger.h"

#include <pthread.h>

typedef struct {
    char text[40];
} message_id;

typedef struct {
    unsigned topic;
    size_t first, count; /* of its Notify */
    ledger_answer answer;
    size_t sent_by_answer; /* messages numbered from here on were sent after its answer */
    message_id id;
} sending;

typedef struct {
    size_t rank;      /* among the consumer's first arrivals, from 1; 0 if it has not come */
    size_t overtaker; /* the highest number that came before it */
    message_id id;
} arrival;

typedef struct {
    unsigned interests;
    GArray *arrivals; /* by number */
    size_t count, highest;
} account;

struct ledger {
    pthread_mutex_t lock;
    GArray *sendings;
    account *accounts;
    size_t account_count;
    ledger_progress progress;
    ledger_tally seen; /* what is judged on arrival */
};

static void free_ledger(void *object)
{
    ledger *book = object;
    for (size_t i = 0; i < book->account_count; i++)
        g_array_unref(book->accounts[i].arrivals);
    g_array_unref(book->sendings);
    g_free(book->accounts);
    g_free(book);
}

ledger *ledger_new(const unsigned *interests, size_t consumer_count)
{
    ledger *book = g_new0(ledger, 1);
    pthread_mutex_init(&book->lock, NULL);
    book->sendings = g_array_new(false, true, sizeof(sending));
    book->accounts = g_new0(account, consumer_count);
    book->account_count = consumer_count;
    for (size_t i = 0; i < consumer_count; i++)
        book->accounts[i] = (account){ .interests = interests[i],
                                       .arrivals = g_array_new(false, true, sizeof(arrival)) };
    return test_keep(book, free_ledger);
}

static sending *sending_at(const ledger *book, size_t number)
{
    return &g_array_index(book->sendings, sending, number);
}

static arrival *arrival_at(const account *consumer, size_t number)
{
    return &g_array_index(consumer->arrivals, arrival, number);
}

static bool wants(const account *consumer, const sending *sent)
{
    return consumer->interests & (1U << sent->topic);
}

size_t ledger_sending(ledger *book, unsigned topic, size_t count)
{
    pthread_mutex_lock(&book->lock);
    sending sent = { .topic = topic, .first = book->sendings->len, .count = count };
    for (size_t i = 0; i < count; i++)
        g_array_append_val(book->sendings, sent);
    for (size_t i = 0; i < book->account_count; i++)
        g_array_set_size(book->accounts[i].arrivals, book->sendings->len);
    pthread_mutex_unlock(&book->lock);
    return sent.first;
}

void ledger_answered(ledger *book, size_t first, ledger_answer answer, const char *ids)
{
    g_auto(GStrv) each = g_strsplit(ids ? ids : "", ", ", -1);
    pthread_mutex_lock(&book->lock);
    for (size_t i = 0; i < sending_at(book, first)->count; i++) {
        sending *sent = sending_at(book, first + i);
        sent->answer = answer;
        sent->sent_by_answer = book->sendings->len;
        if (i < g_strv_length(each))
            g_strlcpy(sent->id.text, each[i], sizeof sent->id.text);
        book->progress.acknowledged += answer == LEDGER_ACKNOWLEDGED;
        book->progress.refused += answer == LEDGER_REFUSED;
    }
    pthread_mutex_unlock(&book->lock);
}

static void note_arrival_locked(ledger *book, account *consumer, size_t number, const char *id)
{
    arrival *came = arrival_at(consumer, number);
    if (came->rank) {
        book->seen.duplicates++;
        book->seen.wrong_ids += strcmp(came->id.text, id) != 0;
        return;
    }
    came->rank = ++consumer->count;
    came->overtaker = consumer->highest;
    consumer->highest = MAX(consumer->highest, number);
    g_strlcpy(came->id.text, id, sizeof came->id.text);
}

void ledger_arrived(ledger *book, size_t consumer, size_t number, const char *id, bool is_intact)
{
    pthread_mutex_lock(&book->lock);
    account *receiver = &book->accounts[consumer];
    book->progress.arrivals++;
    if (is_intact && number < book->sendings->len && wants(receiver, sending_at(book, number)))
        note_arrival_locked(book, receiver, number, id);
    else
        book->seen.garbled++;
    pthread_mutex_unlock(&book->lock);
}

bool ledger_is_delivered(ledger *book, size_t number)
{
    bool is_delivered = true;
    pthread_mutex_lock(&book->lock);
    for (const account *each = book->accounts; each < book->accounts + book->account_count; each++)
        if (wants(each, sending_at(book, number)) && !arrival_at(each, number)->rank)
            is_delivered = false;
    pthread_mutex_unlock(&book->lock);
    return is_delivered;
}

ledger_progress ledger_get_progress(ledger *book)
{
    pthread_mutex_lock(&book->lock);
    ledger_progress progress = book->progress;
    pthread_mutex_unlock(&book->lock);
    return progress;
}

static void judge(const account *consumer, const sending *sent, size_t number, ledger_tally *tally)
{
    const arrival *came = arrival_at(consumer, number);
    bool is_acknowledged = sent->answer == LEDGER_ACKNOWLEDGED;
    tally->partial += !came->rank != !arrival_at(consumer, sent->first)->rank;
    if (!came->rank) {
        tally->lost += is_acknowledged;
        return;
    }
    tally->delivered++;
    tally->refused_but_delivered += sent->answer == LEDGER_REFUSED;
    tally->wrong_ids += is_acknowledged && strcmp(came->id.text, sent->id.text) != 0;
    tally->out_of_order +=
        (is_acknowledged && came->overtaker >= sent->sent_by_answer) ||
        (number > sent->first && arrival_at(consumer, number - 1)->rank > came->rank);
}

ledger_tally ledger_check(ledger *book)
{
    pthread_mutex_lock(&book->lock);
    ledger_tally tally = book->seen;
    tally.acknowledged = book->progress.acknowledged;
    tally.refused = book->progress.refused;
    tally.unanswered = book->sendings->len - tally.acknowledged - tally.refused;
    for (const account *each = book->accounts; each < book->accounts + book->account_count; each++)
        for (size_t number = 0; number < book->sendings->len; number++)
            if (wants(each, sending_at(book, number)))
                judge(each, sending_at(book, number), number, &tally);
    pthread_mutex_unlock(&book->lock);
    return tally;
}

size_t ledger_violations(const ledger_tally *tally)
{
    return tally->lost + tally->out_of_order + tally->wrong_ids + tally->partial + tally->garbled;
}

const char *ledger_describe(const ledger_tally *tally)
{
    return test_text("published: %zu acknowledged, %zu refused, %zu unanswered\n"
                     "received:  %zu deliveries (%zu of refused messages), %zu duplicates\n"
                     "checked:   %zu lost, %zu out of order, %zu under a wrong id, "
                     "%zu of a partial Notify, %zu garbled\n",
                     tally->acknowledged, tally->refused, tally->unanswered, tally->delivered,
                     tally->refused_but_delivered, tally->duplicates, tally->lost,
                     tally->out_of_order, tally->wrong_ids, tally->partial, tally->garbled);
}
