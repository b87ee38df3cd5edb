#include "support/client.h"

#include <curl/curl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static size_t collect(char *bytes, size_t size, size_t count, void *text)
{
    g_string_append_len(text, bytes, (gssize)(size * count));
    return size * count;
}

static struct curl_slist *header_list(const char *body, const call_options *options)
{
    const char *type = options->content_type;
    if (!type)
        type = options->soap12 ? "application/soap+xml; charset=utf-8" : "text/xml; charset=utf-8";
    g_autofree char *type_line = g_strconcat("Content-Type: ", type, NULL);

    struct curl_slist *list = NULL;
    for (const char *const *line = options->headers; line && *line; line++)
        list = curl_slist_append(list, *line);
    if (body)
        list = curl_slist_append(list, type_line);
    return curl_slist_append(list, "Expect:");
}

static void apply_options(CURL *curl, const char *body, const call_options *options)
{
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)TEST_PATIENCE_MS);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, options->method);
    curl_easy_setopt(curl, CURLOPT_INTERFACE, options->source);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, options->certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, options->key);
    if (options->credentials)
        curl_easy_setopt(curl, CURLOPT_USERPWD, options->credentials);
    if (options->ca)
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca);
    if (body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE,
                         (long)(options->size ? options->size : strlen(body)));
    }
}

wire *request_unkept(const char *url, const char *body, const call_options *options)
{
    g_autoptr(CURL) curl = curl_easy_init();
    struct curl_slist *headers = header_list(body, options);
    GString *head = g_string_new(NULL), *content = g_string_new(NULL);
    apply_options(curl, body, options);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, head);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, content);
    CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(headers);

    long status = 0;
    wire *reply = g_new0(wire, 1);
    if (code == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    else
        reply->error = g_strdup(curl_easy_strerror(code));
    reply->status = (int)status;
    reply->size = content->len;
    reply->body = g_string_free(content, false);
    reply->head = g_string_free(head, false);
    reply->at_ms = test_now_ms();
    if (reply->error && !options->may_fail)
        test_fail("no reply from %s: %s", url, reply->error);
    return reply;
}

const wire *request_with(const char *url, const char *body, const call_options *options)
{
    const wire *reply = test_keep(request_unkept(url, body, options), (GDestroyNotify)wire_free);
    if (!options->unchecked && !reply->error)
        assert_valid(reply);
    return reply;
}

const wire *call_with(const char *url, const char *body, const call_options *options)
{
    return request_with(url, envelope(options->soap12, options->soap_headers, body), options);
}

const char *envelope(bool soap12, const char *headers, const char *body)
{
    const char *s = soap12 ? "s12" : "s11";
    return test_text("<%s:Envelope%s>%s<%s:Body>%s</%s:Body></%s:Envelope>", s, xml_declarations(),
                     headers ? test_text("<%s:Header>%s</%s:Header>", s, headers, s) : "", s, body,
                     s, s);
}

static const char *fault11(const char *code, const char *reason, const char *detail)
{
    return test_text(
        "<s11:Fault><faultcode>%s</faultcode><faultstring>%s</faultstring>%s"
        "</s11:Fault>",
        test_replace(test_replace(code, "Sender", "s11:Client"), "Receiver", "s11:Server"), reason,
        detail ? test_text("<detail>%s</detail>", detail) : "");
}

static const char *fault12(const char *code, const char *reason, const char *detail)
{
    if (strchr(code, ':'))
        code = test_text("Sender</s12:Value><s12:Subcode><s12:Value>%s</s12:Value></s12:Subcode>",
                         code);
    else
        code = test_text("%s</s12:Value>", code);
    return test_text("<s12:Fault><s12:Code><s12:Value>s12:%s</s12:Code><s12:Reason>"
                     "<s12:Text xml:lang='en'>%s</s12:Text></s12:Reason>%s</s12:Fault>",
                     code, reason, detail ? test_text("<s12:Detail>%s</s12:Detail>", detail) : "");
}

const char *fault_envelope(bool soap12, const char *code, const char *reason, const char *detail)
{
    return envelope(soap12, NULL, (soap12 ? fault12 : fault11)(code, reason, detail));
}

const char *subscribe_body(const char *consumer, const char *rest)
{
    return test_text("<wsnt:Subscribe><wsnt:ConsumerReference><wsa:Address>%s</wsa:Address>"
                     "</wsnt:ConsumerReference>%s</wsnt:Subscribe>",
                     consumer, rest ? rest : "");
}

static const char *topic_element(const char *topic)
{
    return topic ? test_text("<wsnt:Topic Dialect='" DIALECT("Concrete") "'>%s</wsnt:Topic>", topic)
                 : "";
}

const char *notification(const char *topic, const char *payload)
{
    return test_text("<wsnt:NotificationMessage>%s<wsnt:Message>%s</wsnt:Message>"
                     "</wsnt:NotificationMessage>",
                     topic_element(topic), payload);
}

const char *notify_body(const char *topic, const char *payload)
{
    return test_text("<wsnt:Notify>%s</wsnt:Notify>", notification(topic, payload));
}

const char *get_current_body(const char *topic)
{
    return test_text("<wsnt:GetCurrentMessage>%s</wsnt:GetCurrentMessage>", topic_element(topic));
}

const char *subscribe(const test_daemon *daemon, const char *consumer, const char *rest)
{
    return subscribe_at(daemon->broker, consumer, rest);
}

const char *subscribe_at(const char *url, const char *consumer, const char *rest)
{
    return xpath(call_ok(url, subscribe_body(consumer, rest)),
                 "//wsnt:SubscriptionReference/wsa:Address");
}

const char *publish(const test_daemon *daemon, const char *topic, const char *payload)
{
    return publish_at(daemon->broker, topic, payload);
}

const char *publish_at(const char *url, const char *topic, const char *payload)
{
    const wire *reply = call(url, notify_body(topic, payload));
    assert_status(reply, 202);
    return wire_header(reply, "Wsn-Message-Id");
}

const char *create_pull_point(const test_daemon *daemon)
{
    return xpath(call_ok(daemon_url(daemon, "/wsn/CreatePullPoint"), "<wsnt:CreatePullPoint/>"),
                 "//wsnt:PullPoint/wsa:Address");
}

void publish_numbers(const test_daemon *daemon, const char *topic, int first, int last)
{
    for (int n = first; n <= last; n++)
        publish(daemon, topic, test_text("<t:n>%d</t:n>", n));
}

const char *numbers(int first, int last)
{
    GString *text = g_string_new(NULL);
    for (int n = first; n <= last; n++)
        g_string_append_printf(text, "%s%d", n > first ? " " : "", n);
    return test_keep(g_string_free(text, false), g_free);
}

const wire *call_ok_at(const char *file, int line, const char *url, const char *body,
                       const call_options *options)
{
    const wire *reply = call_with(url, body, options);
    assert_status_at(file, line, reply, 200);
    const char *operation = test_text("%.*s", (int)strcspn(body + 1, " />"), body + 1);
    const char *s = options->soap12 ? "s12" : "s11";
    assert_xpath_at(file, line, reply,
                    test_text("count(/%s:Envelope/%s:Body/%sResponse)", s, s, operation), "1");
    return reply;
}

void assert_status_at(const char *file, int line, const wire *reply, int status)
{
    if (reply->status != status)
        test_fail_at(file, line, "HTTP %d, not %d:\n%s", reply->status, status, reply->body);
}

void assert_fault_at(const char *file, int line, const wire *reply, const char *element,
                     const char *words)
{
    if (reply->status < 400 || !*fault_reason(reply))
        test_fail_at(file, line, "expected a fault with a reason, got HTTP %d:\n%s", reply->status,
                     reply->body);
    if (element)
        assert_xpath_at(file, line, reply,
                        test_text("count((//s11:Fault/detail | //s12:Detail)/%s)", element), "1");
    if (words)
        assert_contains_at(file, line, fault_reason(reply), words, true);
}

const char *fault_reason(const wire *reply)
{
    return xpath(reply, "//s11:Fault/faultstring | //s12:Reason/s12:Text");
}

const char *fault_code(const wire *reply)
{
    const char *code = xpath(reply, "substring-after(//faultcode | //s12:Code/s12:Value, ':')");
    return test_replace(test_replace(code, "Client", "Sender"), "Server", "Receiver");
}
