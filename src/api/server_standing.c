#include "api/server_standing.h"

#include "engine/standing.h"

void wsn_server_check_schemes(const wsn_server *server, const wsn_config *config)
{
    for (guint r = 0; r < config->realms->len; r++) {
        const wsn_realm_config *realm = config->realms->pdata[r];
        const GPtrArray *drafts = realm->drafts[WSN_SUBSCRIBERS_FILE];
        for (guint i = 0; i < drafts->len; i++) {
            const wsn_resource *draft = drafts->pdata[i];
            wsn_binding *binding;
            wsn_error err;
            if (wsn_bindings_find(server->bindings, draft->peer.address, &binding, &err) != WSN_OK)
                wsn_log_write(&server->journal.log, WSN_LOG_WARNING,
                              "subscribers.cfg: messages for %s will wait, because nothing can "
                              "deliver to %s: %s",
                              draft->name, draft->peer.address, err.text);
        }
    }
}

wsn_status wsn_server_check_files(const wsn_server *server, const wsn_config *config,
                                  wsn_error *err)
{
    for (int file = 0; file < WSN_STANDING_FILES; file++) {
        const char *name = wsn_standing_file_name(file);
        size_t held = 0;
        for (guint i = 0; i < server->realms->len; i++)
            held +=
                wsn_realm_count_standing(server->realms->pdata[i], wsn_standing_file_kind(file));

        if (held > 0 && !g_hash_table_contains(config->files, name))
            return wsn_fail(err, WSN_BAD_CONFIG,
                            "%s is missing from %s, but the store holds %zu of its subscriptions; "
                            "put the file back, or make an empty one to end them",
                            name, config->folder ? config->folder : "the configuration", held);
    }
    return WSN_OK;
}

wsn_status wsn_server_set_standing(wsn_server *server, const wsn_config *config, GPtrArray *changes,
                                   wsn_error *err)
{
    for (guint i = 0; i < server->realms->len; i++) {
        wsn_realm *realm = server->realms->pdata[i];
        const wsn_realm_config *wanted = wsn_config_realm(config, wsn_realm_name(realm));
        for (int file = 0; file < WSN_STANDING_FILES; file++) {
            g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
            WSN_TRY(wsn_realm_set_standing(realm, wsn_standing_file_kind(file),
                                           wanted->drafts[file], lines, err));
            for (guint l = 0; l < lines->len; l++)
                g_ptr_array_add(changes,
                                g_strdup_printf("%s, realm %s: %s", wsn_standing_file_name(file),
                                                wanted->name, (const char *)lines->pdata[l]));
        }
    }
    return WSN_OK;
}
