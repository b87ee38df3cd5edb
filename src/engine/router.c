/* Routing gathers under the lock, and judges what it gathered without it. If the gathering meets
 * equality filters, their subjects are evaluated and it starts again, now able to look them up. */
#include "engine/router.h"

#include "engine/router_table.h"

/* Subscriptions that want the message if the rest of their filters hold. */
typedef struct {
    wsn_selector *selector;
    uint64_t settled;   /* a bit for each term that is known to hold */
    guint first, count; /* in `keys` */
    bool asks_properties;
} candidate;

typedef struct {
    wsn_router *router;
    wsn_trial trial;
    GArray *keys;        /* wsn_key: recipients and candidates alike */
    GArray *candidates;  /* in the order of their keys; or NULL */
    GHashTable *seen;    /* groups that may be met again; or NULL */
    GPtrArray *subjects; /* wsn_xpath that need evaluating; or NULL */
    bool is_last_pass;
    GArray *casualties;
} routing;

static uint64_t bit(int index)
{
    return index < 0 ? 0 : UINT64_C(1) << index;
}

static uint64_t terms_of_kind(const wsn_selector *selector, wsn_filter_kind kind)
{
    uint64_t terms = 0;
    for (size_t i = 0; i < wsn_selector_term_count(selector); i++)
        terms |= wsn_selector_term(selector, i)->kind == kind ? bit((int)i) : 0;
    return terms;
}

static bool is_settled(const wsn_selector *selector, uint64_t settled)
{
    return (size_t)__builtin_popcountll(settled) == wsn_selector_term_count(selector);
}

static void clear_candidate(void *pointer)
{
    wsn_selector_unref(((candidate *)pointer)->selector);
}

/* For the keys from `first` on. */
static void add_candidate(routing *r, const wsn_selector *selector, uint64_t settled, guint first,
                          bool asks_properties)
{
    if (is_settled(selector, settled))
        return;
    if (!r->candidates) {
        r->candidates = g_array_sized_new(false, false, sizeof(candidate), 16);
        g_array_set_clear_func(r->candidates, clear_candidate);
    }
    candidate added = { wsn_selector_ref(selector), settled, first, r->keys->len - first,
                        asks_properties };
    g_array_append_val(r->candidates, added);
}

static uint64_t properties_verdict(const routing *r, bool held)
{
    return r->trial.query->properties_version * 4 + (held ? 2 : 1);
}

/* Each subscriber sees properties of its own, so each is a candidate by itself. */
static void gather_singly(routing *r, const wsn_group *group, uint64_t settled)
{
    uint64_t properties = terms_of_kind(group->selector, WSN_FILTER_PROPERTIES);
    for (const wsn_link *link = group->members; link; link = link->next) {
        wsn_member *member = wsn_member_at(link);
        uint64_t verdict = atomic_load(&member->properties_verdict);
        if (verdict == properties_verdict(r, false))
            continue;
        bool held = verdict == properties_verdict(r, true);
        g_array_append_val(r->keys, member->key);
        add_candidate(r, group->selector, settled | (held ? properties : 0), r->keys->len - 1,
                      !held);
    }
}

static bool is_met_again(routing *r, const wsn_group *group)
{
    if (group->filing_count == 1)
        return false;
    if (!r->seen)
        r->seen = g_hash_table_new(NULL, NULL);
    return !g_hash_table_add(r->seen, (void *)group);
}

static void gather_list(routing *r, const wsn_link *filings)
{
    for (; filings; filings = filings->next) {
        const wsn_group *group = ((const wsn_filing *)filings)->group;
        if (is_met_again(r, group))
            continue;
        uint64_t settled = bit(group->topic_term);
        if (group->asks_properties) {
            gather_singly(r, group, settled);
            continue;
        }
        guint first = r->keys->len;
        for (const wsn_link *link = group->members; link; link = link->next)
            g_array_append_val(r->keys, wsn_member_at(link)->key);
        add_candidate(r, group->selector, settled, first, false);
    }
}

/* Without `strings`, every shelf may apply. Else the smaller table is the one to go through. */
static void gather_shelves(routing *r, GHashTable *shelves, GHashTable *strings)
{
    bool by_string = strings && g_hash_table_size(strings) < g_hash_table_size(shelves);
    GHashTableIter texts;
    g_hash_table_iter_init(&texts, by_string ? strings : shelves);
    for (void *text; g_hash_table_iter_next(&texts, &text, NULL);) {
        const wsn_shelf *shelf = g_hash_table_lookup(shelves, text);
        if (shelf && (!strings || by_string || g_hash_table_contains(strings, text)))
            gather_list(r, shelf->filings);
    }
}

static void want_subject(routing *r, const wsn_xpath *subject)
{
    if (!r->subjects)
        r->subjects = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_xpath_unref);
    g_ptr_array_add(r->subjects, wsn_xpath_ref(subject));
}

static void gather_bucket(void *context, void *slot)
{
    routing *r = context;
    const wsn_bucket *bucket = slot;
    if (bucket->subjects) {
        GHashTableIter subjects;
        g_hash_table_iter_init(&subjects, bucket->subjects);
        for (void *subject, *shelves; g_hash_table_iter_next(&subjects, &subject, &shelves);) {
            if (r->is_last_pass)
                gather_shelves(r, shelves, wsn_trial_strings(&r->trial, subject));
            else
                want_subject(r, subject);
        }
    }
    if (r->is_last_pass || !r->subjects)
        gather_list(r, bucket->others);
}

static void gather(routing *r)
{
    WSN_READ_LOCK(&r->router->lock);
    gather_bucket(r, &r->router->unindexed);
    if (r->trial.query->topic)
        wsn_index_match(r->router->index, r->trial.query->topic, gather_bucket, r);
}

static void forget_gathered(routing *r)
{
    g_clear_pointer(&r->candidates, g_array_unref);
    g_clear_pointer(&r->seen, g_hash_table_unref);
}

static void gather_with_subjects(routing *r)
{
    for (guint i = 0; i < r->subjects->len && !r->trial.has_given_up; i++)
        wsn_trial_evaluate(&r->trial, r->subjects->pdata[i]);
    g_clear_pointer(&r->subjects, g_ptr_array_unref);
    forget_gathered(r);
    g_array_set_size(r->keys, 0);
    r->is_last_pass = true;
    if (!r->trial.has_given_up)
        gather(r);
}

/* One filter that does not hold outweighs another that cannot be evaluated. `*culprit` is the term
 * that decided, unless the message is wanted. */
static wsn_interest judge(wsn_trial *trial, const wsn_selector *selector, uint64_t settled,
                          wsn_key key, const wsn_term **culprit, wsn_error *why)
{
    wsn_interest interest = WSN_WANTED;
    for (size_t i = 0; i < wsn_selector_term_count(selector) && !trial->has_given_up; i++) {
        const wsn_term *term = wsn_selector_term(selector, i);
        wsn_interest one =
            settled & bit((int)i) ? WSN_WANTED : wsn_trial_judge(trial, term, key, why);
        if (one == WSN_WANTED)
            continue;
        *culprit = term;
        if (one == WSN_NOT_WANTED)
            return one;
        interest = one;
    }
    return interest;
}

/* Judges the filters on properties apart, so that their verdict can be kept. */
static void settle_properties(routing *r, candidate *c, wsn_key key, bool *is_wanted)
{
    uint64_t properties = terms_of_kind(c->selector, WSN_FILTER_PROPERTIES);
    const wsn_term *culprit;
    wsn_error why;
    wsn_interest interest = judge(&r->trial, c->selector, ~properties, key, &culprit, &why);
    if (interest == WSN_UNDECIDED || r->trial.has_given_up)
        return;
    *is_wanted = interest == WSN_WANTED;
    c->settled |= properties;

    WSN_READ_LOCK(&r->router->lock);
    wsn_member *member = g_hash_table_lookup(r->router->members, &key);
    if (member && member->group->selector == c->selector)
        atomic_store(&member->properties_verdict, properties_verdict(r, *is_wanted));
}

static void clear_casualty(void *casualty)
{
    g_free((char *)((wsn_casualty *)casualty)->reason);
}

static void add_casualties(routing *r, const wsn_key *keys, size_t count, const wsn_error *why)
{
    if (!r->casualties) {
        r->casualties = g_array_new(false, false, sizeof(wsn_casualty));
        g_array_set_clear_func(r->casualties, clear_casualty);
    }
    for (size_t i = 0; i < count; i++) {
        wsn_casualty casualty = { keys[i],
                                  g_strconcat("A filter cannot be evaluated: ", why->text, NULL) };
        g_array_append_val(r->casualties, casualty);
    }
}

static bool is_wanted_by(routing *r, candidate *c, const wsn_key *keys)
{
    bool is_wanted = true;
    if (c->asks_properties)
        settle_properties(r, c, keys[0], &is_wanted);
    if (!is_wanted)
        return false;

    const wsn_term *culprit;
    wsn_error why;
    wsn_interest interest = judge(&r->trial, c->selector, c->settled, keys[0], &culprit, &why);
    if (interest == WSN_UNDECIDED)
        add_casualties(r, keys, c->count, &why);
    return interest == WSN_WANTED;
}

/* Takes out the keys of the candidates that do not want the message. */
static void judge_candidates(routing *r)
{
    wsn_key *keys = (wsn_key *)r->keys->data;
    for (guint i = 0; i < r->candidates->len && !r->trial.has_given_up; i++) {
        candidate *c = &g_array_index(r->candidates, candidate, i);
        if (!is_wanted_by(r, c, keys + c->first))
            memset(keys + c->first, 0, c->count * sizeof *keys);
    }

    guint kept = 0;
    for (guint i = 0; i < r->keys->len; i++)
        if (keys[i])
            keys[kept++] = keys[i];
    g_array_set_size(r->keys, kept);
}

bool wsn_router_route(wsn_router *router, const wsn_route_query *query, bool hurried,
                      wsn_route *out)
{
    routing r = { .router = router,
                  .trial = { .query = query, .is_hurried = hurried },
                  .keys = g_array_sized_new(false, false, sizeof(wsn_key), 16) };
    gather(&r);
    if (r.subjects)
        gather_with_subjects(&r);
    if (r.candidates)
        judge_candidates(&r);
    forget_gathered(&r);
    wsn_trial_clear(&r.trial);

    *out = (wsn_route){ r.keys, r.casualties };
    if (r.trial.has_given_up)
        wsn_route_clear(out);
    return !r.trial.has_given_up;
}

void wsn_route_clear(wsn_route *route)
{
    g_clear_pointer(&route->recipients, g_array_unref);
    g_clear_pointer(&route->casualties, g_array_unref);
}

static void explain(const wsn_term *term, const wsn_route_query *query, wsn_error *why)
{
    if (term->kind == WSN_FILTER_TOPIC) {
        g_autoptr(wsn_expression) expression = wsn_pattern_to_expression(term->pattern);
        const wsn_topic *named = wsn_pattern_topic(term->pattern);
        wsn_fail(why, WSN_INVALID_FILTER, "The topic filter %.200s does not select %s.",
                 named ? wsn_topic_key(named) : expression->text,
                 query->topic ? wsn_topic_key(query->topic) : "a message without a topic");
    } else if (term->kind == WSN_FILTER_PRODUCER) {
        wsn_fail(why, WSN_INVALID_FILTER, "The producer is not %s.", term->producer);
    } else {
        wsn_fail(why, WSN_INVALID_FILTER, "The %s filter \"%.300s\" is false.",
                 term->kind == WSN_FILTER_CONTENT ? "content" : "properties",
                 wsn_xpath_expression(term->xpath)->text);
    }
}

wsn_interest wsn_router_ask(const wsn_selector *selector, wsn_key key, const wsn_route_query *query,
                            wsn_error *why)
{
    g_auto(wsn_trial) trial = { .query = query };
    const wsn_term *culprit = NULL;
    wsn_error failure;
    wsn_interest interest = judge(&trial, selector, 0, key, &culprit, &failure);
    if (interest == WSN_NOT_WANTED)
        explain(culprit, query, why);
    if (interest == WSN_UNDECIDED)
        wsn_fail(why, WSN_EVALUATION_FAILED, "A filter cannot be evaluated: %s", failure.text);
    return interest;
}
