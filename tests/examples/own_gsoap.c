/* What a host with generated gSOAP code of its own defines, under the names that ours has too. */
#include <stdlib.h>

extern void soap_free(void *soap);

const struct {
    const char *id, *ns, *in, *out;
} namespaces[] = { { 0 } };

#define NEVER_FOR_LIBWSN(name)                                                                     \
    void name(void)                                                                                \
    {                                                                                              \
        abort();                                                                                   \
    }

NEVER_FOR_LIBWSN(soap_serve)
NEVER_FOR_LIBWSN(soap_serve_request)
NEVER_FOR_LIBWSN(soap_faultcode)
NEVER_FOR_LIBWSN(soap_faultsubcode)
NEVER_FOR_LIBWSN(soap_faultstring)
NEVER_FOR_LIBWSN(soap_faultdetail)
NEVER_FOR_LIBWSN(soap_fault_string)
NEVER_FOR_LIBWSN(soap_fault_subcode)
NEVER_FOR_LIBWSN(soap_fault_detail)
NEVER_FOR_LIBWSN(soap_check_faultsubcode)
NEVER_FOR_LIBWSN(soap_check_faultdetail)
NEVER_FOR_LIBWSN(soap_getelement)
NEVER_FOR_LIBWSN(soap_putelement)
NEVER_FOR_LIBWSN(soap_markelement)
NEVER_FOR_LIBWSN(soap_dupelement)
NEVER_FOR_LIBWSN(soap_delelement)
NEVER_FOR_LIBWSN(soap_getheader)
NEVER_FOR_LIBWSN(soap_putheader)
NEVER_FOR_LIBWSN(soap_getfault)
NEVER_FOR_LIBWSN(soap_putfault)
NEVER_FOR_LIBWSN(soap_serializeheader)
NEVER_FOR_LIBWSN(soap_serializefault)

__attribute__((constructor)) static void use_own_runtime(void)
{
    soap_free(NULL);
}
