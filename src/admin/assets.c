/* The files of src/admin/assets, built into the program. */
#include <string.h>

#include "admin/routes.h"

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n.local " #symbol "\n" #symbol ":\n"                             \
            ".incbin \"src/admin/assets/" file "\"\n.byte 0\n.popsection");                        \
    extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(openapi_json, "openapi.json");

static const struct {
    const char *name, *type, *text;
} assets[] = {
    { "openapi.json", "application/json", openapi_json },
};

wsn_status wsn_route_asset(wsn_inquiry *request, wsn_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
        if (strcmp(assets[i].name, request->argument) == 0) {
            wsn_inquiry_reply(request, 200, assets[i].type, NULL, assets[i].text,
                              strlen(assets[i].text));
            return WSN_OK;
        }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                    "there is nothing at /%.200s; /openapi.json lists the paths",
                    request->argument);
}
