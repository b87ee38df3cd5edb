/* The files in topics/, and the realm that each goes to. */
#include <string.h>

#include "config/loader.h"

#define KERNEL_FILE "kernel-topicset.xml"

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorted, so that every start reads them alike. Hidden files are editors' and Kubernetes' own. */
static GPtrArray *list_folder(wsn_loader *loader)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (!loader->config->folder)
        return names;

    g_autofree char *path = g_build_filename(loader->config->folder, "topics", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) dir = g_dir_open(path, 0, &error);
    if (!dir && error->code != G_FILE_ERROR_NOENT)
        wsn_findings_error(loader->findings, NULL, "%s", error->message);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (*name != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool names_file(const wsn_realm_config *realm, const char *name)
{
    const char *const *files = (const char *const *)realm->options.topic_files;
    return files && g_strv_contains(files, name);
}

/* The realms (wsn_realm_config) that a file goes to. */
static GPtrArray *realms_of(const wsn_config *config, const char *name)
{
    GPtrArray *realms = g_ptr_array_new();
    for (guint i = 0; i < config->realms->len; i++) {
        wsn_realm_config *realm = config->realms->pdata[i];
        if (names_file(realm, name) ||
            (realm->listener == WSN_LISTEN_KERNEL && strcmp(name, KERNEL_FILE) == 0))
            g_ptr_array_add(realms, realm);
    }

    bool is_topic_file =
        g_str_has_suffix(name, "-topicset.xml") || g_str_has_suffix(name, "-topicns.xml");
    if (realms->len == 0 && is_topic_file)
        g_ptr_array_add(realms, wsn_config_realm(config, WSN_BUSINESS_REALM));
    return realms;
}

static void add_document(wsn_loader *loader, const char *path, const char *bytes, size_t size,
                         wsn_realm_config *const *realms, size_t count)
{
    g_autoptr(xmlDoc) doc = NULL;
    wsn_error err;
    if (wsn_xml_parse(bytes, size, NULL, &doc, &err) != WSN_OK) {
        wsn_findings_error(loader->findings, path, "%s", err.text);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (wsn_topic_set_add_document(realms[i]->topics, xmlDocGetRootElement(doc), path, &err))
            wsn_findings_error(loader->findings, NULL, "%s", err.text);
}

static void load_file(wsn_loader *loader, const char *file)
{
    g_autofree char *name = g_build_filename("topics", file, NULL);
    g_autoptr(GPtrArray) realms = realms_of(loader->config, file);
    if (realms->len > 0) {
        g_autofree char *path = NULL;
        g_autoptr(GBytes) content = wsn_loader_read(loader, name, &path);
        if (content)
            add_document(loader, path, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                         (wsn_realm_config *const *)realms->pdata, realms->len);
        return;
    }
    g_autofree char *path = g_build_filename(loader->config->folder, name, NULL);
    wsn_findings_warn(loader->findings, path,
                      "not loaded, because its name does not end in -topicset.xml or -topicns.xml");
}

static void begin_set(wsn_loader *loader, wsn_realm_config *realm, GPtrArray *present)
{
    realm->topics = wsn_topic_set_new(realm->options.fixed_topics);

    GHashTableIter prefixes;
    g_hash_table_iter_init(&prefixes, loader->config->prefixes);
    for (void *prefix, *uri; g_hash_table_iter_next(&prefixes, &prefix, &uri);)
        wsn_topic_set_add_prefix(realm->topics, prefix, uri);

    g_autofree char *key = g_strdup_printf("realm.%s.topics", realm->name);
    for (char **file = realm->options.topic_files; file && *file; file++)
        if (!g_ptr_array_find_with_equal_func(present, *file, g_str_equal, NULL))
            wsn_findings_error(loader->findings, wsn_loader_place(loader, key),
                               "%s names %s, which is not a file in topics/", key, *file);
}

void wsn_load_topics(wsn_loader *loader)
{
    const GPtrArray *realms = loader->config->realms;
    g_autoptr(GPtrArray) files = list_folder(loader);
    for (guint i = 0; i < realms->len; i++)
        begin_set(loader, realms->pdata[i], files);
    for (guint i = 0; i < files->len; i++)
        load_file(loader, files->pdata[i]);

    const char *built_in = loader->source->kernel_topics;
    wsn_realm_config *kernel = wsn_config_realm(loader->config, WSN_KERNEL_REALM);
    if (built_in)
        add_document(loader, "the broker's own topics", built_in, strlen(built_in), &kernel, 1);

    for (guint i = 0; i < realms->len; i++) {
        wsn_realm_config *realm = realms->pdata[i];
        wsn_error err;
        if (wsn_topic_set_finish(realm->topics, &err) != WSN_OK)
            wsn_findings_error(loader->findings, NULL, "%s", err.text);
    }
}
