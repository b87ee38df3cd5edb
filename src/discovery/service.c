/* Services, their groups, and the rules by which a Probe selects them. */
#include <string.h>

#include "discovery/datagram.h"

#define RULE(name) "http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01/" name

void wsn_service_free(wsn_service *service)
{
    g_free(service->id);
    g_strfreev(service->types);
    g_strfreev(service->scopes);
    g_strfreev(service->addresses);
    g_free(service->match_by);
    g_free(service);
}

/* Our scopes have no authority and one segment, so by the rule of RFC 3986 only the case of the
 * scheme, escapes, a final slash, a query and a fragment can differ. */
static char *normalise(const char *scope)
{
    g_autoptr(GUri) uri = g_uri_parse(scope, G_URI_FLAGS_NONE, NULL);
    if (!uri || g_uri_get_host(uri))
        return g_strdup(scope);
    const char *path = g_uri_get_path(uri);
    return g_strdup_printf("%s:%.*s", g_uri_get_scheme(uri),
                           (int)strlen(path) - g_str_has_suffix(path, "/"), path);
}

static bool has_scope(const wsn_service *service, const char *scope, const char *rule)
{
    bool is_by_uri = !rule || !*rule || g_str_equal(rule, RULE("rfc3986"));
    g_autofree char *wanted = is_by_uri ? normalise(scope) : g_strdup(scope);
    return (is_by_uri || g_str_equal(rule, RULE("strcmp0"))) &&
           g_strv_contains((const char *const *)service->scopes, wanted);
}

bool wsn_service_matches(const wsn_service *service, const wsn_service *probe)
{
    for (char **type = probe->types; *type; type++)
        if (!g_strv_contains((const char *const *)service->types, *type))
            return false;
    if (g_strcmp0(probe->match_by, RULE("none")) == 0)
        return !*service->scopes;
    for (char **scope = probe->scopes; *scope; scope++)
        if (!has_scope(service, *scope, probe->match_by))
            return false;
    return true;
}

char **wsn_group_scopes(const char *const *groups)
{
    char **scopes = g_new0(char *, (groups ? g_strv_length((char **)groups) : 0) + 1);
    for (size_t i = 0; groups && groups[i]; i++)
        scopes[i] = g_strconcat(WSN_GROUP_SCOPE, groups[i], NULL);
    return scopes;
}

wsn_status wsn_group_check(const char *name, wsn_error *err)
{
    if (g_regex_match_simple("^[A-Za-z0-9_.-]{1,64}$", name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW,
                             0))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_CONFIG,
                    "cannot have the group \"%s\"; write a name such as plant-2, of up to 64 ASCII "
                    "letters, digits, dots, hyphens and underscores",
                    name);
}

char *wsn_id_urn(wsn_id id)
{
    return g_strconcat("urn:uuid:", wsn_id_format(&id).text, NULL);
}
