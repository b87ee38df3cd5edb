#include "http/address_policy.h"

#include <curl/curl.h>
#include <ifaddrs.h>

struct wsn_address_policy {
    wsn_networks *allow, *deny;
    wsn_ip admin;          /* its port is 0 if there is no admin listener */
    GArray *own_addresses; /* wsn_ip: the machine's, if the admin listener is bound to them all */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

wsn_status wsn_address_policy_new(const wsn_address_policy_options *options,
                                  wsn_address_policy **out, wsn_error *err)
{
    g_autoptr(wsn_address_policy) policy = g_new0(wsn_address_policy, 1);
    policy->own_addresses = g_array_new(FALSE, FALSE, sizeof(wsn_ip));
    WSN_TRY(wsn_networks_parse(options->allow, "consumers.allow", &policy->allow, err));
    WSN_TRY(wsn_networks_parse(options->deny, "consumers.deny", &policy->deny, err));
    *out = g_steal_pointer(&policy);
    return WSN_OK;
}

void wsn_address_policy_free(wsn_address_policy *policy)
{
    if (!policy)
        return;
    wsn_networks_free(policy->allow);
    wsn_networks_free(policy->deny);
    g_array_unref(policy->own_addresses);
    g_free(policy);
}

void wsn_address_policy_protect(wsn_address_policy *policy, const wsn_ip *bound)
{
    policy->admin = *bound;
    struct ifaddrs *interfaces = NULL;
    if (wsn_ip_kind_of(bound) != WSN_IP_UNSPECIFIED || getifaddrs(&interfaces) != 0)
        return;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        wsn_ip own;
        if (each->ifa_addr && wsn_ip_from_socket(each->ifa_addr, &own))
            g_array_append_val(policy->own_addresses, own);
    }
    freeifaddrs(interfaces);
}

static bool is_admin_listener(const wsn_address_policy *policy, const wsn_ip *to)
{
    if (policy->admin.port == 0 || to->port != policy->admin.port)
        return false;
    if (wsn_ip_kind_of(&policy->admin) != WSN_IP_UNSPECIFIED)
        return wsn_ip_same_host(to, &policy->admin);
    for (guint i = 0; i < policy->own_addresses->len; i++)
        if (wsn_ip_same_host(to, &g_array_index(policy->own_addresses, wsn_ip, i)))
            return true;
    return wsn_ip_kind_of(to) == WSN_IP_LOOPBACK;
}

static bool is_callers_own(const wsn_principal *who, const wsn_ip *to)
{
    wsn_ip own;
    return who->address && wsn_ip_parse(who->address, &own) && wsn_ip_same_host(&own, to);
}

/* Why the broker may not connect, or NULL if it may. */
static const char *objection(const wsn_address_policy *policy, const wsn_principal *who,
                             const wsn_ip *given)
{
    wsn_ip to = wsn_ip_behind_gateway(given);
    wsn_ip_kind kind = wsn_ip_kind_of(&to);
    if (kind == WSN_IP_MULTICAST || kind == WSN_IP_UNSPECIFIED)
        return "it is not the address of one host, so not even consumers.allow opens it";
    if (is_admin_listener(policy, &to))
        return "it is the broker's own admin.listen";
    if (wsn_networks_hold(policy->deny, &to) || wsn_networks_hold(policy->deny, given))
        return "consumers.deny lists it";
    if (wsn_networks_name(policy->allow, &to))
        return NULL;
    if (kind == WSN_IP_LINK_LOCAL)
        return "it is a link-local or cloud metadata address that consumers.allow does not name";
    if (who->trust != WSN_TRUST_REMOTE)
        return NULL;
    if (kind == WSN_IP_LOOPBACK)
        return "loopback is only for callers on loopback, unless consumers.allow names it";
    if (!who->identity && !is_callers_own(who, &to))
        return "an anonymous remote caller may name only its own address; authenticate, or have "
               "the address added to consumers.allow";
    return NULL;
}

wsn_status wsn_address_policy_judge(const wsn_address_policy *policy, const wsn_principal *who,
                                    const wsn_ip *to, wsn_error *err)
{
    const char *why = objection(policy, who, to);
    if (!why)
        return WSN_OK;
    return wsn_fail(err, WSN_ADDRESS_REFUSED, "The broker may not connect to %s: %s.",
                    (to->port ? wsn_ip_format_with_port(to) : wsn_ip_format(to)).text, why);
}

static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    char *copy = g_strdup(part);
    curl_free(part);
    return copy;
}

/* The port that `url` names or implies, or 0. */
static uint16_t port_of(CURLU *url)
{
    g_autofree char *port = url_part(url, CURLUPART_PORT);
    if (port)
        return (uint16_t)g_ascii_strtoull(port, NULL, 10);
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME);
    if (g_str_has_suffix(scheme, "+http"))
        return 80;
    if (g_str_has_suffix(scheme, "+https"))
        return 443;
    return g_str_equal(scheme, "mqtts") ? 8883 : 0;
}

wsn_status wsn_address_policy_judge_url(const wsn_address_policy *policy, const wsn_principal *who,
                                        const char *url, wsn_error *err)
{
    /* libcurl's own parser, so that 0x7f.1 and its like are read as the connection would. */
    g_autoptr(CURLU) parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME);
    g_autofree char *host = code == CURLUE_OK ? url_part(parsed, CURLUPART_HOST) : NULL;
    if (!host)
        return wsn_fail(err, WSN_ADDRESS_REFUSED,
                        "The address is not a URL like http://host:8080/path: %s.",
                        curl_url_strerror(code == CURLUE_OK ? CURLUE_NO_HOST : code));

    wsn_ip to;
    if (!wsn_ip_parse(wsn_ip_is_localhost(host) ? "127.0.0.1" : host, &to))
        return WSN_OK;
    to.port = port_of(parsed);
    return wsn_address_policy_judge(policy, who, &to, err);
}
