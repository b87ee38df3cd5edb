#include "api/remote_memo.h"

#include <errno.h>
#include <jansson.h>
#include <unistd.h>

#include "base/folder.h"

static char *text_of(const json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

wsn_status wsn_memo_load(wsn_memo *memo, const char *folder, const char *broker, const char *name,
                         wsn_error *err)
{
    if (!folder || !name)
        return WSN_OK;
    WSN_TRY(wsn_folder_make(folder, err));

    g_autofree char *label = g_uri_escape_string(name, NULL, false);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, broker, -1);
    memo->path = g_strdup_printf("%s/subscription-%s-%.12s.json", folder, label, digest);
    if (access(memo->path, F_OK) != 0 && errno == ENOENT)
        return WSN_OK;

    json_error_t failure;
    json_auto_t *object = json_load_file(memo->path, 0, &failure);
    if (!object)
        return wsn_fail(err, WSN_BAD_CONFIG, "%s: %s; remove it to subscribe afresh", memo->path,
                        failure.text);
    memo->broker.address = text_of(object, "broker");
    memo->pull_point.address = text_of(object, "pull_point");
    memo->pull_point.parameters = text_of(object, "parameters");
    memo->secret = text_of(object, "secret");
    memo->terms = text_of(object, "terms");
    memo->notes = text_of(object, "notes");
    return WSN_OK;
}

wsn_status wsn_memo_save(const wsn_memo *memo, wsn_error *err)
{
    if (!memo->path)
        return WSN_OK;
    json_auto_t *object =
        json_pack("{ss* ss* ss* ss* ss* ss*}", "broker", memo->broker.address, "pull_point",
                  memo->pull_point.address, "parameters", memo->pull_point.parameters, "secret",
                  memo->secret, "terms", memo->terms, "notes", memo->notes);
    g_autofree char *text = json_dumps(object, JSON_INDENT(2));
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(memo->path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 &error))
        return WSN_OK;
    return wsn_fail(err, WSN_STORE_UNAVAILABLE, "%s", error->message);
}

void wsn_memo_forget(const wsn_memo *memo)
{
    if (memo->path)
        unlink(memo->path);
}

void wsn_memo_clear(wsn_memo *memo)
{
    wsn_reference_clear(&memo->broker);
    wsn_reference_clear(&memo->pull_point);
    g_free(memo->path);
    g_free(memo->secret);
    g_free(memo->terms);
    g_free(memo->notes);
}
