/* The jobs whose results are files: export and backup. */
#include <errno.h>
#include <string.h>

#include "admin/describe.h"
#include "admin/runner.h"

static wsn_status fail_to_write(wsn_error *err)
{
    return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot write the export: %s", g_strerror(errno));
}

/* A result is written beside the stores, and must not cost them their history or their publishers.
 */
static wsn_status require_room(const wsn_store_usage *usage, int64_t bytes, wsn_error *err)
{
    if (bytes <= usage->spare_bytes)
        return WSN_OK;
    g_autofree char *lack =
        g_format_size_full((guint64)(bytes - usage->spare_bytes), G_FORMAT_SIZE_IEC_UNITS);
    return wsn_fail(err, WSN_STORE_UNAVAILABLE,
                    "the result would bring the broker's disk too near to disk.min_free_bytes: "
                    "free at least %s there, or lower that setting",
                    lack);
}

static wsn_status require_room_for_page(wsn_realm *realm, wsn_error *err)
{
    wsn_store_usage usage;
    WSN_TRY(wsn_archive_usage(wsn_realm_store(realm), &usage, err));
    return require_room(&usage, WSN_RUN_PAGE_BYTES, err);
}

static wsn_status write_line(wsn_run *run, FILE *file, json_t *adopted, wsn_error *err)
{
    g_autoptr(json_t) item = adopted;
    if (json_dumpf(item, file, JSON_COMPACT) != 0 || fputc('\n', file) == EOF)
        return fail_to_write(err);
    wsn_run_count(run, "exported", 1);
    return WSN_OK;
}

static wsn_status export_letters(wsn_run *run, wsn_realm *realm, const GArray *page, void *file,
                                 wsn_error *err)
{
    WSN_TRY(require_room_for_page(realm, err));
    for (guint i = 0; i < page->len; i++)
        WSN_TRY(write_line(
            run, file,
            wsn_describe_dead_letter(realm, &g_array_index(page, wsn_dead_letter, i), true), err));
    return WSN_OK;
}

static wsn_status export_messages(wsn_run *run, wsn_realm *realm, const GArray *page, void *file,
                                  wsn_error *err)
{
    WSN_TRY(require_room_for_page(realm, err));
    for (guint i = 0; i < page->len; i++)
        WSN_TRY(write_line(
            run, file,
            wsn_describe_publication(realm, &g_array_index(page, wsn_publication, i), true), err));
    return WSN_OK;
}

static wsn_status export_dead_of(wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    return wsn_run_over_dead(run, realm, export_letters, run->output, err);
}

static wsn_status export_history_of(wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    return wsn_run_over_history(run, realm, export_messages, run->output, err);
}

wsn_status wsn_run_export(wsn_run *run, wsn_error *err)
{
    const char *what = wsn_inquiry_text(&run->asked, "what");
    bool takes_dead = g_strcmp0(what, "dead") == 0;
    if (!takes_dead && g_strcmp0(what, "messages") != 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "the parameter \"what\" must be dead or messages");
    static const char *const only_for[2][5] = { { "resource", "letter", "before" },
                                                { "since", "until", "topic", "unmatched" } };
    for (const char *const *name = only_for[takes_dead]; *name; name++)
        if (wsn_inquiry_text(&run->asked, *name))
            return wsn_fail(err, WSN_BAD_REQUEST, "an export of %s cannot select by \"%s\"", what,
                            *name);

    g_autofree char *name = g_strconcat(what, ".jsonl", NULL);
    g_autofree char *path = NULL;
    WSN_TRY(wsn_run_path(run, name, &path, err));
    run->output = fopen(path, "we");
    if (!run->output)
        return fail_to_write(err);

    wsn_run_count(run, "exported", 0);
    wsn_status status =
        wsn_run_in_realms(run, takes_dead ? export_dead_of : export_history_of, err);
    if (fclose(run->output) != 0 && status == WSN_OK)
        status = fail_to_write(err);
    wsn_run_add_file(run, path, "application/jsonl");
    return status;
}

static wsn_status back_up(wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    wsn_store_usage usage;
    WSN_TRY(wsn_archive_usage(wsn_realm_store(realm), &usage, err));
    if (usage.is_in_memory && !wsn_inquiry_text(&run->asked, "realm")) {
        wsn_run_count(run, "realms_in_memory", 1);
        return WSN_OK;
    }
    WSN_TRY(require_room(&usage, usage.used_bytes - usage.reusable_bytes, err));

    g_autofree char *name = g_strconcat(wsn_realm_name(realm), ".db", NULL);
    g_autofree char *path = NULL;
    WSN_TRY(wsn_run_path(run, name, &path, err));
    if (wsn_archive_backup(wsn_realm_store(realm), path, wsn_run_progress(run), err) != WSN_OK)
        return wsn_error_prefix(err, "realm %s: ", wsn_realm_name(realm));
    wsn_run_add_file(run, path, "application/vnd.sqlite3");
    wsn_run_count(run, "realms", 1);
    return WSN_OK;
}

wsn_status wsn_run_backup(wsn_run *run, wsn_error *err)
{
    WSN_TRY(wsn_run_in_realms(run, back_up, err));
    if (json_array_size(run->files) == 0)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "every realm has `store = memory`, which has no backup");
    return WSN_OK;
}
