/* The latest message of a topic. */
#include "engine/intake.h"

typedef struct {
    wsn_topic *topic;
    wsn_done done;
} asking;

static void on_answer(void *context, const wsn_error *err, void *message)
{
    asking *job = context;
    if (!err && !message)
        wsn_done_failf(job->done, WSN_NO_CURRENT_MESSAGE,
                       "nothing has been published on %.200s; ask again after a Notify",
                       wsn_topic_key(job->topic));
    else
        wsn_done_finish(job->done, err, message);
    wsn_topic_unref(job->topic);
    g_free(job);
}

static wsn_status find_topic(wsn_realm *realm, const wsn_principal *caller,
                             const wsn_expression *expression, wsn_topic **out, wsn_error *err)
{
    g_autoptr(wsn_profile) profile = wsn_realm_ref_profile(realm);
    g_autoptr(wsn_pattern) pattern = NULL;
    WSN_TRY(wsn_realm_check_expression(profile, expression, WSN_INVALID_TOPIC_EXPRESSION, err));
    WSN_TRY(wsn_pattern_parse(expression, profile->topics, &pattern, err));
    const wsn_topic *topic = wsn_pattern_topic(pattern);
    if (!topic)
        return wsn_fail(err, WSN_MULTIPLE_TOPICS,
                        "\"%.200s\" could select several topics; name just one", expression->text);
    WSN_TRY(wsn_realm_require(realm, profile, caller, WSN_MAY_SUBSCRIBE, topic, err));
    WSN_TRY(wsn_topic_set_admit(profile->topics, topic, err));
    *out = wsn_topic_ref(topic);
    return WSN_OK;
}

void wsn_realm_get_current(wsn_realm *realm, const wsn_principal *caller,
                           const wsn_expression *expression, wsn_done done)
{
    wsn_topic *topic = NULL;
    wsn_error err;
    if (find_topic(realm, caller, expression, &topic, &err) != WSN_OK) {
        wsn_done_fail(done, &err);
        return;
    }
    asking *job = g_new(asking, 1);
    *job = (asking){ topic, done };
    wsn_store_get_current(realm->store, wsn_topic_key(topic),
                          (wsn_done){ .fn = on_answer, .context = job });
}
