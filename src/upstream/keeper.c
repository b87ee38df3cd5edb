#include "upstream/keeper.h"

#include "base/backoff.h"
#include "http/address.h"
#include "upstream/holding.h"

enum {
    TRIES_BEFORE_ROAMING = 3,
    TRIES_TO_UNSUBSCRIBE = 4,
};

/* What to ask of a producer that refuses the configured lease. 0 leaves it to the producer. */
static const int64_t shorter_leases_ms[] = { 600000, 60000, 10000, 0 };

struct wsn_keeper {
    wsn_caller *caller;
    wsn_keeper_timing timing;
    char *producer, *terms;
    const wsn_keeper_hooks *hooks;
    void *context;
    wsn_timer *timer;

    wsn_holding held;
    wsn_reference replaced; /* the one before, while it has yet to be ended */
    int64_t lease_ms;       /* that Subscribe asks for */
    bool can_pause, roams, has_few_slots;
    bool is_wanted, is_ending, is_halting;

    bool is_calling;
    int64_t called_at_ms;
    unsigned failures; /* in a row */
};

static void step_after(wsn_keeper *keeper, int64_t delay_ms)
{
    wsn_timer_start(keeper->timer, delay_ms);
}

static void save(const wsn_keeper *keeper)
{
    if (!keeper->hooks->save)
        return;
    g_autofree char *notes = wsn_holding_notes(&keeper->held);
    keeper->hooks->save(keeper->context, notes);
}

static void announce(wsn_keeper *keeper, bool is_held)
{
    if (keeper->held.is_announced == is_held)
        return;
    keeper->held.is_announced = is_held;
    if (keeper->hooks->held)
        keeper->hooks->held(keeper->context, is_held ? &keeper->held.reference : NULL);
}

static void forget(wsn_keeper *keeper)
{
    announce(keeper, false);
    wsn_holding_clear(&keeper->held);
    save(keeper);
}

static void carry_on(wsn_keeper *keeper)
{
    bool was_failing = keeper->failures > 0;
    keeper->failures = 0;
    step_after(keeper, 0);
    if (was_failing && keeper->hooks->trouble)
        keeper->hooks->trouble(keeper->context, NULL);
}

static void back_off(wsn_keeper *keeper, const wsn_error *err)
{
    int64_t delay_ms = wsn_backoff_ms(keeper->timing.retry_min_ms, keeper->timing.retry_max_ms,
                                      keeper->failures++);
    step_after(keeper, keeper->is_halting ? 0 : delay_ms);
    if (keeper->hooks->trouble)
        keeper->hooks->trouble(keeper->context, err);
}

/* Whether the producer has understood and said no, as opposed to being out of reach. */
static bool is_refusal(const wsn_error *err, const wsn_answer *answer)
{
    switch (err->reason) {
    case WSN_UNAUTHENTICATED:
    case WSN_FORBIDDEN:
    case WSN_ADDRESS_REFUSED:
        return false;
    case WSN_PEER_UNAVAILABLE:
        return answer != NULL;
    default:
        return wsn_error_status(err) == WSN_INVALID;
    }
}

static bool shorten(int64_t *lease_ms, const wsn_error *err)
{
    if (err->reason != WSN_UNACCEPTABLE_LEASE)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shorter_leases_ms); i++) {
        if (shorter_leases_ms[i] < *lease_ms) {
            *lease_ms = shorter_leases_ms[i];
            return true;
        }
    }
    return false;
}

static void take_lease(wsn_keeper *keeper, int64_t lease_ms)
{
    wsn_holding_set_lease(&keeper->held, keeper->called_at_ms, lease_ms, keeper->timing.check_ms);
}

static bool has_passed(int64_t time_ms)
{
    return time_ms != 0 && wsn_steady_ms() >= time_ms;
}

/* A producer may answer a repeated Subscribe with the subscription that it has. */
static void hand_over(wsn_keeper *keeper, const wsn_reference *successor)
{
    const wsn_reference *old = &keeper->held.reference;
    if (old->address && (!g_str_equal(old->address, successor->address) ||
                         g_strcmp0(old->parameters, successor->parameters) != 0))
        keeper->replaced = wsn_reference_copy(old);
    wsn_holding_clear(&keeper->held);
}

static void on_subscribed(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_keeper *keeper = context;
    keeper->is_calling = false;
    if (err && shorten(&keeper->lease_ms, err)) {
        step_after(keeper, 0);
        return;
    }
    if (err && keeper->held.needs_successor) {
        keeper->held.is_stale = true; /* it may have the only slot */
        step_after(keeper, 0);
        return;
    }
    if (err) {
        keeper->lease_ms = keeper->timing.lease_ms;
        back_off(keeper, err);
        return;
    }

    hand_over(keeper, &answer->reference);
    keeper->held = (wsn_holding){
        .reference = wsn_reference_copy(&answer->reference),
        .terms = g_strdup(keeper->terms),
        .renewal_ms = keeper->lease_ms,
        .is_new = true,
    };
    take_lease(keeper, answer->lease_ms);
    keeper->held.renew_at_ms = 0;
    save(keeper);
    carry_on(keeper);
    announce(keeper, true);
}

static void on_renewal_refused(wsn_keeper *keeper, const wsn_error *err)
{
    wsn_holding *held = &keeper->held;
    if (held->is_new)
        held->usual_refusal = err->reason;
    held->is_new = false;
    held->needs_successor = has_passed(held->replace_at_ms);
    held->is_stale |= err->reason != held->usual_refusal ||
                      (held->needs_successor && (keeper->has_few_slots || !keeper->is_wanted));
    held->renew_at_ms = wsn_steady_ms() + keeper->timing.check_ms;
    if (held->replace_at_ms != 0)
        held->renew_at_ms = MIN(held->renew_at_ms, held->replace_at_ms);
    carry_on(keeper);
}

static void on_renewed(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_keeper *keeper = context;
    wsn_holding *held = &keeper->held;
    keeper->is_calling = false;

    if (!err) {
        held->is_new = false;
        held->usual_refusal = 0;
        take_lease(keeper, answer->lease_ms);
        carry_on(keeper);
        announce(keeper, !held->is_stale);
    } else if (shorten(&held->renewal_ms, err)) {
        step_after(keeper, 0);
    } else if (is_refusal(err, answer)) {
        on_renewal_refused(keeper, err);
    } else {
        held->is_new = false; /* by its next answer the producer may have restarted */
        held->is_stale |= has_passed(held->ends_at_ms) ||
                          (keeper->roams && keeper->failures + 1 >= TRIES_BEFORE_ROAMING);
        back_off(keeper, err);
    }
}

static void on_flow_changed(wsn_keeper *keeper, wsn_flow asked, const wsn_error *err,
                            const wsn_answer *answer)
{
    keeper->is_calling = false;
    keeper->held.flow = err ? WSN_FLOW_UNSURE : asked;
    if (err && !is_refusal(err, answer)) {
        back_off(keeper, err);
        return;
    }
    if (err) {
        keeper->held.is_stale = true;
        keeper->can_pause = err->reason == WSN_RESOURCE_UNKNOWN;
    }
    carry_on(keeper);
}

static void on_paused(void *context, const wsn_error *err, const wsn_answer *answer)
{
    on_flow_changed(context, WSN_FLOW_PAUSED, err, answer);
}

static void on_resumed(void *context, const wsn_error *err, const wsn_answer *answer)
{
    on_flow_changed(context, WSN_FLOW_ON, err, answer);
}

/* A subscription that is left behind takes a slot and sends duplicates, so a new one waits for
 * the end of the old, unless the two are in different places. */
static bool must_insist(const wsn_keeper *keeper)
{
    if (has_passed(keeper->held.ends_at_ms) || keeper->is_halting)
        return false;
    return keeper->failures + 1 < TRIES_TO_UNSUBSCRIBE ||
           (!keeper->is_ending &&
            wsn_address_same_origin(keeper->held.reference.address, keeper->producer));
}

static void on_unsubscribed(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_keeper *keeper = context;
    keeper->is_calling = false;

    bool is_unanswered = err && !is_refusal(err, answer);
    if (is_unanswered && must_insist(keeper) && err->reason != WSN_FORBIDDEN) {
        back_off(keeper, err);
        return;
    }
    if (is_unanswered && keeper->is_ending) {
        keeper->hooks->ended(keeper->context, err);
        return;
    }
    step_after(keeper, 0);
    forget(keeper);
}

static wsn_call begin(wsn_keeper *keeper, wsn_answer_fn done)
{
    keeper->is_calling = true;
    keeper->called_at_ms = wsn_steady_ms();
    return (wsn_call){ keeper->caller, &keeper->held.reference, done, keeper };
}

static void subscribe(wsn_keeper *keeper)
{
    begin(keeper, on_subscribed);
    keeper->hooks->subscribe(keeper->context, keeper->lease_ms, on_subscribed, keeper);
}

/* If this fails, messages come twice until the old lease runs out. */
static void on_replaced_ended(void *context, const wsn_error *err, const wsn_answer *answer)
{
    wsn_keeper *keeper = context;
    keeper->is_calling = false;
    if (err && !is_refusal(err, answer) && keeper->failures + 1 < TRIES_TO_UNSUBSCRIBE) {
        back_off(keeper, err);
        return;
    }
    wsn_reference_clear(&keeper->replaced);
    keeper->replaced = (wsn_reference){ 0 };
    step_after(keeper, 0);
}

static void end_replaced(wsn_keeper *keeper)
{
    wsn_call call = begin(keeper, on_replaced_ended);
    call.to = &keeper->replaced;
    wsn_call_unsubscribe(call);
}

static void tend(wsn_keeper *keeper)
{
    wsn_holding *held = &keeper->held;
    int64_t wait_ms = held->renew_at_ms - wsn_steady_ms();

    if (keeper->is_ending || held->is_stale || (!keeper->is_wanted && !keeper->can_pause)) {
        held->is_stale = true;
        wsn_call_unsubscribe(begin(keeper, on_unsubscribed));
        announce(keeper, false);
    } else if (held->needs_successor) {
        subscribe(keeper);
    } else if (wait_ms <= 0) {
        wsn_call_renew(begin(keeper, on_renewed), held->renewal_ms);
    } else if (held->flow != (keeper->is_wanted ? WSN_FLOW_ON : WSN_FLOW_PAUSED)) {
        wsn_call_set_paused(begin(keeper, keeper->is_wanted ? on_resumed : on_paused),
                            !keeper->is_wanted);
    } else {
        step_after(keeper, wait_ms);
    }
}

/* Makes the one call that brings the producer nearer to what is wanted. */
static void step(void *context)
{
    wsn_keeper *keeper = context;
    bool is_held = keeper->held.reference.address != NULL;

    if (keeper->is_calling)
        return;
    if (keeper->replaced.address)
        end_replaced(keeper);
    else if (keeper->is_ending ? !is_held : keeper->is_halting)
        keeper->hooks->ended(keeper->context, NULL);
    else if (is_held)
        tend(keeper);
    else if (keeper->is_wanted)
        subscribe(keeper);
}

wsn_keeper *wsn_keeper_new(const wsn_keeper_options *options)
{
    wsn_keeper *keeper = g_new0(wsn_keeper, 1);
    keeper->caller = options->caller;
    keeper->timing = options->timing;
    keeper->producer = g_strdup(options->producer);
    keeper->terms = g_strdup(options->terms ? options->terms : "");
    keeper->hooks = options->hooks;
    keeper->context = options->context;
    keeper->timer = wsn_timer_new(options->loop, step, keeper);
    keeper->lease_ms = keeper->held.renewal_ms = options->timing.lease_ms;
    keeper->can_pause = options->pauses;
    keeper->roams = options->roams;
    keeper->has_few_slots = options->has_few_slots;

    if (options->notes)
        wsn_holding_load(&keeper->held, options->notes);
    keeper->held.is_stale = g_strcmp0(keeper->held.terms, keeper->terms) != 0;
    keeper->held.flow = options->pauses ? WSN_FLOW_UNSURE : WSN_FLOW_ON;
    return keeper;
}

void wsn_keeper_free(wsn_keeper *keeper)
{
    if (!keeper)
        return;
    wsn_timer_free(keeper->timer);
    wsn_holding_clear(&keeper->held);
    wsn_reference_clear(&keeper->replaced);
    g_free(keeper->producer);
    g_free(keeper->terms);
    g_free(keeper);
}

void wsn_keeper_want(wsn_keeper *keeper, bool wanted)
{
    keeper->is_wanted = wanted;
    step_after(keeper, 0);
}

void wsn_keeper_check(wsn_keeper *keeper)
{
    if (keeper->failures > 0)
        return;
    keeper->held.renew_at_ms = 0;
    step_after(keeper, 0);
}

void wsn_keeper_extend(wsn_keeper *keeper, int64_t lease_ms)
{
    wsn_holding_extend(&keeper->held, lease_ms);
}

void wsn_keeper_lost(wsn_keeper *keeper)
{
    keeper->held.is_stale = true;
    step_after(keeper, keeper->timing.retry_min_ms);
}

void wsn_keeper_end(wsn_keeper *keeper)
{
    keeper->is_ending = true;
    keeper->failures = 0;
    step_after(keeper, 0);
}

void wsn_keeper_halt(wsn_keeper *keeper)
{
    keeper->is_halting = true;
    step_after(keeper, 0);
}
