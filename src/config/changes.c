#include "config/changes.h"

#include <string.h>

#define NEEDS_RESTART "%s has changed, and needs a restart"

static void check_realms(const wsn_config *having, const wsn_config *lacking, const char *verb,
                         wsn_findings *findings)
{
    for (guint i = 0; i < having->realms->len; i++) {
        const wsn_realm_config *realm = having->realms->pdata[i];
        if (!wsn_config_realm(lacking, realm->name))
            wsn_findings_error(findings, NULL, "%s the realm %s needs a restart", verb,
                               realm->name);
    }
}

static GList *sorted_keys(GHashTable *table)
{
    return g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
}

void wsn_config_check_successor(const wsn_config *current, const wsn_config *next,
                                wsn_findings *findings)
{
    check_realms(next, current, "adding", findings);
    check_realms(current, next, "removing", findings);

    g_autoptr(GList) names = sorted_keys(current->files);
    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_contains(next->files, name->data))
            wsn_findings_error(findings, current->folder,
                               "%s has gone missing; put it back, or restart to do without it",
                               (const char *)name->data);
}

/* `bases` are the structs of the configuration at the start, the current one and the next. */
static void compare_fields(const wsn_field *table, const void *const bases[3], const char *prefix,
                           GPtrArray *lines)
{
    for (const wsn_field *field = table; field->key; field++) {
        if (wsn_field_equal(field, bases[field->is_live ? 1 : 0], bases[2]))
            continue;
        g_autofree char *key = g_strconcat(prefix, field->key, NULL);
        g_ptr_array_add(lines,
                        g_strdup_printf(field->is_live ? "%s has changed" : NEEDS_RESTART, key));
    }
}

void wsn_config_list_changes(const wsn_config *started, const wsn_config *current,
                             const wsn_config *next, GPtrArray *lines)
{
    g_autoptr(GList) names = sorted_keys(next->files);
    for (const GList *name = names; name; name = name->next) {
        const char *before = g_hash_table_lookup(current->files, name->data);
        if (g_strcmp0(before, g_hash_table_lookup(next->files, name->data)) != 0)
            g_ptr_array_add(lines, g_strdup_printf("%s %s", (const char *)name->data,
                                                   before ? "has changed" : "is new"));
    }

    compare_fields(wsn_broker_fields,
                   (const void *[]){ &started->settings, &current->settings, &next->settings }, "",
                   lines);
    if (!started->tls != !next->tls)
        g_ptr_array_add(lines, g_strdup_printf(NEEDS_RESTART, "whether HTTPS is on"));
    else if (!started->settings.tls.client_ca != !next->settings.tls.client_ca)
        g_ptr_array_add(lines, g_strdup_printf(NEEDS_RESTART, "whether tls.client_ca is set"));

    for (guint i = 0; i < next->realms->len; i++) {
        const wsn_realm_config *realm = next->realms->pdata[i];
        const void *bases[] = { &wsn_config_realm(started, realm->name)->options,
                                &wsn_config_realm(current, realm->name)->options, &realm->options };
        g_autofree char *prefix = g_strdup_printf("realm %s: ", realm->name);
        compare_fields(wsn_realm_fields, bases, prefix, lines);
        compare_fields(wsn_own_realm_fields, bases, prefix, lines);
    }
}
