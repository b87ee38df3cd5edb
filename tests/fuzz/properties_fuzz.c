/* The syntax of the .cfg files: whatever it yields is UTF-8, and has a place. */
#include "config/properties.h"
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(wsn_findings) findings = wsn_findings_new();
    g_autoptr(GPtrArray) properties =
        wsn_properties_parse((const char *)data, size, "a.cfg", findings);
    for (guint i = 0; i < properties->len; i++) {
        const wsn_property *property = properties->pdata[i];
        g_assert(g_utf8_validate(property->key, -1, NULL));
        g_assert(g_utf8_validate(property->value, -1, NULL));
        g_assert(g_str_has_prefix(property->place, "a.cfg:"));
    }

    wsn_error err;
    bool is_clean = succeeds(wsn_findings_report(findings, &(wsn_log){ 0 }, &err), &err);
    g_assert(is_clean == (wsn_findings_error_count(findings) == 0));
    return 0;
}
