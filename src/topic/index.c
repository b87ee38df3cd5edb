/* A path without wildcards is found by its key. The others form a tree of their steps, which a
 * topic walks level by level, holding the set of nodes that fit so far. */
#include "topic/index.h"

#include "topic/path.h"

typedef struct node node;

/* Its slot follows it in memory. */
struct node {
    wsn_path *path;  /* the first that needed it */
    uint32_t claims; /* of its slot */
    uint32_t children;
    uint16_t depth; /* the steps of `path` that lead here */
    bool is_in_tree;
    bool has_gap, has_star; /* among its children */
    bool is_below_gap;      /* so a walk may reach it more than once */
    union {
        node *parent;
        struct {
            node *previous, *next; /* in the ring of those with the same names */
        };
    };
};

struct wsn_index {
    size_t slot_bytes;
    GHashTable *by_key;   /* key -> node */
    GHashTable *by_names; /* wsn_path -> one node of a ring */
    GHashTable *edges;    /* the tree's nodes, by parent and step */
    node root;
};

/* What `edges` is searched with. It has no `path`. */
typedef struct {
    node base;
    wsn_span qualifier, name;
} probe;

static void step_of(const node *n, wsn_span *qualifier, wsn_span *name)
{
    *qualifier = n->path ? wsn_path_qualifier(n->path, n->depth - 1U) : ((probe *)n)->qualifier;
    *name = n->path ? wsn_path_name(n->path, n->depth - 1U) : ((probe *)n)->name;
}

static guint hash_edge(gconstpointer pointer)
{
    const node *n = pointer;
    wsn_span parts[2];
    step_of(n, &parts[0], &parts[1]);
    guint hash = g_direct_hash(n->parent) * 2654435761U;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (size_t at = 0; at < parts[i].length; at++)
            hash = hash * 33 + (guchar)parts[i].at[at];
    return hash;
}

static gboolean equal_edges(gconstpointer a, gconstpointer b)
{
    wsn_span qualifiers[2], names[2];
    step_of(a, &qualifiers[0], &names[0]);
    step_of(b, &qualifiers[1], &names[1]);
    return ((const node *)a)->parent == ((const node *)b)->parent &&
           wsn_span_equal(names[0], names[1]) && wsn_span_equal(qualifiers[0], qualifiers[1]);
}

static node *child_of(const wsn_index *index, const node *parent, wsn_span qualifier, wsn_span name)
{
    probe wanted = { { .parent = (node *)parent }, qualifier, name };
    return g_hash_table_lookup(index->edges, &wanted);
}

wsn_index *wsn_index_new(size_t slot_bytes)
{
    wsn_index *index = g_new0(wsn_index, 1);
    index->slot_bytes = slot_bytes;
    index->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    index->by_names = g_hash_table_new(wsn_path_hash_names, wsn_path_equal_names);
    index->edges = g_hash_table_new(hash_edge, equal_edges);
    return index;
}

void wsn_index_free(wsn_index *index)
{
    g_assert(g_hash_table_size(index->by_key) + g_hash_table_size(index->edges) == 0);
    g_hash_table_unref(index->by_key);
    g_hash_table_unref(index->by_names);
    g_hash_table_unref(index->edges);
    g_free(index);
}

static node *new_node(const wsn_index *index, const wsn_path *path, size_t depth)
{
    node *n = g_malloc0(sizeof *n + index->slot_bytes);
    n->path = wsn_topic_ref(path);
    n->depth = (uint16_t)depth;
    return n;
}

static void free_node(node *n)
{
    wsn_topic_unref(n->path);
    g_free(n);
}

static node *claim_concrete(wsn_index *index, const wsn_path *path)
{
    node *n = g_hash_table_lookup(index->by_key, wsn_topic_key(path));
    if (n)
        return n;

    n = new_node(index, path, path->count);
    g_hash_table_insert(index->by_key, (char *)wsn_topic_key(path), n);
    node *ring = g_hash_table_lookup(index->by_names, path);
    n->previous = ring ? ring : n;
    n->next = ring ? ring->next : n;
    n->previous->next = n->next->previous = n;
    if (!ring)
        g_hash_table_insert(index->by_names, n->path, n);
    return n;
}

static void remove_concrete(wsn_index *index, node *n)
{
    g_hash_table_remove(index->by_key, wsn_topic_key(n->path));
    n->previous->next = n->next;
    n->next->previous = n->previous;
    if (n->next == n)
        g_hash_table_remove(index->by_names, n->path);
    else
        g_hash_table_replace(index->by_names, n->next->path, n->next);
    free_node(n);
}

static bool is_step(const node *n, const char *step)
{
    return n->path && wsn_span_is(wsn_path_step(n->path, n->depth - 1U), step);
}

static void tell_parent(node *n, bool exists)
{
    n->parent->children = exists ? n->parent->children + 1 : n->parent->children - 1;
    if (is_step(n, "**"))
        n->parent->has_gap = exists;
    if (is_step(n, "*"))
        n->parent->has_star = exists;
}

static node *claim_in_tree(wsn_index *index, const wsn_path *path)
{
    node *n = &index->root;
    for (size_t i = 0; i < path->count; i++) {
        node *parent = n;
        n = child_of(index, parent, wsn_path_qualifier(path, i), wsn_path_name(path, i));
        if (n)
            continue;
        n = new_node(index, path, i + 1);
        n->is_in_tree = true;
        n->parent = parent;
        n->is_below_gap = parent->is_below_gap || is_step(parent, "**");
        tell_parent(n, true);
        g_hash_table_add(index->edges, n);
    }
    return n;
}

static void prune(wsn_index *index, node *n)
{
    while (n->parent && !n->claims && !n->children) {
        node *parent = n->parent;
        tell_parent(n, false);
        g_hash_table_remove(index->edges, n);
        free_node(n);
        n = parent;
    }
}

void *wsn_index_claim(wsn_index *index, const wsn_topic *path)
{
    node *n = path->is_concrete ? claim_concrete(index, path) : claim_in_tree(index, path);
    n->claims++;
    return n + 1;
}

void wsn_index_release(wsn_index *index, void *slot)
{
    node *n = (node *)slot - 1;
    if (--n->claims)
        return;
    if (n->is_in_tree)
        prune(index, n);
    else
        remove_concrete(index, n);
}

/* A list that needs no allocation while it is short. */
typedef struct {
    size_t count, room;
    const node **at;
    const node *few[16];
} node_list;

static void init_list(node_list *list)
{
    list->count = 0;
    list->room = G_N_ELEMENTS(list->few);
    list->at = list->few;
}

static void clear_list(node_list *list)
{
    if (list->at != list->few)
        g_free((void *)list->at);
}

static void append(node_list *list, const node *n)
{
    if (list->count == list->room) {
        const node **larger = g_new(const node *, 2 * list->room);
        memcpy((void *)larger, (void *)list->at, list->count * sizeof *larger);
        clear_list(list);
        list->at = larger;
        list->room *= 2;
    }
    list->at[list->count++] = n;
}

/* A gap, once reached, fits every later level. Any other node fits only if its parent fitted the
 * level before. So no node is held twice, and a level costs at most one visit to each. */
typedef struct {
    const wsn_index *index;
    node_list gaps, levels[2];
    GHashTable *nested_gaps; /* those of `gaps` that may be reached again; or NULL */
} walk;

static void enter(walk *w, node_list *level, const node *n)
{
    if (!n)
        return;
    append(level, n);
    if (!n->has_gap)
        return;

    node *gap = child_of(w->index, n, wsn_span_of(""), wsn_span_of("**"));
    if (gap->is_below_gap && !w->nested_gaps)
        w->nested_gaps = g_hash_table_new(NULL, NULL);
    if (!gap->is_below_gap || g_hash_table_add(w->nested_gaps, gap))
        append(&w->gaps, gap);
}

static void descend(walk *w, node_list *level, const node *from, wsn_span qualifier, wsn_span name)
{
    if (from->children > (uint32_t)(from->has_gap + from->has_star))
        enter(w, level, child_of(w->index, from, qualifier, name));
    if (from->has_star)
        enter(w, level, child_of(w->index, from, wsn_span_of(""), wsn_span_of("*")));
    if (!from->parent && qualifier.length)
        enter(w, level, child_of(w->index, from, qualifier, wsn_span_of("*")));
}

static void visit_claimed(const node_list *list, void (*visit)(void *, void *), void *context)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i]->claims)
            visit(context, (void *)(list->at[i] + 1));
}

static void match_in_tree(const wsn_index *index, const wsn_topic *topic,
                          void (*visit)(void *, void *), void *context)
{
    walk w;
    w.index = index;
    w.nested_gaps = NULL;
    init_list(&w.gaps);
    init_list(&w.levels[0]);
    init_list(&w.levels[1]);

    enter(&w, &w.levels[0], &index->root);
    for (size_t i = 0; i < topic->count; i++) {
        wsn_span qualifier = wsn_path_qualifier(topic, i), name = wsn_path_name(topic, i);
        node_list *level = &w.levels[i % 2], *next = &w.levels[(i + 1) % 2];
        next->count = 0;
        for (size_t g = 0, count = w.gaps.count; g < count; g++)
            descend(&w, next, w.gaps.at[g], qualifier, name);
        for (size_t n = 0; n < level->count; n++)
            descend(&w, next, level->at[n], qualifier, name);
    }
    visit_claimed(&w.levels[topic->count % 2], visit, context);
    visit_claimed(&w.gaps, visit, context);

    clear_list(&w.gaps);
    clear_list(&w.levels[0]);
    clear_list(&w.levels[1]);
    g_clear_pointer(&w.nested_gaps, g_hash_table_unref);
}

void wsn_index_match(const wsn_index *index, const wsn_topic *topic,
                     void (*visit)(void *context, void *slot), void *context)
{
    node *exact = g_hash_table_lookup(index->by_key, wsn_topic_key(topic));
    if (exact)
        visit(context, exact + 1);
    if (index->root.children)
        match_in_tree(index, topic, visit, context);
}

const wsn_topic *wsn_index_near_miss(const wsn_index *index, const wsn_topic *topic)
{
    const node *n = g_hash_table_lookup(index->by_names, topic);
    if (!n)
        return NULL;
    return wsn_path_overlaps(n->path, topic) ? n->next->path : n->path;
}
