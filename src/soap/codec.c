#include "soap/codec.h"

#include <limits.h>

#include "soap/names.h"

#include <namespaces.inc>

/* An outline that grew beyond this gives its memory back. */
enum {
    KEPT_OUTLINE_BYTES = 64 * 1024
};

typedef struct {
    struct soap *reader, *writer;
    wsn_outline outline;
    size_t read_bytes;
    bool is_streaming;
} codec;

static void free_outline(wsn_outline *outline)
{
    g_string_free(outline->text, TRUE);
    g_ptr_array_unref(outline->nodes);
}

static wsn_outline new_outline(void)
{
    return (wsn_outline){ g_string_new(NULL), g_ptr_array_new() };
}

static void free_codec(void *data)
{
    codec *self = data;
    soap_end(self->reader);
    soap_free(self->reader);
    soap_free(self->writer);
    free_outline(&self->outline);
    g_free(self);
}

static GPrivate thread_codec = G_PRIVATE_INIT(free_codec);

static size_t receive_outline(struct soap *soap, char *buffer, size_t size)
{
    (void)soap;
    codec *self = g_private_get(&thread_codec);
    size_t count = MIN(size, self->outline.text->len - self->read_bytes);
    memcpy(buffer, self->outline.text->str + self->read_bytes, count);
    self->read_bytes += count;
    return count;
}

static int send_to_string(struct soap *soap, const char *bytes, size_t size)
{
    g_string_append_len(soap->user, bytes, (gssize)size);
    return SOAP_OK;
}

static codec *this_codec(void)
{
    codec *self = g_private_get(&thread_codec);
    if (self)
        return self;

    self = g_new0(codec, 1);
    self->outline = new_outline();
    self->reader = soap_new1(SOAP_ENC_PLAIN | SOAP_XML_TREE);
    self->reader->frecv = receive_outline;
    self->reader->maxoccurs = INT_MAX;

    /* Canonical output declares only the prefixes that it uses, so payloads inherit few. */
    self->writer = soap_new1(SOAP_ENC_PLAIN | SOAP_XML_TREE | SOAP_XML_CANONICAL | SOAP_XML_NOTYPE |
                             SOAP_C_UTFSTRING);
    self->writer->fsend = send_to_string;
    g_private_set(&thread_codec, self);
    return self;
}

static struct soap *begin_writing(GString *out, short version)
{
    struct soap *soap = this_codec()->writer;
    soap->user = out;
    soap_set_version(soap, version);
    soap->encodingStyle = NULL;
    soap_begin_send(soap);
    return soap;
}

/* Writing to a string cannot fail, so the steps before this one go unchecked. */
static void end_writing(struct soap *soap)
{
    soap_end_send(soap);
    g_assert(soap->error == SOAP_OK);
    soap_end(soap);
}

static void write_header(struct soap *soap, const char *blocks)
{
    soap_element_begin_out(soap, "SOAP-ENV:Header", 0, NULL);
    soap_send(soap, blocks);
    soap_element_end_out(soap, "SOAP-ENV:Header");
}

static void write_body(struct soap *soap, const wsn_outgoing *outgoing)
{
    if (outgoing->wrapper) {
        soap_send3(soap, "<bw:", outgoing->wrapper, " xmlns:bw=\"" WSN_NS_WSNT_WSDL "\">");
    }
    if (outgoing->type == SOAP_TYPE_SOAP_ENV__Fault)
        soap_out_SOAP_ENV__Fault(soap, "SOAP-ENV:Fault", 0, outgoing->value, NULL);
    else
        soap_putelement(soap, outgoing->value, NULL, 0, outgoing->type);
    if (outgoing->wrapper)
        soap_send3(soap, "</bw:", outgoing->wrapper, ">");
}

void wsn_codec_write(GString *out, const wsn_outgoing *outgoing)
{
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    struct soap *soap = begin_writing(out, outgoing->version == WSN_SOAP_12 ? 2 : 1);
    soap_envelope_begin_out(soap);
    if (outgoing->header && *outgoing->header)
        write_header(soap, outgoing->header);
    soap_body_begin_out(soap);
    write_body(soap, outgoing);
    soap_body_end_out(soap);
    soap_envelope_end_out(soap);
    end_writing(soap);
}

void wsn_codec_write_fault_detail(GString *out, const char *tag,
                                  const struct wsbf__BaseFaultType *detail)
{
    struct soap *soap = begin_writing(out, 1);
    soap_out_wsbf__BaseFaultType(soap, tag, 0, detail, NULL);
    end_writing(soap);
}

const char *wsn_codec_content_type(wsn_soap_version version)
{
    return version == WSN_SOAP_12 ? "application/soap+xml; charset=utf-8"
                                  : "text/xml; charset=utf-8";
}

wsn_outline *wsn_codec_outline(void)
{
    wsn_outline *outline = &this_codec()->outline;
    if (outline->text->len > KEPT_OUTLINE_BYTES) {
        free_outline(outline);
        *outline = new_outline();
    }
    g_string_truncate(outline->text, 0);
    g_ptr_array_set_size(outline->nodes, 0);
    return outline;
}

/* Beginning and ending a message makes gSOAP sweep its tables of ids, which takes ten times as long
 * as reading an outline. Outlines have no ids, so they are read as the elements of one message
 * without an envelope, which is begun anew only after one was not read to its end. */
static void begin_stream(struct soap *soap)
{
    soap_end(soap);
    soap_begin(soap);
    soap_begin_recv(soap);
    soap->version = 0;
}

/* The skeleton calls this in place of soap_end_recv(): see gen/rules.mk. */
int wsn_codec_end_outline(struct soap *soap)
{
    (void)soap;
    return SOAP_OK;
}

bool wsn_codec_dispatch(void *user)
{
    codec *self = this_codec();
    struct soap *soap = self->reader;
    self->read_bytes = 0;
    if (!self->is_streaming)
        begin_stream(soap);
    soap->user = user;
    soap->error = SOAP_OK;
    soap->count = 0;

    bool handled = soap_serve_request(soap) == SOAP_STOP;
    self->is_streaming = handled && self->read_bytes == self->outline.text->len &&
                         soap->bufidx == soap->buflen && !soap->ahead && !soap->peeked;
    soap_dealloc(soap, NULL);
    return handled;
}

/* The serializers of wsn_open, which the generated code calls. */

void soap_default_wsnd__Open(struct soap *soap, struct wsn_open *value)
{
    (void)soap;
    *value = (struct wsn_open){ 0 };
}

void soap_serialize_wsnd__Open(struct soap *soap, const struct wsn_open *value)
{
    (void)soap;
    (void)value;
}

int soap_out_wsnd__Open(struct soap *soap, const char *tag, int id, const struct wsn_open *value,
                        const char *type)
{
    (void)id;
    (void)type;
    if (value->is_nil)
        return soap_element_nil(soap, tag);
    if (value->element)
        return soap_send(soap, value->element);
    if (!value->content)
        return SOAP_OK;

    soap_element_begin_out(soap, tag, 0, NULL);
    soap_send(soap, value->content);
    return soap_element_end_out(soap, tag);
}

struct wsn_open *soap_in_wsnd__Open(struct soap *soap, const char *tag, struct wsn_open *value,
                                    const char *type)
{
    (void)type;
    if (soap_element_begin_in(soap, tag, 0, NULL) != SOAP_OK)
        return NULL;
    size_t index = strtoul(soap_value(soap), NULL, 10);
    if (soap_element_end_in(soap, tag) != SOAP_OK)
        return NULL;

    if (!value)
        value = soap_malloc(soap, sizeof *value);
    GPtrArray *nodes = this_codec()->outline.nodes;
    *value = (struct wsn_open){ .node = index < nodes->len ? nodes->pdata[index] : NULL };
    if (value->node)
        nodes->pdata[index] = NULL;
    return value;
}
