/* TLS from the publisher and to the consumers, with a password and access rules. */
#include "bench/cases.h"

#define CREDENTIALS "bench:bench-password"

static void write_configuration(const bench *run, const broker *wsnd)
{
    process_shell(wsnd->folder,
                  "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
                  "-subj /CN=bench -addext subjectAltName=IP:127.0.0.1 "
                  "-keyout conf/key.pem -out conf/certificate.pem");
    g_autofree char *build = g_shell_quote(run->options.build);
    process_shell(wsnd->folder, "echo bench-password | %s/wsnctl user add bench --conf conf",
                  build);
    process_shell(wsnd->folder, "echo 'bench publish,subscribe *' >conf/rules");
    process_shell(wsnd->folder, "printf '%%s\\n' tls.certificate=certificate.pem tls.key=key.pem "
                                "delivery.ca=certificate.pem >conf/notification.cfg");
}

static SSL_CTX *consumer_context(const broker *wsnd)
{
    g_autofree char *certificate = g_build_filename(wsnd->folder, "conf/certificate.pem", NULL);
    g_autofree char *key = g_build_filename(wsnd->folder, "conf/key.pem", NULL);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1 ||
        SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1)
        die("cannot load %s", certificate);
    return context;
}

static void compare_with_plain(bench *run, broker *wsnd, size_t fanout)
{
    const figures *plain = wsnd_usual_rate(run, fanout);
    const char *what =
        report_text(run->results, "TLS both ways with a password, fan-out %zu", fanout);
    g_autoptr(trial) test = trial_start(run, wsnd, workload_usual(fanout), "");
    trial_publish(test, test->work.subscribers); /* gets the handshakes over with */
    trial_drain(test);
    compare_rates(run, what, trial_measure_rate(test, what), "plain", plain, 0.5);
    trial_call_subscriptions(test, "<n:Unsubscribe/>");
}

void case_tls(bench *run)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)CREDENTIALS, strlen(CREDENTIALS));
    g_autoptr(broker) wsnd = broker_new(run, "wsnd");
    write_configuration(run, wsnd);
    wsnd->authorization = report_text(run->results, "Basic %s", encoded);
    wsnd->publisher_tls = SSL_CTX_new(TLS_client_method());
    wsnd->consumer_tls = consumer_context(wsnd);
    broker_add_wsnd(wsnd, run, "");

    compare_with_plain(run, wsnd, 1);
    compare_with_plain(run, wsnd, 10);
    SSL_CTX_free(wsnd->publisher_tls);
    SSL_CTX_free(wsnd->consumer_tls);
}
