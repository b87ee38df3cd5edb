/* A site: scripted cameras that wsnd pulls from, and ONVIF clients that each hold a long poll at
 * wsnd for one camera. */
#include "bench/cases.h"
#include "bench/client.h"
#include "support/camera.h"

#include <math.h>
#include <string.h>

#define XMLNS_TEV " xmlns:tev=\"http://www.onvif.org/ver10/events/wsdl\""

enum {
    CAMERAS = 500,
    VIEWERS_PER_CAMERA = 2,
    QUIET_SECONDS = 8, /* in which wsnd polls each camera once */
    PATIENCE_SECONDS = 30,
};

typedef struct {
    wire *connection;
    GString *pull;
    size_t *received;
} viewer;

typedef struct {
    bench *run;
    broker *wsnd;
    size_t camera_count, viewer_count, received;
    scripted_camera **cameras;
    viewer *viewers;
} site;

static void on_messages(void *context, wire *from, const http_message *reply)
{
    const viewer *self = context;
    g_autofree char *body = g_strndup(reply->body, reply->size);
    if (reply->status != 200)
        die("PullMessages failed: %s", body);
    for (const char *at = body; (at = strstr(at, "<tt:Extension>")); at++)
        ++*self->received;
    wire_send(from, self->pull->str, self->pull->len);
}

static void on_closed(void *context G_GNUC_UNUSED, wire *connection G_GNUC_UNUSED)
{
    die("wsnd hung up on a long poll");
}

static void start_cameras(site *self, camera_yard *yard)
{
    g_autoptr(GString) entry = g_string_new("site.user = " CAMERA_USER "\n"
                                            "site.password = " CAMERA_PASSWORD "\nsite.camera = ");
    for (size_t i = 0; i < self->camera_count; i++) {
        self->cameras[i] = camera_add(yard, &(camera_habits){ .login = CAMERA_WANTS_TOKEN });
        g_string_append_printf(entry, "%s%s", i ? ", " : "", camera_url(self->cameras[i]));
    }
    g_autofree char *path = g_build_filename(self->wsnd->folder, "conf", "consumer.cfg", NULL);
    if (!g_file_set_contents(path, entry->str, -1, NULL))
        die("cannot write %s", path);
    broker_add_wsnd(self->wsnd, self->run, "");

    double deadline = now_seconds() + PATIENCE_SECONDS;
    for (size_t i = 0; i < self->camera_count; i++) {
        while (!camera_count(self->cameras[i]).is_polled) {
            if (now_seconds() > deadline)
                die("wsnd does not poll camera %zu", i);
            poller_turn(self->run->poller, 0.02);
        }
    }
}

static void start_viewer(site *self, client *pool, size_t index)
{
    g_autofree char *create =
        g_strdup_printf("<tev:CreatePullPointSubscription" XMLNS_TEV "><tev:Filter>"
                        "<Producer xmlns=\"urn:wsnd:1\">%s</Producer></tev:Filter>"
                        "<tev:InitialTerminationTime>PT1H</tev:InitialTerminationTime>"
                        "</tev:CreatePullPointSubscription>",
                        camera_url(self->cameras[index / VIEWERS_PER_CAMERA]));
    g_autofree char *reply = client_call(pool, BROKER_PATH, create);
    g_autofree char *path = reference_path(reply);
    viewer *added = &self->viewers[index];

    added->received = &self->received;
    added->pull = client_request(pool, path,
                                 "<tev:PullMessages" XMLNS_TEV "><tev:Timeout>PT60S</tev:Timeout>"
                                 "<tev:MessageLimit>100</tev:MessageLimit></tev:PullMessages>");
    added->connection =
        wire_connect(self->wsnd->ports[0],
                     (wire_setup){ self->run->poller, NULL, on_messages, on_closed, added });
    wire_send(added->connection, added->pull->str, added->pull->len);
}

static void start_viewers(site *self)
{
    client *pool = client_new((client_setup){ .poller = self->run->poller,
                                              .connections = 1,
                                              .ports = self->wsnd->ports,
                                              .port_count = 1 });
    for (size_t i = 0; i < self->viewer_count; i++)
        start_viewer(self, pool, i);
    client_free(pool);
}

static void serve_until(const site *self, double time)
{
    while (now_seconds() < time)
        poller_turn(self->run->poller, MAX(time - now_seconds(), 0.001));
}

static void stay_quiet(site *self)
{
    serve_until(self, now_seconds() + QUIET_SECONDS);
}

/* One event from each camera in each second, until every viewer has its camera's. */
static void raise_alarms(site *self)
{
    g_autofree char *message = camera_message("tns1:VideoSource/MotionAlarm", "true");
    size_t events = self->camera_count * (size_t)ceil(self->run->options.seconds);
    double start = now_seconds();

    for (size_t i = 0; i < events; i++) {
        serve_until(self, start + (double)i / (double)self->camera_count);
        camera_emit(self->cameras[i % self->camera_count], message);
    }
    double deadline = now_seconds() + PATIENCE_SECONDS;
    while (self->received < events * VIEWERS_PER_CAMERA && now_seconds() < deadline)
        poller_turn(self->run->poller, 0.1);
    if (self->received != events * VIEWERS_PER_CAMERA)
        die("the long polls got %zu events of %zu", self->received, events * VIEWERS_PER_CAMERA);
}

static void add_row(const site *self, const char *state, const char *unit, double value)
{
    report *results = self->run->results;
    const char *what = report_text(results, "%zu cameras and %s long polls, %s", self->camera_count,
                                   report_number(results, (double)self->viewer_count), state);
    report_add_comparison(
        results, (comparison){ .what = what, .unit = unit, .measured = samples_of(value) });
}

static void measure(site *self, const char *state, void (*phase)(site *self))
{
    double start = now_seconds(), cpu_before = broker_cpu_seconds(self->wsnd);
    phase(self);
    add_row(self, state, "% of a core",
            100 * (broker_cpu_seconds(self->wsnd) - cpu_before) / (now_seconds() - start));
    add_row(self, state, "MB resident", process_resident_mb(self->wsnd->pids[0]));
}

void case_cameras(bench *run)
{
    size_t count = bench_scaled(run, CAMERAS);
    g_autofree scripted_camera **cameras = g_new(scripted_camera *, count);
    g_autofree viewer *viewers = g_new(viewer, count * VIEWERS_PER_CAMERA);
    camera_yard *yard = camera_yard_new();
    site self = { run,    broker_new(run, "wsnd"), count, count * VIEWERS_PER_CAMERA, 0, cameras,
                  viewers };

    start_cameras(&self, yard);
    start_viewers(&self);
    measure(&self, "quiet", stay_quiet);
    measure(&self, "an event a second from each", raise_alarms);

    for (size_t i = 0; i < self.viewer_count; i++) {
        wire_free(viewers[i].connection);
        g_string_free(viewers[i].pull, TRUE);
    }
    broker_free(self.wsnd);
    camera_yard_free(yard);
}
