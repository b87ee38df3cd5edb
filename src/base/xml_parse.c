#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>
#include <string.h>

#include "base/xml.h"

/* HUGE, because without it libxml2 cuts long text short; our own limits replace its ones. NOENT is
 * safe because no DTD gets as far as declaring an entity. */
#define PARSE_FLAGS                                                                                \
    (XML_PARSE_HUGE | XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_NOCDATA | XML_PARSE_COMPACT |  \
     XML_PARSE_BIG_LINES)

enum {
    /* libxml2 checks a start tag in quadratic time, so these are enforced while it is read. */
    MAX_ATTRIBUTES = 1024,
    MAX_BINDINGS = 512,
    SLOTS_PER_ATTRIBUTE = 5,

    /* A namespace's name is written once, and may be compared for every element. */
    MAX_URI_BYTES = 2048,

    /* Up to here, even a document that is one start tag is quick, so it goes in as one piece. */
    SMALL_BYTES = 16 * 1024,
    MAX_DICTIONARY_BYTES = 256 * 1024,
};

typedef struct {
    xmlParserCtxt *parser;
    const char *unread;
    size_t unread_bytes;
    unsigned max_depth;
    size_t max_nodes, node_count;
    bool keeps_beginning, is_cut;
    wsn_status status;
    wsn_error *err;
    bool makes_tree;
    unsigned depth;
} parsing;

static void free_parser(void *parser)
{
    xmlFreeParserCtxt(parser);
}

static GPrivate thread_parser = G_PRIVATE_INIT(free_parser);

static void note_failure(parsing *job, wsn_reason reason, const char *cause)
{
    if (job->status == WSN_OK)
        job->status =
            wsn_fail(job->err, reason, "line %d, column %d: %s", xmlSAX2GetLineNumber(job->parser),
                     xmlSAX2GetColumnNumber(job->parser), cause);
}

static void note_excess(parsing *job, size_t limit, const char *what)
{
    g_autofree char *cause = g_strdup_printf("more than the limit of %zu %s", limit, what);
    note_failure(job, WSN_TOO_LARGE, cause);
}

static void check_start_tag(parsing *job, int attribute_count)
{
    if (attribute_count > MAX_ATTRIBUTES)
        note_excess(job, MAX_ATTRIBUTES, "attributes on one element");
    if (job->parser->nsNr / 2 > MAX_BINDINGS)
        note_excess(job, MAX_BINDINGS, "namespace declarations in scope");
}

static void check_bindings(parsing *job, int count, const xmlChar **prefixes_and_uris)
{
    for (int i = 0; i < count; i++) {
        const char *uri = (const char *)prefixes_and_uris[2 * i + 1];
        if (uri && strlen(uri) > MAX_URI_BYTES)
            note_excess(job, MAX_URI_BYTES, "bytes in the name of a namespace");
    }
}

/* Stops the parser and says no, after a failure or if the nodes are too many. */
static bool admit_nodes(parsing *job, int count)
{
    job->node_count += (size_t)count;
    job->is_cut = job->max_nodes && job->node_count > job->max_nodes;
    if (job->is_cut && !job->keeps_beginning)
        note_excess(job, job->max_nodes, "elements and attributes");
    if (job->status == WSN_OK && !job->is_cut)
        return true;
    xmlStopParser(job->parser);
    return false;
}

static void on_comment(void *context, const xmlChar *text)
{
    if (admit_nodes(((xmlParserCtxt *)context)->_private, 1))
        xmlSAX2Comment(context, text);
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *text)
{
    if (admit_nodes(((xmlParserCtxt *)context)->_private, 1))
        xmlSAX2ProcessingInstruction(context, target, text);
}

static void on_element(void *context, const xmlChar *name, const xmlChar *prefix,
                       const xmlChar *uri, int binding_count, const xmlChar **bindings,
                       int attribute_count, int defaulted_count, const xmlChar **attributes)
{
    xmlParserCtxt *parser = context;
    parsing *job = parser->_private;
    check_start_tag(job, attribute_count);
    check_bindings(job, binding_count, bindings);
    if (++job->depth > job->max_depth)
        note_excess(job, job->max_depth, "levels of nesting");
    if (admit_nodes(job, 1 + attribute_count + binding_count) && job->makes_tree)
        xmlSAX2StartElementNs(parser, name, prefix, uri, binding_count, bindings, attribute_count,
                              defaulted_count, attributes);
}

static void on_element_end(void *context, const xmlChar *name, const xmlChar *prefix,
                           const xmlChar *uri)
{
    parsing *job = ((xmlParserCtxt *)context)->_private;
    job->depth--;
    if (job->makes_tree)
        xmlSAX2EndElementNs(context, name, prefix, uri);
}

static void on_dtd(void *context, const xmlChar *name G_GNUC_UNUSED,
                   const xmlChar *public_id G_GNUC_UNUSED, const xmlChar *system_id G_GNUC_UNUSED)
{
    xmlParserCtxt *parser = context;
    note_failure(parser->_private, WSN_BAD_REQUEST, "a DTD is not allowed; remove the DOCTYPE");
    xmlStopParser(parser);
}

static void on_error(void *context, xmlError *error)
{
    /* An odd namespace name or a repeated xml:id leaves the meaning clear. */
    if (error->level == XML_ERR_WARNING || error->code == XML_WAR_NS_URI ||
        error->domain == XML_FROM_VALID)
        return;
    /* libxml2 calls plain text and JSON empty. */
    bool is_other_text = error->code == XML_ERR_DOCUMENT_EMPTY;
    g_autofree char *message = g_strdup(is_other_text    ? "it does not begin with an element"
                                        : error->message ? error->message
                                                         : "");
    g_autofree char *cause =
        g_strconcat("malformed XML: ", g_strchomp(g_strdelimit(message, "\n", ' ')), NULL);
    note_failure(context, WSN_BAD_REQUEST, cause);
}

static int read_more(void *context, char *buffer, int room)
{
    parsing *job = context;
    /* The array of attributes doubles, so a third of its room is a count that has been passed. */
    check_start_tag(job, job->parser->maxatts / SLOTS_PER_ATTRIBUTE / 3);
    if (job->status != WSN_OK)
        return 0;
    size_t count = MIN(job->unread_bytes, (size_t)room);
    memcpy(buffer, job->unread, count);
    job->unread += count;
    job->unread_bytes -= count;
    return (int)count;
}

static xmlParserCtxt *get_parser(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    xmlParserCtxt *parser = g_private_get(&thread_parser);
    if (parser)
        return parser;
    pthread_once(&once, xmlInitParser);
    parser = xmlNewParserCtxt();
    parser->sax->startElementNs = on_element;
    parser->sax->endElementNs = on_element_end;
    parser->sax->comment = on_comment;
    parser->sax->processingInstruction = on_instruction;
    parser->sax->internalSubset = on_dtd;
    g_private_set(&thread_parser, parser);
    return parser;
}

static xmlDoc *parse_at_once(parsing *job)
{
    xmlCtxtResetPush(job->parser, NULL, 0, NULL, NULL);
    xmlCtxtUseOptions(job->parser, PARSE_FLAGS);
    xmlParseChunk(job->parser, job->unread, (int)job->unread_bytes, 1);
    return g_steal_pointer(&job->parser->myDoc);
}

static xmlDoc *parse_in_pieces(parsing *job, const char *encoding)
{
    job->parser->progressive = 0;
    return xmlCtxtReadIO(job->parser, read_more, NULL, job, NULL, encoding,
                         PARSE_FLAGS | (encoding ? XML_PARSE_IGNORE_ENC : 0));
}

static xmlDoc *parse(parsing *job, const char *encoding)
{
    /* Anything else has a BOM or is UTF-16, and so states its own encoding. */
    const char *start = job->unread;
    bool starts_in_ascii = job->unread_bytes > 1 && start[0] && start[1] && !(start[0] & 0x80);
    /* Clients say UTF-8 out of habit, so a declaration in the document weighs more. */
    if (!starts_in_ascii || (encoding && xmlParseCharEncoding(encoding) == XML_CHAR_ENCODING_UTF8))
        encoding = NULL;
    /* The push parser is the faster, but leaves the line ends of a CDATA section unnormalised. */
    if (starts_in_ascii && !encoding && job->unread_bytes <= SMALL_BYTES &&
        !memmem(start, job->unread_bytes, "<![", strlen("<![")))
        return parse_at_once(job);
    return parse_in_pieces(job, encoding);
}

/* Without `out` no element is made, and libxml2 then drops the text as well. */
wsn_status wsn_xml_parse(const char *bytes, size_t size, const wsn_xml_options *options,
                         xmlDoc **out, wsn_error *err)
{
    if (size == 0)
        return wsn_fail(err, WSN_BAD_REQUEST, "malformed XML: the document is empty");
    unsigned max_depth = options && options->max_depth ? options->max_depth : WSN_XML_MAX_DEPTH;
    parsing job = { .parser = get_parser(),
                    .unread = bytes,
                    .unread_bytes = size,
                    .max_depth = MIN(max_depth, WSN_XML_MAX_DEPTH),
                    .max_nodes = options ? options->max_nodes : 0,
                    .keeps_beginning = options && options->keeps_beginning,
                    .err = err,
                    .makes_tree = out != NULL };
    job.parser->_private = &job;

    /* Encoding errors reach only the thread's handler, which may be the host's. */
    xmlStructuredErrorFunc host_handler = xmlStructuredError;
    void *host_context = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(&job, (xmlStructuredErrorFunc)on_error);
    g_autoptr(xmlDoc) doc = parse(&job, options ? options->encoding : NULL);
    xmlSetStructuredErrorFunc(host_context, host_handler);

    bool has_ended = job.is_cut || (job.parser->wellFormed && job.depth == 0);
    if (!doc || !has_ended || (out && !xmlDocGetRootElement(doc)))
        note_failure(&job, WSN_BAD_REQUEST, "malformed XML: the document is incomplete");

    /* Only a parser that has had an easy time is kept: the others hold memory or odd state. */
    if (job.status != WSN_OK || job.is_cut || size > SMALL_BYTES ||
        (job.parser->options & XML_PARSE_IGNORE_ENC) ||
        xmlDictGetUsage(job.parser->dict) > MAX_DICTIONARY_BYTES)
        g_private_replace(&thread_parser, NULL);
    if (job.status == WSN_OK && out)
        *out = g_steal_pointer(&doc);
    return job.status;
}

wsn_status wsn_xml_check(const char *bytes, size_t size, const wsn_xml_options *options,
                         wsn_error *err)
{
    return wsn_xml_parse(bytes, size, options, NULL, err);
}
