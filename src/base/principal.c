#include "base/principal.h"

wsn_principal wsn_principal_copy(const wsn_principal *principal)
{
    return (wsn_principal){ principal->trust, g_strdup(principal->identity),
                            g_strdup(principal->address) };
}

void wsn_principal_clear(wsn_principal *principal)
{
    g_free((char *)principal->identity);
    g_free((char *)principal->address);
    *principal = (wsn_principal){ 0 };
}
