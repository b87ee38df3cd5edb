#include "http/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    SLICE_BYTES = 128 * 1024,
    EITHER_WRAPPER = 32, /* added to the window's size: gzip or zlib, as the data says */
};

struct wsn_gunzip {
    z_stream stream;
    size_t unread_bytes; /* beyond those that the stream has been given */
    GString *output;
};

wsn_gunzip *wsn_gunzip_new(const char *bytes, size_t size)
{
    wsn_gunzip *gunzip = g_new0(wsn_gunzip, 1);
    gunzip->stream.next_in = (const Bytef *)bytes;
    gunzip->unread_bytes = size;
    gunzip->output = g_string_new(NULL);
    inflateInit2(&gunzip->stream, MAX_WBITS + EITHER_WRAPPER);
    return gunzip;
}

void wsn_gunzip_free(wsn_gunzip *gunzip)
{
    if (!gunzip)
        return;
    inflateEnd(&gunzip->stream);
    g_string_free(gunzip->output, TRUE);
    g_free(gunzip);
}

wsn_gunzip_progress wsn_gunzip_step(wsn_gunzip *gunzip)
{
    z_stream *stream = &gunzip->stream;
    if (stream->avail_in == 0) {
        stream->avail_in = (uInt)MIN(gunzip->unread_bytes, SLICE_BYTES);
        gunzip->unread_bytes -= stream->avail_in;
    }
    size_t before = gunzip->output->len;
    g_string_set_size(gunzip->output, before + SLICE_BYTES);
    stream->next_out = (Bytef *)gunzip->output->str + before;
    stream->avail_out = SLICE_BYTES;

    int result = inflate(stream, Z_NO_FLUSH);
    /* A gzip file may be several, end to end. */
    while (result == Z_STREAM_END && (stream->avail_in > 0 || gunzip->unread_bytes > 0)) {
        inflateReset(stream);
        result = stream->avail_in > 0 && stream->avail_out > 0 ? inflate(stream, Z_NO_FLUSH) : Z_OK;
    }
    g_string_truncate(gunzip->output, before + SLICE_BYTES - stream->avail_out);

    if (result == Z_STREAM_END)
        return WSN_GUNZIP_DONE;
    return result == Z_OK ? WSN_GUNZIP_MORE : WSN_GUNZIP_CORRUPT;
}

const GString *wsn_gunzip_output(const wsn_gunzip *gunzip)
{
    return gunzip->output;
}
