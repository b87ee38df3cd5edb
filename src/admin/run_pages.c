/* Walks a job through the realms, dead letters or history that its parameters select. */
#include "admin/runner.h"

static const wsn_page_limit page_limit = { 500, WSN_RUN_PAGE_BYTES };

static wsn_status check_letter(const wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    const char *number = wsn_inquiry_text(&run->asked, "letter");
    g_autoptr(GArray) letter = NULL;
    return number ? wsn_admin_dead_letter(realm, number, &letter, err) : WSN_OK;
}

wsn_status wsn_run_in_realms(wsn_run *run, wsn_realm_job_fn visit, wsn_error *err)
{
    /* A dead letter's number means something only within one realm. */
    if (wsn_inquiry_text(&run->asked, "realm") || wsn_inquiry_text(&run->asked, "letter")) {
        wsn_realm *realm = NULL;
        WSN_TRY(wsn_inquiry_realm(&run->asked, &realm, err));
        WSN_TRY(check_letter(run, realm, err));
        return visit(run, realm, err);
    }
    const GPtrArray *realms = run->asked.admin->realms;
    for (guint i = 0; i < realms->len; i++)
        WSN_TRY(visit(run, realms->pdata[i], err));
    return WSN_OK;
}

wsn_status wsn_run_select_dead(const wsn_run *run, wsn_dead_selection *selection, char **label,
                               wsn_error *err)
{
    *selection = (wsn_dead_selection){ 0 };
    WSN_TRY(wsn_inquiry_number(&run->asked, "letter", &selection->first, err));
    WSN_TRY(wsn_inquiry_time(&run->asked, "before", &selection->buried_before_ms, err));
    if (wsn_inquiry_text(&run->asked, "before"))
        selection->buried_before_ms = MAX(selection->buried_before_ms, 1);
    WSN_TRY(wsn_admin_dead_label(run->asked.admin, wsn_inquiry_text(&run->asked, "resource"), label,
                                 err));
    selection->last = selection->first;
    selection->label = *label;
    return WSN_OK;
}

wsn_status wsn_run_over_dead(wsn_run *run, wsn_realm *realm, wsn_page_fn visit, void *context,
                             wsn_error *err)
{
    wsn_store *store = wsn_realm_store(realm);
    wsn_dead_selection selection;
    g_autofree char *label = NULL;
    wsn_dead_tally tally;
    WSN_TRY(wsn_run_select_dead(run, &selection, &label, err));
    WSN_TRY(wsn_archive_count_dead(store, &selection, &tally, err));
    run->total += tally.count;

    /* Letters that are redelivered and die again must not be met a second time. */
    for (selection.last = tally.last; tally.count > 0 && selection.first <= selection.last;) {
        g_autoptr(GArray) page = NULL;
        WSN_TRY(wsn_archive_list_dead(store, &selection, page_limit, &page, err));
        if (page->len == 0)
            break;
        selection.first = g_array_index(page, wsn_dead_letter, page->len - 1).id + 1;
        WSN_TRY(visit(run, realm, page, context, err));
        WSN_TRY(wsn_run_advance(run, page->len, err));
    }
    return WSN_OK;
}

/* Sets the selection's `before`, so that the job does not chase new publications. */
static wsn_status fix_end(wsn_store *store, wsn_history_selection *selection, wsn_error *err)
{
    wsn_history_selection backwards = *selection;
    backwards.newest_first = true;
    g_autoptr(GArray) last = NULL;
    WSN_TRY(wsn_archive_list_history(store, &backwards, (wsn_page_limit){ 1, 1 }, &last, err));
    selection->before = last->len ? g_array_index(last, wsn_publication, 0).position + 1 : 1;
    return WSN_OK;
}

wsn_status wsn_run_over_history(wsn_run *run, wsn_realm *realm, wsn_page_fn visit, void *context,
                                wsn_error *err)
{
    wsn_store *store = wsn_realm_store(realm);
    wsn_history_selection selection = { 0 };
    g_autoptr(wsn_topic) topic = NULL;
    WSN_TRY(wsn_inquiry_history(&run->asked, realm, &selection, &topic, err));
    WSN_TRY(fix_end(store, &selection, err));

    for (;;) {
        g_autoptr(GArray) page = NULL;
        WSN_TRY(wsn_archive_list_history(store, &selection, page_limit, &page, err));
        if (page->len == 0)
            return WSN_OK;
        selection.after = g_array_index(page, wsn_publication, page->len - 1).position;

        /* An estimate: the rest is taken to be as dense as this page. */
        double span =
            (double)(selection.after - g_array_index(page, wsn_publication, 0).position + 1);
        run->total = run->done + page->len +
                     (int64_t)((double)(selection.before - 1 - selection.after) * page->len / span);
        WSN_TRY(visit(run, realm, page, context, err));
        WSN_TRY(wsn_run_advance(run, page->len, err));
    }
}
