/* Evening out the nodes' shares, with little movement. */
#include "store/postgresql_shares.h"

/* The queues of one partition that have one heir. */
typedef struct {
    wsn_placement *queues;
    size_t count;
    size_t *load; /* of the heir, or NULL if it has to go */
} piece;

typedef struct {
    const int64_t *nodes;
    size_t *loads;
    size_t count;
    size_t floor, ceiling; /* of a fair share */
} scales;

static int compare_placements(const void *a, const void *b)
{
    const wsn_placement *first = a, *second = b;
    int order = wsn_compare_numbers(&first->partition, &second->partition);
    order = order ? order : wsn_compare_numbers(&first->heir, &second->heir);
    return order ? order : wsn_compare_numbers(&first->key, &second->key);
}

/* The homeless first, then the large. */
static int compare_pieces(const void *a, const void *b)
{
    const piece *first = a, *second = b;
    if (!first->load != !second->load)
        return first->load ? 1 : -1;
    return (first->count < second->count) - (first->count > second->count);
}

static GArray *cut_pieces(wsn_placement *queues, size_t count, scales *s)
{
    qsort(queues, count, sizeof *queues, compare_placements);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && queues[end].partition == queues[start].partition &&
               queues[end].heir == queues[start].heir)
            end++;
        piece p = { queues + start, end - start, NULL };
        for (size_t i = 0; i < s->count; i++) {
            if (s->nodes[i] == p.queues->heir) {
                p.load = &s->loads[i];
                *p.load += p.count;
            }
        }
        g_array_append_val(pieces, p);
    }
    g_array_sort(pieces, compare_pieces);
    return pieces;
}

/* How many of its queues should go to a node that has `load`. */
static size_t portion(const piece *p, size_t load, const scales *s, bool may_split)
{
    size_t room = s->ceiling > load ? s->ceiling - load : 0;
    bool is_small = p->count <= WSN_SMALL_PARTITION;
    if (!p->load)
        return is_small || room == 0 ? p->count : MIN(p->count, room);
    if (*p->load <= s->floor || *p->load < load + 2)
        return 0;
    size_t surplus = MIN(*p->load - s->floor, (*p->load - load) / 2);
    size_t wanted = MIN(surplus, room);
    if (!may_split)
        return p->count <= wanted ? p->count : 0;
    if (is_small)
        return load + p->count < *p->load ? p->count : 0;
    return MIN(p->count, wanted);
}

static void move_piece(piece *p, scales *s, bool may_split)
{
    while (p->count > 0) {
        size_t lightest = 0;
        for (size_t i = 1; i < s->count; i++)
            lightest = s->loads[i] < s->loads[lightest] ? i : lightest;
        size_t moving = portion(p, s->loads[lightest], s, may_split);
        if (moving == 0)
            return;
        s->loads[lightest] += moving;
        if (p->load)
            *p->load -= moving;
        while (moving-- > 0)
            p->queues[--p->count].heir = s->nodes[lightest];
    }
}

void wsn_balance(wsn_placement *queues, size_t count, const int64_t *nodes, size_t node_count)
{
    if (count == 0 || node_count == 0)
        return;
    g_autofree size_t *loads = g_new0(size_t, node_count);
    scales s = { nodes, loads, node_count, count / node_count,
                 (count + node_count - 1) / node_count };
    g_autoptr(GArray) pieces = cut_pieces(queues, count, &s);
    for (int may_split = 0; may_split <= 1; may_split++) {
        for (size_t i = 0; i < pieces->len; i++)
            move_piece(&g_array_index(pieces, piece, i), &s, may_split);
    }
}
