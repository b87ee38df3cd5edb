#include "http/forwarded.h"

#include <string.h>
#include <strings.h>

#include "http/fields.h"

/* The hops of one kind of header, read from first to last. */
typedef struct {
    const wsn_networks *proxies;
    bool is_present, is_known;
    wsn_ip client;
} chain;

bool wsn_forwarded_is_header(const char *name)
{
    return strcasecmp(name, "Forwarded") == 0 || strcasecmp(name, "X-Real-IP") == 0 ||
           strncasecmp(name, "X-Forwarded-", strlen("X-Forwarded-")) == 0;
}

static void add_hop(chain *hops, const char *text)
{
    wsn_ip ip;
    bool is_known = wsn_ip_parse(text, &ip);
    if (hops->is_present && is_known && wsn_networks_hold(hops->proxies, &ip))
        return;
    hops->is_present = true;
    hops->is_known = is_known;
    hops->client = ip;
}

/* Takes one value of `for`, `proto` or `host`. */
static void take(wsn_forwarded *out, chain *hops, const char *name, char *value)
{
    wsn_authority authority;
    g_strstrip(g_strdelimit(value, "\"", ' '));
    if (strcasecmp(name, "for") == 0)
        add_hop(hops, value);
    else if (strcasecmp(name, "proto") == 0)
        out->scheme = strcasecmp(value, "https") == 0 ? "https" : "http";
    else if (strcasecmp(name, "host") == 0 && wsn_authority_parse(value, &authority))
        g_strlcpy(out->host, value, sizeof out->host);
}

/* Quotes do not protect separators here, so a client's unclosed quote cannot swallow the hop that
 * the proxy appends. */
static void read_standard(wsn_forwarded *out, chain *hops, const char *header)
{
    g_auto(GStrv) pairs = g_strsplit_set(header, ",;", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');
        if (!equals)
            continue;
        *equals = '\0';
        take(out, hops, g_strstrip(*pair), equals + 1);
    }
}

static void read_customary(wsn_forwarded *out, chain *hops, const char *name, const char *header)
{
    g_auto(GStrv) values = g_strsplit(header, ",", -1);
    for (char **value = values; *value; value++)
        take(out, hops, name, *value);
}

wsn_forwarded wsn_forwarded_read(const struct evkeyvalq *headers, const wsn_networks *proxies)
{
    static const char prefix[] = "X-Forwarded-";
    wsn_forwarded out = { 0 };
    chain standard = { .proxies = proxies }, customary = { .proxies = proxies };
    for (const struct evkeyval *each = headers->tqh_first; each; each = each->next.tqe_next) {
        if (strcasecmp(each->key, "Forwarded") == 0)
            read_standard(&out, &standard, each->value);
        else if (strncasecmp(each->key, prefix, strlen(prefix)) == 0)
            read_customary(&out, &customary, each->key + strlen(prefix), each->value);
    }

    /* Most proxies write one kind and pass the other on from the client, and we cannot tell
     * which is which. */
    const chain *first = standard.is_present ? &standard : &customary;
    const chain *second = customary.is_present ? &customary : &standard;
    out.client = first->client;
    out.has_client =
        first->is_known && second->is_known && wsn_ip_same_host(&first->client, &second->client);
    return out;
}
