#include "upstream/demand.h"

#include "engine/manage.h"

enum {
    MAX_WITNESSES = 256,
    SEARCHED_AT_ONCE = 1000,
};

struct wsn_demand {
    wsn_realm *realm;
    const GPtrArray *topics;
    wsn_demand_fn tell;
    void *context;
    bool has_told, is_wanted;

    GArray *witnesses;  /* wsn_key */
    bool may_have_more; /* than those, and than the search has yet to see */

    wsn_timer *search;
    bool is_searching;
    wsn_key searched;
};

/* A subscription's topic filters must all hold. */
static bool could_select(const wsn_selector *selector, const wsn_pattern *topic)
{
    for (size_t i = 0; selector && i < wsn_selector_pattern_count(selector); i++) {
        if (!wsn_pattern_overlaps(wsn_selector_pattern(selector, i), topic))
            return false;
    }
    return true;
}

static bool wants(const wsn_demand *demand, const wsn_resource *subscription)
{
    if (subscription->paused_ms != 0)
        return false;
    for (guint i = 0; i < demand->topics->len; i++) {
        if (could_select(subscription->selector, demand->topics->pdata[i]))
            return true;
    }
    return demand->topics->len == 0;
}

static void consider(wsn_demand *demand, const wsn_resource *subscription, bool has_ended)
{
    GArray *witnesses = demand->witnesses;
    for (guint i = 0; i < witnesses->len; i++) {
        if (g_array_index(witnesses, wsn_key, i) == subscription->key)
            g_array_remove_index_fast(witnesses, i);
    }
    if (has_ended || !wants(demand, subscription))
        return;
    if (witnesses->len < MAX_WITNESSES)
        g_array_append_val(witnesses, subscription->key);
    else
        demand->may_have_more = true;
}

static void conclude(wsn_demand *demand)
{
    bool is_wanted = demand->witnesses->len > 0;
    if (!is_wanted && demand->may_have_more) {
        demand->may_have_more = false;
        demand->is_searching = true;
        demand->searched = 0;
    }
    if (demand->is_searching)
        wsn_timer_start(demand->search, 0);
    if ((!is_wanted && demand->is_searching) ||
        (demand->has_told && is_wanted == demand->is_wanted))
        return;

    demand->has_told = true;
    demand->is_wanted = is_wanted;
    demand->tell(demand->context, is_wanted);
}

static void search(void *context)
{
    wsn_demand *demand = context;
    g_autoptr(GPtrArray) page =
        wsn_realm_list(demand->realm, WSN_SUBSCRIPTION, demand->searched, SEARCHED_AT_ONCE);

    for (guint i = 0; i < page->len && !demand->may_have_more; i++) {
        const wsn_resource *subscription = page->pdata[i];
        demand->searched = subscription->key;
        consider(demand, subscription, false);
    }
    demand->is_searching = page->len == SEARCHED_AT_ONCE && !demand->may_have_more;
    conclude(demand);
}

wsn_demand *wsn_demand_new(wsn_realm *realm, wsn_loop *loop, const GPtrArray *topics,
                           wsn_demand_fn tell, void *context)
{
    wsn_demand *demand = g_new(wsn_demand, 1);
    *demand = (wsn_demand){
        .realm = realm,
        .topics = topics,
        .tell = tell,
        .context = context,
        .witnesses = g_array_new(FALSE, FALSE, sizeof(wsn_key)),
        .may_have_more = true,
        .search = wsn_timer_new(loop, search, demand),
    };
    conclude(demand);
    return demand;
}

void wsn_demand_free(wsn_demand *demand)
{
    if (!demand)
        return;
    wsn_timer_free(demand->search);
    g_array_unref(demand->witnesses);
    g_free(demand);
}

void wsn_demand_notice(wsn_demand *demand, const wsn_resource *subscription, bool has_ended)
{
    consider(demand, subscription, has_ended);
    conclude(demand);
}
