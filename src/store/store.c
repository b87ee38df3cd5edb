/* Opening and closing a store, and the calls that need no round. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "store/core.h"
#include "store/schema.h"

bool wsn_store_is_postgresql(const char *location)
{
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

char *wsn_store_path(const char *folder, const char *realm)
{
    return g_strdup_printf("%s/%s.db", folder, realm);
}

static wsn_status lock_realm(wsn_store *store, const char *folder, wsn_error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s.lock", folder, store->realm);
    WSN_TRY(wsn_folder_make(folder, err));
    if ((store->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "cannot write in the data folder %s: %s; name another with --data", folder,
                        g_strerror(errno));
    if (flock(store->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return WSN_OK;
    if (errno != EWOULDBLOCK)
        return wsn_fail(err, WSN_BAD_CONFIG, "cannot lock %s: %s", path, g_strerror(errno));
    return wsn_fail(err, WSN_BAD_CONFIG,
                    "the data folder %s is in use by another wsnd: stop that one, or name another "
                    "folder with --data",
                    folder);
}

static wsn_status open_sqlite(wsn_store *store, const char *path, wsn_error *err)
{
    store->sharing_ops = &wsn_solo_ops;
    store->lease_ends_ms = INT64_MAX;
    WSN_TRY(wsn_sqlite_open(path, &store->db, err));

    /* A store that is there opens without writing, so that deliveries go on from a full disk. */
    wsn_db_begin(store->db, !store->db->ops->has_table(store->db, "state"));
    WSN_TRY(wsn_schema_prepare(store->db, path, &store->id, err));
    return wsn_db_finish(store->db, err);
}

static wsn_status open_database(wsn_store *store, const char *folder, wsn_error *err)
{
    if (g_str_equal(store->location, "memory"))
        return open_sqlite(store, ":memory:", err);
    if (g_str_equal(store->location, "sqlite")) {
        WSN_TRY(lock_realm(store, folder, err));
        store->path = wsn_store_path(folder, store->realm);
        return open_sqlite(store, store->path, err);
    }
    if (!wsn_store_is_postgresql(store->location))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "`store` must be sqlite, memory or a postgresql:// URI");
#ifdef WSN_WITH_POSTGRESQL
    return wsn_postgresql_open(store, err);
#else
    return wsn_fail(err, WSN_BAD_CONFIG, "this wsnd was built with WITH_POSTGRESQL=no");
#endif
}

/* The default outlasts a restart, and tells the nodes of one machine apart. */
static char *node_name(const wsn_store_options *options)
{
    if (options->node_name && *options->node_name)
        return g_strdup(options->node_name);
    if (!options->data_folder)
        return g_strdup(g_get_host_name());
    g_autofree char *folder = g_canonicalize_filename(options->data_folder, NULL);
    return g_strconcat(g_get_host_name(), ":", folder, NULL);
}

static wsn_store *store_new(const wsn_store_options *options)
{
    wsn_store *store = g_new0(wsn_store, 1);
    store->location = g_strdup(options->location ? options->location : "sqlite");
    store->realm = g_strdup(options->realm);
    store->node_name = node_name(options);
    store->lock_fd = -1;
    store->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    store->opened_ms = store->slow_clock_ms = wsn_wall_ms();
    store->wound_ms = wsn_steady_ms();
    store->log = options->log;
    store->log.realm = store->realm;

    pthread_mutex_init(&store->lock, NULL);
    store->inbox.last = &store->inbox.first;
    store->inbox.notes = g_array_new(FALSE, FALSE, sizeof(wsn_note));
    store->inbox.limits = store->limits = options->limits;

    store->buffer = g_string_new(NULL);
    store->other_buffer = g_string_new(NULL);
    store->numbers = wsn_numbers_new();
    store->slots = g_hash_table_new_full(NULL, NULL, NULL, wsn_slot_free);
    store->kinds = g_string_chunk_new(128);
    store->late = g_hash_table_new(NULL, NULL);
    store->fresh_topics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    store->holds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    store->unsaved = g_hash_table_new(NULL, NULL);
    store->health = g_hash_table_new_full(NULL, NULL, NULL, wsn_note_free);
    store->unsettled = g_hash_table_new(NULL, NULL);
    store->expired_letters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return store;
}

wsn_status wsn_store_open(const wsn_store_options *options, wsn_store **out, wsn_error *err)
{
    g_autoptr(wsn_store) store = store_new(options);
    if (store->wake_fd < 0)
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot open the store: %s", g_strerror(errno));
    WSN_TRY(open_database(store, options->data_folder, err));
    *out = g_steal_pointer(&store);
    return WSN_OK;
}

wsn_status wsn_store_start(wsn_store *store, const wsn_store_feed *feed, void *context,
                           wsn_error *err)
{
    store->feed = *feed;
    store->context = context;
    return wsn_rounds_start(store, err);
}

void wsn_store_close(wsn_store *store)
{
    if (!store)
        return;
    wsn_rounds_stop(store);
    if (store->sharing)
        store->sharing_ops->leave(store);
    wsn_db_close(store->db);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    if (store->wake_fd >= 0)
        close(store->wake_fd);

    wsn_sweep_abandon(store);
    GHashTable *tables[] = { store->slots,     store->late,           store->fresh_topics,
                             store->holds,     store->unsaved,        store->health,
                             store->unsettled, store->expired_letters };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_string_chunk_free(store->kinds);
    g_array_unref(store->numbers);
    g_string_free(store->buffer, TRUE);
    g_string_free(store->other_buffer, TRUE);
    g_array_unref(store->inbox.notes);
    pthread_mutex_destroy(&store->lock);
    g_free(store->location);
    g_free(store->realm);
    g_free(store->node_name);
    g_free(store->path);
    g_free(store);
}

bool wsn_store_sleep(wsn_store *store, int other_fd, int timeout_ms)
{
    struct pollfd fds[] = { { .fd = store->wake_fd, .events = POLLIN },
                            { .fd = other_fd, .events = POLLIN } };
    if (poll(fds, G_N_ELEMENTS(fds), timeout_ms) > 0 && fds[0].revents)
        eventfd_read(store->wake_fd, &(eventfd_t){ 0 });
    return fds[1].revents;
}

const wsn_id *wsn_store_id(const wsn_store *store)
{
    return &store->id;
}

bool wsn_store_is_shared(const wsn_store *store)
{
    return store->sharing != NULL;
}

bool wsn_store_holds_claims(const wsn_store *store)
{
    return !store->sharing || wsn_steady_ms() < store->lease_ends_ms;
}

void wsn_store_set_limits(wsn_store *store, const wsn_store_limits *limits)
{
    WSN_LOCK(&store->lock);
    store->inbox.limits = *limits;
}

void wsn_store_catch_up(wsn_store *store, wsn_done done)
{
    /* Every round begins by catching up. */
    static const wsn_op_type CATCH_UP = { .is_repeatable = true };
    wsn_op_submit(store, wsn_op_new(&CATCH_UP, sizeof(wsn_op), done));
}
