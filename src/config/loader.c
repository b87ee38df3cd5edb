#include "config/loader.h"

#include "config/checks.h"

GBytes *wsn_loader_read(wsn_loader *loader, const char *name, char **path)
{
    const char *folder = loader->config->folder;
    *path = folder ? g_build_filename(folder, name, NULL) : g_strdup(name);
    if (!folder)
        return NULL;

    char *bytes;
    size_t size;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(*path, &bytes, &size, &error)) {
        if (error->code != G_FILE_ERROR_NOENT || g_file_test(*path, G_FILE_TEST_IS_SYMLINK))
            wsn_findings_error(loader->findings, NULL, "%s", error->message);
        return NULL;
    }
    GBytes *content = g_bytes_new_take(bytes, size);
    g_hash_table_insert(loader->config->files, g_strdup(name),
                        g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content));
    return content;
}

GPtrArray *wsn_loader_read_properties(wsn_loader *loader, const char *name)
{
    g_autofree char *path = NULL;
    g_autoptr(GBytes) content = wsn_loader_read(loader, name, &path);
    size_t size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : "";
    return wsn_properties_parse(bytes, size, path, loader->findings);
}

const char *wsn_loader_place(const wsn_loader *loader, const char *key)
{
    return g_hash_table_lookup(loader->places, key);
}

void wsn_loader_set(wsn_loader *loader, const wsn_field *field, void *base,
                    const wsn_property *property)
{
    const char *given = loader->config->folder;
    g_autofree char *folder = g_canonicalize_filename(given ? given : ".", NULL);
    wsn_error err;
    if (wsn_field_set(field, base, property->value, folder, &err) != WSN_OK)
        wsn_findings_error(loader->findings, property->place, "%s %s", property->key, err.text);
}

void wsn_loader_set_prefix(wsn_loader *loader, GHashTable *prefixes, const char *prefix,
                           const wsn_property *property)
{
    wsn_error err;
    if (wsn_check_prefix(prefix, &err) || wsn_check_namespace(property->value, &err))
        wsn_findings_error(loader->findings, property->place, "%s %s", property->key, err.text);
    else
        g_hash_table_insert(prefixes, g_strdup(prefix), g_strdup(property->value));
}

void wsn_loader_unknown(wsn_loader *loader, const char *place, const char *name,
                        const GPtrArray *known, const char *advice)
{
    const char *closest = wsn_closest_word(name, known);
    if (closest)
        wsn_findings_error(loader->findings, place, "unknown key %s; did you mean %s?", name,
                           closest);
    else
        wsn_findings_error(loader->findings, place, "unknown key %.100s; %s", name, advice);
}

void wsn_list_keys(GPtrArray *keys, const char *prefix, const wsn_field *table)
{
    for (const wsn_field *field = table; field->key; field++)
        g_ptr_array_add(keys, g_strconcat(prefix, field->key, NULL));
}
