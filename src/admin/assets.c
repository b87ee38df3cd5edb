/* The files of src/admin/assets, built into the program. */
#include <string.h>

#include "admin/routes.h"

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_json "application/json"
#define TYPE_svg "image/svg+xml"

/* clang-format off */
#define EACH_FILE(X) \
    X(openapi, json) X(index, html) X(console, css) X(icon, svg) \
    X(api, js) X(chart, js) X(dead, js) X(dialog, js) X(dom, js) X(format, js) X(jobs, js) \
    X(list, js) X(main, js) X(messages, js) X(overview, js) X(page, js) X(publish, js) \
    X(resource, js) X(resources, js) X(session, js) X(status, js) X(topics, js) X(widgets, js)
/* clang-format on */

#define EMBED(name, ending)                                                                        \
    __asm__(".pushsection .rodata\n.local asset_" #name "\nasset_" #name ":\n"                     \
            ".incbin \"src/admin/assets/" #name "." #ending "\"\n.byte 0\n.popsection");           \
    extern const char asset_##name[] __attribute__((visibility("hidden")));
#define ROW(name, ending) { #name "." #ending, TYPE_##ending, asset_##name },

EACH_FILE(EMBED)

static const struct {
    const char *name, *type, *text;
} assets[] = { EACH_FILE(ROW) };

wsn_status wsn_route_asset(wsn_inquiry *request, wsn_error *err)
{
    const char *name = *request->argument ? request->argument : "index.html";
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
        if (strcmp(assets[i].name, name) == 0) {
            wsn_inquiry_reply(request, 200, assets[i].type, NULL, assets[i].text,
                              strlen(assets[i].text));
            return WSN_OK;
        }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "there is nothing at /%.200s; /openapi.json lists the paths", name);
}
