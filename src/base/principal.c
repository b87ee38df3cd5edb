#include "base/principal.h"

bool wsn_principal_is_stranger(const wsn_principal *principal)
{
    return principal->trust == WSN_TRUST_REMOTE && !principal->identity;
}

wsn_principal wsn_principal_copy(const wsn_principal *principal)
{
    wsn_principal copy = *principal;
    copy.identity = g_strdup(principal->identity);
    copy.address = g_strdup(principal->address);
    return copy;
}

void wsn_principal_clear(wsn_principal *principal)
{
    g_free((char *)principal->identity);
    g_free((char *)principal->address);
    *principal = (wsn_principal){ 0 };
}
