/* Validation against the publishers' schemas, which stay in the shared folder. */
#include <libxml/catalog.h>
#include <libxml/xmlschemas.h>
#include <pthread.h>

#include "support/xml.h"

#define ENVELOPE "(/s11:Envelope | /s12:Envelope)"
#define HAS_STANDARD_BODY                                                                          \
    ENVELOPE "/*[last()]/*[self::s11:Fault or self::s12:Fault or "                                 \
             "starts-with(namespace-uri(), 'http://docs.oasis-open.org/')]"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static xmlSchema *strict_schema, *lax_schema;

static xmlSchema *load_schema(const char *name)
{
    g_autofree char *path = test_shared_path(name);
    g_autofree char *catalog = test_shared_path("standards/catalog.xml");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    xmlLoadCatalog(catalog);
    xmlSetExternalEntityLoader(xmlNoNetExternalEntityLoader);
    xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt(path);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    if (!schema)
        test_fail("cannot load %s", path);
    return schema;
}

static xmlSchema *schema_for(const wire *message)
{
    bool is_strict = xpath_count(message, HAS_STANDARD_BODY) > 0;
    xmlSchema **schema = is_strict ? &strict_schema : &lax_schema;
    pthread_mutex_lock(&lock);
    if (!*schema)
        *schema = load_schema(is_strict ? "standards/all.xsd" : "standards/all-lax.xsd");
    pthread_mutex_unlock(&lock);
    return *schema;
}

G_GNUC_PRINTF(2, 3) static void collect(void *problems, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(problems, format, arguments);
    va_end(arguments);
}

void assert_valid(const wire *message)
{
    if (message->body[0] != '<' || !strstr(message->body, "Envelope") ||
        xpath_count(message, ENVELOPE) == 0)
        return;
    xmlSchema *schema = schema_for(message);
    if (!schema)
        return;

    g_autoptr(GString) problems = g_string_new(NULL);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    xmlSchemaSetValidErrors(validator, collect, collect, problems);
    int result = xmlSchemaValidateDoc(validator, wire_doc(message));
    xmlSchemaFreeValidCtxt(validator);
    if (result != 0)
        test_fail("not valid by the standards' schemas: %s%s", problems->str, message->body);
}
