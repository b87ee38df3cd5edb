/* esb_host CONF DATA [KEY=VALUE...]: a service bus in miniature, with a broker inside it.
 *
 * One engine serves three kinds of party: SOAP clients on its listener, the bus's own services at
 * dsb:// addresses, and a callback. It runs until its standard input ends. */
#include <stdio.h>
#include <string.h>
#include <wsn.h>

static void log_line(void *stream, const wsn_log_entry *entry)
{
    fprintf(stream, "%s\n", entry->line);
}

static wsn_status deliver_to_service(void *context, const char *address,
                                     const wsn_delivery *delivery, wsn_error *err)
{
    (void)context;
    if (!strstr(address, "/logger")) {
        snprintf(err->text, sizeof err->text, "no such service is deployed");
        return WSN_UNAVAILABLE; /* its messages wait until one is */
    }
    printf("logger service got %s\n", delivery->xml);
    return WSN_OK;
}

static bool audit(void *context, const wsn_delivery *delivery)
{
    (void)context;
    printf("audit got %s on %s\n", delivery->xml, delivery->topic);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: esb_host CONF DATA [KEY=VALUE...]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    const wsn_host_binding bus = { .scheme = "dsb", .deliver = deliver_to_service };
    const wsn_options options = { .data = argv[2],
                                  .settings = (const char *const *)argv + 3,
                                  .log = log_line,
                                  .log_context = stderr,
                                  .listen = true,
                                  .bindings = &bus,
                                  .binding_count = 1 };

    /* Having a name, it finds its backlog again after a restart. */
    const wsn_subscribe_options orders = {
        .topic = "orders", .subtopics = true, .name = "audit", .callback = audit
    };

    const char *opened = "<opened/>";
    wsn_broker *broker = NULL;
    wsn_error err;
    if (wsn_open(argv[1], &options, &broker, &err) || wsn_subscribe(broker, &orders, NULL, &err) ||
        wsn_publish(broker, "orders", opened, strlen(opened), NULL, &err)) {
        fprintf(stderr, "%s\n", err.text);
        wsn_close(broker);
        return 1;
    }

    const char *url = wsn_listening_at(broker, "listen");
    printf("SOAP clients: %s\n", url ? url : "none");
    while (getchar() != EOF)
        continue;
    wsn_close(broker);
    return 0;
}
