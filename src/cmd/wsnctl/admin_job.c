/* Runs a job, shows its progress, and fetches its files. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cmd/wsnctl/admin.h"

enum {
    BAR_WIDTH = 30
};

static void draw_progress(const char *kind, const json_t *job)
{
    json_int_t total = ctl_number(job, "total");
    int percent = total > 0 ? (int)CLAMP(100 * ctl_number(job, "done") / total, 0, 100) : 0;
    g_autofree char *bar = g_strnfill((gsize)(percent * BAR_WIDTH / 100), '#');
    fprintf(stderr, "\r%s [%-*s] %3d%%", kind, BAR_WIDTH, bar, percent);
}

static bool is_active(const json_t *job)
{
    const char *phase = ctl_text(job, "phase");
    return phase && strstr("PENDING QUEUED EXECUTING", phase);
}

static wsn_status await_end(ctl_call *call, const char *kind, const char *path, json_t **job,
                            wsn_error *err)
{
    g_autoptr(json_t) parameters = json_pack("{ssss}", "format", "json", "wait", "1");
    bool shows_bar = isatty(STDERR_FILENO);
    wsn_status status = WSN_OK;
    do {
        g_clear_pointer(job, json_decref);
        status = ctl_link_ask(call->link, &(ctl_request){ "GET", path, .parameters = parameters },
                              job, err);
        if (shows_bar)
            draw_progress(kind, *job);
    } while (status == WSN_OK && is_active(*job));
    if (shows_bar)
        fputs("\r\033[K", stderr);
    return status;
}

static wsn_status fail_by_errno(wsn_error *err)
{
    return wsn_fail(err, WSN_BAD_REQUEST, "%s", g_strerror(errno));
}

static wsn_status download_into(ctl_call *call, const char *path, int descriptor, wsn_error *err)
{
    FILE *file = fdopen(descriptor, "wb");
    wsn_status status =
        ctl_link_ask(call->link, &(ctl_request){ "GET", path, .download = file }, NULL, err);
    if (status == WSN_OK && (fflush(file) != 0 || fsync(descriptor) != 0))
        status = fail_by_errno(err);
    fclose(file);
    return status;
}

static wsn_status rename_durably(const char *from, const char *to, wsn_error *err)
{
    if (g_rename(from, to) != 0)
        return fail_by_errno(err);
    g_autofree char *folder = g_path_get_dirname(to);
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    return WSN_OK;
}

/* The file appears complete or not at all. */
static wsn_status download(ctl_call *call, const char *path, const char *target, wsn_error *err)
{
    g_autofree char *partial = g_strconcat(target, ".partial-XXXXXX", NULL);
    int descriptor = g_mkstemp(partial);
    if (descriptor < 0)
        return fail_by_errno(err);
    if (download_into(call, path, descriptor, err) == WSN_OK &&
        rename_durably(partial, target, err) == WSN_OK)
        return WSN_OK;
    g_unlink(partial);
    return wsn_error_status(err);
}

static wsn_status collect(ctl_call *call, const json_t *job, const char *path, const char *folder,
                          const char *file, wsn_error *err)
{
    const json_t *results = json_object_get(job, "files");
    for (size_t i = 0; (folder || file) && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        /* Escaped, the broker's name cannot lead out of the folder. */
        g_autofree char *name = g_uri_escape_string(ctl_text(result, "name"), NULL, FALSE);
        g_autofree char *source = g_strconcat(path, "/results/", name, NULL);
        g_autofree char *target = folder ? g_build_filename(folder, name, NULL) : g_strdup(file);
        if (download(call, source, target, err) != WSN_OK)
            return wsn_error_prefix(err, "cannot save %s: ", target);
        g_autofree char *size = ctl_as_size(json_object_get(result, "size"));
        if (!call->wants_json)
            ctl_say("%-18s %s (%s)", "saved", target, size);
    }
    return WSN_OK;
}

static wsn_status judge(const json_t *job, wsn_error *err)
{
    if (g_strcmp0(ctl_text(job, "phase"), "COMPLETED") != 0)
        return wsn_fail(
            err, json_is_true(json_object_get(job, "is_transient")) ? WSN_BUSY : WSN_BAD_REQUEST,
            "%s", ctl_text(job, "error") ? ctl_text(job, "error") : "the job was aborted");
    if (ctl_number(json_object_get(job, "summary"), "without_recipient") > 0)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "some dead letters stay, for their subscription has ended: name another of "
                        "their realm with --to");
    return WSN_OK;
}

wsn_status ctl_run_job(ctl_call *call, const char *kind, const char *folder, const char *file,
                       wsn_error *err)
{
    json_object_update_new(call->parameters, json_pack("{ssss}", "job", kind, "phase", "RUN"));
    WSN_TRY(ctl_link_ask(call->link,
                         &(ctl_request){ "POST", "/uws/jobs", .parameters = call->parameters },
                         NULL, err));
    if (!call->link->location)
        return wsn_fail(err, WSN_BAD_REQUEST, "%s did not make a job", call->link->url);
    g_autofree char *path = g_strconcat("/uws/jobs", strrchr(call->link->location, '/'), NULL);
    g_autoptr(json_t) job = NULL;
    if (await_end(call, kind, path, &job, err) != WSN_OK)
        return wsn_error_prefix(err, "lost sight of the job, so see wsnctl jobs: ");

    wsn_status status = judge(job, err);
    if (status == WSN_OK)
        status = collect(call, job, path, folder, file, err);
    if (!ctl_printed_json(call, job))
        ctl_print_members(json_object_get(job, "summary"));
    /* Should this fail, the job is destroyed in a day. */
    wsn_error ignored;
    ctl_link_ask(call->link, &(ctl_request){ "DELETE", .path = path }, NULL, &ignored);
    return status;
}

wsn_status ctl_run_job_of_action(ctl_call *call, wsn_error *err)
{
    return ctl_run_job(call, call->action, NULL, NULL, err);
}

wsn_status ctl_export(ctl_call *call, const char *what, wsn_error *err)
{
    if (g_str_equal(call->operand, "-") || g_file_test(call->operand, G_FILE_TEST_EXISTS))
        return wsn_fail(err, WSN_BAD_REQUEST, "name a file that does not exist yet, and not %s",
                        call->operand);
    json_object_set_new(call->parameters, "what", json_string(what));
    return ctl_run_job(call, "export", NULL, call->operand, err);
}
