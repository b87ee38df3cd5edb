/* loader.h: the steps of wsn_config_load(), in their order. */
#pragma once

#include "config/config.h"
#include "config/properties.h"

typedef struct {
    const wsn_config_source *source;
    wsn_config *config;
    wsn_findings *findings;
    GHashTable *places; /* key to where it was last set */
} wsn_loader;

void wsn_load_settings(wsn_loader *loader);
void wsn_load_topics(wsn_loader *loader);
void wsn_load_standing(wsn_loader *loader, wsn_standing_file file);
void wsn_load_access(wsn_loader *loader);

/* The content of a file of the conf folder, which this notes in `files`; NULL if it is absent or,
 * with a finding, unreadable. Sets `*path` either way. The caller frees both. */
GBytes *wsn_loader_read(wsn_loader *loader, const char *name, char **path);

/* The properties of such a file; empty if it is absent. */
GPtrArray *wsn_loader_read_properties(wsn_loader *loader, const char *name);

/* Where `key` was set, or NULL. */
const char *wsn_loader_place(const wsn_loader *loader, const char *key);

/* Sets a member from `property`, or adds the finding. */
void wsn_loader_set(wsn_loader *loader, const wsn_field *field, void *base,
                    const wsn_property *property);

/* The same for a prefix and its URI. */
void wsn_loader_set_prefix(wsn_loader *loader, GHashTable *prefixes, const char *prefix,
                           const wsn_property *property);

/* Adds the finding for an unknown `name`, with the closest of `known` (strings), else `advice`. */
void wsn_loader_unknown(wsn_loader *loader, const char *place, const char *name,
                        const GPtrArray *known, const char *advice);

/* Appends to `keys` (strings, which it frees) each key of `table` with `prefix` before it. */
void wsn_list_keys(GPtrArray *keys, const char *prefix, const wsn_field *table);
