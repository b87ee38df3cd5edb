#include "soap/target.h"

static wsn_id read_id(const char *text)
{
    wsn_id_text copy = { 0 };
    size_t length = strcspn(text, "/?#");
    wsn_id id;
    if (length < sizeof copy.text && wsn_id_parse(memcpy(copy.text, text, length), &id))
        return id;
    return (wsn_id){ 0 };
}

/* What follows `folder` and a slash in `text`, or NULL. */
static const char *after_folder(const char *text, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(text, folder, length) == 0 && text[length] == '/' ? text + length + 1 : NULL;
}

wsn_target wsn_target_from_path(const char *text)
{
    const char *id = after_folder(text, WSN_PUBLISH_FOLDER);
    if (id)
        return (wsn_target){ WSN_AT_SECRET, WSN_REGISTRATION, read_id(id) };

    for (wsn_resource_kind kind = WSN_SUBSCRIPTION; kind <= WSN_REGISTRATION; kind++) {
        id = after_folder(text, wsn_resource_folder(kind));
        if (id)
            return (wsn_target){ WSN_AT_RESOURCE, kind, read_id(id) };
    }
    return (wsn_target){ 0 };
}

wsn_target wsn_target_from_url(const char *url)
{
    size_t length = strcspn(url, "?#");
    if (length > 0 && url[length - 1] == '/')
        length--;
    const char *last = memrchr(url, '/', length);
    const char *before = last ? memrchr(url, '/', (size_t)(last - url)) : NULL;
    wsn_target target = before ? wsn_target_from_path(before + 1) : (wsn_target){ 0 };

    /* A proxy's address may well end in publish/NotificationBroker. */
    return wsn_id_is_set(&target.id) ? target : (wsn_target){ 0 };
}

wsn_target wsn_target_from_id(const char *text)
{
    return (wsn_target){ WSN_AT_RESOURCE, WSN_SUBSCRIPTION, read_id(text) };
}

wsn_status wsn_target_merge(wsn_target *target, wsn_target other, wsn_error *err)
{
    if (target->place == WSN_AT_BROKER) {
        *target = other;
        return WSN_OK;
    }
    if (target->place != other.place || target->kind != other.kind || !wsn_id_is_set(&target->id) ||
        !wsn_id_is_set(&other.id) || wsn_id_equal(&target->id, &other.id))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "the address, headers and body of the request name more than one %s: name one",
                    wsn_resource_noun(target->kind));
}
