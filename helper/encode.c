/* JOB_ENCODE. The encoder reads each frame in the daemon's memory. */
#include <gst/app/app.h>
#include <gst/video/video.h>
#include <sys/mman.h>

#include "helper/encoders.h"
#include "helper/helper.h"

/* More than the daemon has pictures at a time. */
#define MAX_MAPPINGS 12
/* The daemon asks for key frames by the clock, so the encoder's own only back that up. */
#define KEY_INTERVAL_SEC 10

typedef struct Mapping {
    uint64_t id, last_use;
    void *data;
    int n_users; /* atomic */
} Mapping;

typedef struct Encoding {
    Builder builder;
    GstElement *source;
    size_t frame_size;
    uint64_t n_frames;
    Mapping mappings[MAX_MAPPINGS];
} Encoding;

/* An encoder may shift its times, which the segment undoes. */
static GstFlowReturn on_sample(GstAppSink *sink, _unused_ void *userdata)
{
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    GstBuffer *buffer = sample ? gst_sample_get_buffer(sample) : NULL;
    GstMapInfo bytes;

    if (!buffer || !gst_buffer_map(buffer, &bytes, GST_MAP_READ))
        return GST_FLOW_ERROR;

    GstClockTime time = gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME,
                                                    GST_BUFFER_PTS(buffer));
    daemon_send(&(Message){MESSAGE_PACKET, (uint32_t)bytes.size, .time = (int64_t)time}, bytes.data,
                -1);
    gst_buffer_unmap(buffer, &bytes);
    return GST_FLOW_OK;
}

static GstBusSyncReply on_bus_message(_unused_ GstBus *bus, GstMessage *message,
                                      _unused_ void *userdata)
{
    Error error;

    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        fail(error_from_message(message, &error), &error);
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static int start(Encoding *encoding, const EncodeJob *job, Error *error)
{
    GstAppSinkCallbacks callbacks = {.new_sample = on_sample};
    g_autoptr(GstCaps) caps = encoder_input_caps(job);
    Builder *builder = &encoding->builder;
    g_autofree char *name = NULL;
    const Encoder *encoder;
    GstVideoInfo layout;

    int r = encoder_choose(job, &encoder, &name, error);
    if (r < 0)
        return r;

    gst_video_info_from_caps(&layout, caps);
    encoding->frame_size = layout.size;
    encoding->source = builder_append(builder, "appsrc");
    builder_set(builder, "is-live=true format=time max-bytes=0");
    builder_append_encoder(builder, encoder, job,
                           MIN(KEY_INTERVAL_SEC * job->millifps / 1000, 1000));
    if (builder_append(builder, "appsink")) {
        g_autoptr(GstBus) bus = gst_element_get_bus(builder->pipeline);

        builder_set(builder, "sync=false async=false enable-last-sample=false");
        gst_app_src_set_caps(GST_APP_SRC(encoding->source), caps);
        gst_app_sink_set_callbacks(GST_APP_SINK(builder->last), &callbacks, NULL, NULL);
        gst_bus_set_sync_handler(bus, on_bus_message, NULL, NULL);
    }

    r = builder_play(builder, error);
    if (r >= 0)
        daemon_send_text(MESSAGE_READY, 0, name);
    return r;
}

/* A new picture takes the place of the one that has gone unused for longest. */
static Mapping *map_picture(Encoding *encoding, uint64_t id, int fd)
{
    Mapping *oldest = NULL;

    for (Mapping *each = encoding->mappings; each < encoding->mappings + MAX_MAPPINGS; each++) {
        if (each->id == id)
            return each;
        if (g_atomic_int_get(&each->n_users) == 0 && (!oldest || each->last_use < oldest->last_use))
            oldest = each;
    }

    void *data = mmap(NULL, encoding->frame_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (!oldest || data == MAP_FAILED)
        return NULL;

    if (oldest->data)
        munmap(oldest->data, encoding->frame_size);
    *oldest = (Mapping){.id = id, .data = data};
    return oldest;
}

static void release_picture(void *userdata)
{
    Mapping *mapping = userdata;

    daemon_send(&(Message){MESSAGE_RELEASE, .id = mapping->id}, NULL, -1);
    g_atomic_int_add(&mapping->n_users, -1);
}

/* The request for a key frame goes with its frame, since appsrc would let an event overtake the
 * frames in its queue. */
static GstPadProbeReturn request_key_frame(GstPad *pad, GstPadProbeInfo *info, _unused_ void *data)
{
    if (GST_BUFFER_FLAG_IS_SET(GST_PAD_PROBE_INFO_BUFFER(info), GST_BUFFER_FLAG_MARKER))
        encoder_request_key_frame(pad);
    return GST_PAD_PROBE_OK;
}

static int push_frame(Encoding *encoding, const Message *message, int fd, Error *error)
{
    Mapping *mapping = map_picture(encoding, message->id, fd);
    if (!mapping)
        return error_set(error, -ENOMEM, "cannot map a frame");

    mapping->last_use = ++encoding->n_frames;
    g_atomic_int_inc(&mapping->n_users);
    GstBuffer *buffer =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, mapping->data, encoding->frame_size,
                                    0, encoding->frame_size, mapping, release_picture);

    GST_BUFFER_PTS(buffer) = (GstClockTime)message->time;
    if (message->is_key)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
    gst_app_src_push_buffer(GST_APP_SRC(encoding->source), buffer);
    return 0;
}

int run_encode(const void *job, Error *error)
{
    static Encoding encoding;
    _cleanup_(buffer_done) Buffer payload = {0};

    int r = start(&encoding, job, error);
    if (r < 0)
        return r;

    g_autoptr(GstPad) pad = gst_element_get_static_pad(encoding.source, "src");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, request_key_frame, NULL, NULL);

    while (r >= 0) {
        _cleanup_close_ int fd = -1;
        Message message;

        r = wire_receive(HELPER_SOCKET, &message, &payload, &fd, error);
        if (r >= 0)
            r = push_frame(&encoding, &message, fd, error);
    }
    return r;
}
