#include "binding/post.h"

#include <string.h>

#include "soap/call_fault.h"

/* The address without the name of the binding, as in webhook+http://. */
static const char *url_of(const wsn_resource *subscription)
{
    const char *address = subscription->peer.address;
    size_t name_bytes = strcspn(address, "+:");
    return address[name_bytes] == '+' ? address + name_bytes + 1 : address;
}

wsn_status wsn_post_accept(wsn_binding *binding, const wsn_resource *subscription, wsn_error *err)
{
    const wsn_address_policy *policy = ((wsn_post_binding *)binding)->parts->client_options.policy;
    if (!policy)
        return WSN_OK;
    return wsn_address_policy_judge_url(policy, &subscription->owner, url_of(subscription), err);
}

wsn_destination *wsn_post_open(wsn_post *post, wsn_binding *binding, wsn_loop *loop,
                               const wsn_resource *subscription, const char *const *headers)
{
    const wsn_builtin_parts *parts = ((wsn_post_binding *)binding)->parts;
    wsn_destination *destination = wsn_destinations_find(parts->destinations, subscription);
    const wsn_http_destination to = {
        .url = url_of(subscription),
        .owner = &subscription->owner,
        .headers = headers,
        .credentials = wsn_destination_credentials(destination),
    };
    post->request = wsn_http_request_new(parts->client, loop, &to);
    return destination;
}

/* Some consumers send their faults with 200. Looking for the word spares parsing all the rest. */
static bool may_hold_fault(const wsn_http_response *response)
{
    return response->body_bytes > 0 &&
           (response->status / 100 != 2 || strstr(response->body, "Fault"));
}

static wsn_verdict judge(const wsn_http_response *response, char **detail)
{
    if (response->err) {
        *detail = g_strdup(response->err->text);
        return WSN_RETRY;
    }

    g_autoptr(xmlDoc) doc = NULL;
    if (may_hold_fault(response))
        wsn_response_parse(response, &doc, NULL);
    const xmlNode *fault = wsn_response_fault(doc);
    wsn_blame blame = wsn_response_blame(response, fault);
    if (blame == WSN_BLAME_NOBODY)
        return WSN_DELIVERED;

    *detail = wsn_response_describe(response, fault);
    return blame == WSN_BLAME_MESSAGE ? WSN_REJECTED : WSN_RETRY;
}

static void on_response(void *context, const wsn_http_response *response)
{
    const wsn_post *post = context;
    g_autofree char *detail = NULL;
    wsn_outcome outcome = { .retry_after_ms = response->retry_after_ms };

    outcome.verdict = judge(response, &detail);
    outcome.detail = detail;
    post->done(post->context, &outcome);
}

void wsn_post_send(wsn_post *post, const wsn_http_send *send, wsn_sent_fn done, void *context)
{
    post->done = done;
    post->context = context;
    wsn_http_request_send(post->request, send, on_response, post);
}

void wsn_post_close(wsn_post *post)
{
    wsn_http_request_free(post->request);
}
