#include "e2e/admin_calls.h"

const char *admin_token(const test_daemon *daemon)
{
    return test_replace(test_read(test_text("%s/admin.token", daemon->data)), "\n", "");
}

const wire *admin_call(const test_daemon *daemon, const char *method, const char *target,
                       const char *form)
{
    return request(*target == '/' ? test_text("%s%s", daemon->admin_url, target) : target,
                   !form && g_str_equal(method, "POST") ? "" : form, .method = method,
                   .content_type = "application/x-www-form-urlencoded",
                   .headers = ARGS(test_text("Authorization: Bearer %s", admin_token(daemon))));
}

const wire *admin_read(const test_daemon *daemon, const char *target)
{
    const wire *reply = admin_call(daemon, "GET", target, NULL);
    assert_status(reply, 200);
    return reply;
}

static GPtrArray *step_into(const GPtrArray *values, const char *step)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < values->len; i++) {
        const json_t *value = values->pdata[i];
        for (size_t k = 0; k < json_array_size(value); k++)
            if (*step == '*' || g_str_equal(step, test_text("%zu", k)))
                g_ptr_array_add(found, json_array_get(value, k));
        if (json_object_get(value, step))
            g_ptr_array_add(found, json_object_get(value, step));
    }
    return found;
}

const char *json_at(const char *json, const char *path)
{
    json_t *root = json_loads(json, 0, NULL);
    if (!root)
        test_fail("not JSON: %s", json);
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_ptr_array_add(values, root);
    for (char **step = steps; *step && **step != '#'; step++) {
        g_autoptr(GPtrArray) outer = values;
        values = step_into(outer, *step);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++) {
        const json_t *value = values->pdata[i];
        g_autofree char *text = g_str_has_suffix(path, "#")
                                    ? g_strdup_printf("%zu", json_array_size(value))
                                : json_is_string(value) ? g_strdup(json_string_value(value))
                                                        : json_dumps(value, JSON_ENCODE_ANY);
        g_string_append_printf(out, "%s%s", i ? " " : "", text);
    }
    json_decref(root);
    return test_text("%s", out->str);
}

const char *id_in(const char *address)
{
    return strrchr(address, '/') + 1;
}

const char *output_of_success(run_result result)
{
    if (result.status != 0)
        test_fail("it exited with %d: %s", result.status, result.text);
    return result.output;
}

const char *make_dead_letters(const test_daemon *daemon, test_peer *consumer, const char *rest,
                              int count)
{
    for (int i = 0; i < count; i++)
        peer_next(consumer, .status = 400);
    const char *id = id_in(subscribe(daemon, peer_url(consumer), rest));
    publish_numbers(daemon, "news", 1, count);
    await_json(admin_get(daemon, "/api/resources/%s", id), "dead_letters", test_text("%d", count));
    return id;
}
