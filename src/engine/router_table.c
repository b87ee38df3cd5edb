#include "engine/router_table.h"

static void link_in(wsn_link **list, wsn_link *link)
{
    *link = (wsn_link){ *list, list };
    if (link->next)
        link->next->to_here = &link->next;
    *list = link;
}

static void link_out(wsn_link *link)
{
    *link->to_here = link->next;
    if (link->next)
        link->next->to_here = link->to_here;
}

static guint hash_group(gconstpointer group)
{
    return wsn_selector_hash(((const wsn_group *)group)->selector);
}

static gboolean equal_groups(gconstpointer a, gconstpointer b)
{
    return a == b ||
           wsn_selector_equal(((const wsn_group *)a)->selector, ((const wsn_group *)b)->selector);
}

wsn_router *wsn_router_new(void)
{
    wsn_router *router = g_new0(wsn_router, 1);
    router->lock = WSN_RWLOCK_INIT;
    router->members = g_hash_table_new(g_int64_hash, g_int64_equal);
    router->groups = g_hash_table_new(hash_group, equal_groups);
    router->index = wsn_index_new(sizeof(wsn_bucket));
    return router;
}

static const wsn_comparison *first_equality(const wsn_xpath *xpath)
{
    for (size_t i = 0; i < wsn_xpath_part_count(xpath); i++) {
        const wsn_comparison *comparison = wsn_xpath_comparison(wsn_xpath_part(xpath, i));
        if (comparison && comparison->text && comparison->if_equal)
            return comparison;
    }
    return NULL;
}

static const wsn_comparison *equality_of(const wsn_group *group)
{
    if (group->equality_term < 0)
        return NULL;
    return first_equality(wsn_selector_term(group->selector, (size_t)group->equality_term)->xpath);
}

static wsn_link **shelf_for(wsn_bucket *bucket, const wsn_comparison *equality)
{
    if (!bucket->subjects)
        bucket->subjects =
            g_hash_table_new_full(wsn_xpath_hash, wsn_xpath_equal, (GDestroyNotify)wsn_xpath_unref,
                                  (GDestroyNotify)g_hash_table_unref);
    GHashTable *shelves = g_hash_table_lookup(bucket->subjects, equality->subject);
    if (!shelves) {
        shelves = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        g_hash_table_insert(bucket->subjects, wsn_xpath_ref(equality->subject), shelves);
    }
    wsn_shelf *shelf = g_hash_table_lookup(shelves, equality->text);
    if (!shelf) {
        size_t bytes = strlen(equality->text) + 1;
        shelf = g_malloc0(sizeof *shelf + bytes);
        memcpy(shelf->text, equality->text, bytes);
        g_hash_table_insert(shelves, shelf->text, shelf);
    }
    return &shelf->filings;
}

static void drop_empty_shelf(wsn_bucket *bucket, const wsn_comparison *equality)
{
    GHashTable *shelves = g_hash_table_lookup(bucket->subjects, equality->subject);
    const wsn_shelf *shelf = g_hash_table_lookup(shelves, equality->text);
    if (!shelf->filings)
        g_hash_table_remove(shelves, equality->text);
    if (g_hash_table_size(shelves) == 0)
        g_hash_table_remove(bucket->subjects, equality->subject);
    if (g_hash_table_size(bucket->subjects) == 0)
        g_clear_pointer(&bucket->subjects, g_hash_table_unref);
}

static wsn_group *new_group(const wsn_selector *selector)
{
    wsn_group plan = { .filing_count = 1, .topic_term = -1, .equality_term = -1 };
    for (size_t i = wsn_selector_term_count(selector); i-- > 0;) {
        const wsn_term *term = wsn_selector_term(selector, i);
        if (term->kind == WSN_FILTER_TOPIC && wsn_pattern_path_count(term->pattern)) {
            plan.topic_term = (int8_t)i;
            plan.filing_count = (uint16_t)wsn_pattern_path_count(term->pattern);
        }
        if (term->kind == WSN_FILTER_CONTENT && first_equality(term->xpath))
            plan.equality_term = (int8_t)i;
        plan.asks_properties |= term->kind == WSN_FILTER_PROPERTIES;
    }

    wsn_group *group = g_malloc(sizeof *group + plan.filing_count * sizeof(wsn_filing));
    *group = plan;
    group->selector = wsn_selector_ref(selector);
    return group;
}

static wsn_bucket *claim_bucket(wsn_router *router, const wsn_group *group, size_t index)
{
    if (group->topic_term < 0)
        return &router->unindexed;
    const wsn_term *term = wsn_selector_term(group->selector, (size_t)group->topic_term);
    return wsn_index_claim(router->index, wsn_pattern_path(term->pattern, index));
}

static wsn_group *add_group(wsn_router *router, const wsn_selector *selector)
{
    wsn_group *group = new_group(selector);
    g_hash_table_add(router->groups, group);

    const wsn_comparison *equality = equality_of(group);
    for (size_t i = 0; i < group->filing_count; i++) {
        wsn_filing *filing = &group->filings[i];
        filing->group = group;
        filing->bucket = claim_bucket(router, group, i);
        link_in(equality ? shelf_for(filing->bucket, equality) : &filing->bucket->others,
                &filing->link);
    }
    return group;
}

static void remove_group(wsn_router *router, wsn_group *group)
{
    const wsn_comparison *equality = equality_of(group);
    for (size_t i = 0; i < group->filing_count; i++) {
        wsn_filing *filing = &group->filings[i];
        link_out(&filing->link);
        if (equality)
            drop_empty_shelf(filing->bucket, equality);
        if (filing->bucket != &router->unindexed)
            wsn_index_release(router->index, filing->bucket);
    }
    g_hash_table_remove(router->groups, group);
    wsn_selector_unref(group->selector);
    g_free(group);
}

static void free_member(wsn_router *router, wsn_member *member)
{
    link_out(&member->link);
    if (!member->group->members)
        remove_group(router, member->group);
    g_free(member);
}

static void remove_locked(wsn_router *router, wsn_key key)
{
    void *member;
    if (g_hash_table_steal_extended(router->members, &key, &member, NULL))
        free_member(router, member);
}

void wsn_router_add(wsn_router *router, wsn_key key, const wsn_selector *selector)
{
    WSN_WRITE_LOCK(&router->lock);
    remove_locked(router, key);
    wsn_group *group =
        g_hash_table_lookup(router->groups, &(wsn_group){ .selector = (wsn_selector *)selector });

    wsn_member *member = g_new0(wsn_member, 1);
    member->key = key;
    member->group = group ? group : add_group(router, selector);
    link_in(&member->group->members, &member->link);
    g_hash_table_add(router->members, member);
}

void wsn_router_remove(wsn_router *router, wsn_key key)
{
    WSN_WRITE_LOCK(&router->lock);
    remove_locked(router, key);
}

void wsn_router_free(wsn_router *router)
{
    if (!router)
        return;
    GHashTableIter members;
    g_hash_table_iter_init(&members, router->members);
    for (void *member; g_hash_table_iter_next(&members, &member, NULL);)
        free_member(router, member);
    g_hash_table_unref(router->members);
    g_hash_table_unref(router->groups);
    wsn_index_free(router->index);
    pthread_rwlock_destroy(&router->lock);
    g_free(router);
}

char *wsn_router_near_miss(wsn_router *router, const wsn_topic *topic)
{
    WSN_READ_LOCK(&router->lock);
    const wsn_topic *near = wsn_index_near_miss(router->index, topic);
    return near ? g_strdup(wsn_topic_key(near)) : NULL;
}
