#include "upstream/notes.h"

#include <jansson.h>

#include "engine/manage.h"

enum {
    RETRY_MS = 1000
};

/* It outlives notes that are freed meanwhile. */
typedef struct {
    wsn_notes *notes;
    char *text;
} writing;

struct wsn_notes {
    wsn_realm *realm;
    wsn_loop *loop;
    wsn_id id;
    json_t *texts;
    bool has_changed;
    writing *writing;
    wsn_timer *retry;
    wsn_task_fn on_saved;
    void *context;
};

static wsn_status edit(wsn_resource *draft, void *context, wsn_error *err G_GNUC_UNUSED)
{
    const writing *write = context;
    g_free(draft->notes);
    draft->notes = g_strdup(write->text);
    return WSN_OK;
}

static void on_written(void *context, const wsn_error *err, void *changed)
{
    writing *write = context;
    wsn_notes *notes = write->notes;
    wsn_resource_unref(changed);
    free(write->text);
    g_free(write);
    if (!notes)
        return;

    bool must_repeat = err && wsn_error_status(err) == WSN_UNAVAILABLE;
    notes->writing = NULL;
    notes->has_changed |= must_repeat;
    if (notes->has_changed)
        wsn_timer_start(notes->retry, must_repeat ? RETRY_MS : 0);
    else
        notes->on_saved(notes->context);
}

static void save(void *context)
{
    wsn_notes *notes = context;
    if (notes->writing || !notes->has_changed)
        return;

    notes->has_changed = false;
    notes->writing = g_new(writing, 1);
    *notes->writing = (writing){ notes, json_dumps(notes->texts, JSON_COMPACT) };
    wsn_realm_change(notes->realm, WSN_OPERATOR, &notes->id, edit, notes->writing,
                     (wsn_done){ notes->loop, on_written, notes->writing });
}

wsn_notes *wsn_notes_new(wsn_realm *realm, wsn_loop *loop, const wsn_resource *registration,
                         wsn_task_fn on_saved, void *context)
{
    wsn_notes *notes = g_new(wsn_notes, 1);
    *notes = (wsn_notes){
        .realm = realm,
        .loop = loop,
        .id = registration->id,
        .texts = registration->notes ? json_loads(registration->notes, 0, NULL) : NULL,
        .retry = wsn_timer_new(loop, save, notes),
        .on_saved = on_saved,
        .context = context,
    };
    if (!json_is_array(notes->texts)) {
        json_decref(notes->texts);
        notes->texts = json_array();
    }
    return notes;
}

void wsn_notes_free(wsn_notes *notes)
{
    if (notes->writing)
        notes->writing->notes = NULL;
    wsn_timer_free(notes->retry);
    json_decref(notes->texts);
    g_free(notes);
}

const char *wsn_notes_get(const wsn_notes *notes, size_t index)
{
    return json_string_value(json_array_get(notes->texts, index));
}

void wsn_notes_set(wsn_notes *notes, size_t index, const char *text)
{
    while (json_array_size(notes->texts) <= index)
        json_array_append_new(notes->texts, json_null());
    json_array_set_new(notes->texts, index, text ? json_string(text) : json_null());
    notes->has_changed = true;
    save(notes);
}

bool wsn_notes_are_saved(const wsn_notes *notes)
{
    return !notes->writing && !notes->has_changed;
}
