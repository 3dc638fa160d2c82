/* JOB_WRITE. Frames are copied, so the daemon needs only one picture however many an encoder holds.
 */
#include <gst/app/app.h>
#include <gst/video/video.h>

#include "helper/encoders.h"
#include "helper/helper.h"

#define KEY_INTERVAL_SEC 2
#define QUEUED_FRAMES 2

static const char *const muxers[] = {
    [CONTAINER_MP4] = "mp4mux", [CONTAINER_MKV] = "matroskamux", [CONTAINER_AVI] = "avimux"};

typedef struct Writing {
    Builder builder;
    GstElement *source;
    GstVideoInfo layout;
    int n_frames, n_packets; /* the second is atomic */
} Writing;

/* At once, since the main thread may be waiting for room in a queue that no longer moves. */
static void on_error(_unused_ GstBus *bus, GstMessage *message, _unused_ void *userdata)
{
    Error error;

    fail(error_from_message(message, &error), &error);
}

static int start(Writing *writing, const WriteJob *job, int fd, Error *error)
{
    g_autoptr(GstCaps) caps = encoder_input_caps(&job->video);
    Builder *builder = &writing->builder;
    g_autofree char *name = NULL;
    const Encoder *encoder;

    int r = encoder_choose(&job->video, &encoder, &name, error);
    if (r < 0)
        return r;

    gst_video_info_from_caps(&writing->layout, caps);
    writing->source = builder_append(builder, "appsrc");
    builder_set(builder, "format=time block=true max-bytes=%zu",
                QUEUED_FRAMES * writing->layout.size);
    builder_append_encoder(builder, encoder, &job->video,
                           CLAMP(KEY_INTERVAL_SEC * job->video.millifps / 1000, 1, 1000));
    GstElement *parser = builder_append(builder, "h264parse");
    builder_append(builder, muxers[job->container]);
    if (builder_append(builder, "fdsink")) {
        g_autoptr(GstBus) bus = gst_element_get_bus(builder->pipeline);

        builder_set(builder, "sync=false async=false fd=%d", fd);
        gst_app_src_set_caps(GST_APP_SRC(writing->source), caps);
        pad_count_buffers(parser->srcpads->data, &writing->n_packets);
        gst_bus_enable_sync_message_emission(bus);
        g_signal_connect(bus, "sync-message::error", G_CALLBACK(on_error), NULL);
    }

    r = builder_play(builder, error);
    if (r >= 0)
        daemon_send_text(MESSAGE_READY, 0, name);
    return r;
}

static int push_frame(Writing *writing, const Message *message, int fd, Error *error)
{
    const GstVideoInfo *layout = &writing->layout;
    g_autofree void *pixels = g_malloc(layout->size);

    if (pread(fd, pixels, layout->size, 0) != (ssize_t)layout->size)
        return error_set(error, -EIO, "cannot read a frame");
    daemon_send(&(Message){MESSAGE_RELEASE, .id = message->id}, NULL, -1);

    GstBuffer *buffer = gst_buffer_new_wrapped(g_steal_pointer(&pixels), layout->size);
    GST_BUFFER_PTS(buffer) = (GstClockTime)message->time;
    GST_BUFFER_DURATION(buffer) =
        gst_util_uint64_scale_int(GST_SECOND, layout->fps_d, layout->fps_n);
    gst_app_src_push_buffer(GST_APP_SRC(writing->source), buffer);
    writing->n_frames++;
    return 0;
}

static int finish(Writing *writing, Error *error)
{
    gst_app_src_end_of_stream(GST_APP_SRC(writing->source));

    int r = pipeline_wait(writing->builder.pipeline, GST_CLOCK_TIME_NONE, error);
    if (r < 0)
        return r;
    if (g_atomic_int_get(&writing->n_packets) < writing->n_frames)
        return error_set(error, -EIO, "the encoder has kept only %d of %d frames",
                         writing->n_packets, writing->n_frames);

    daemon_send_text(MESSAGE_END, 0, "");
    return error_set(error, -EPIPE, "the file is complete");
}

/* The file is finished after a Ctrl-C too, so that it plays. */
int run_write(const void *job, Error *error)
{
    static Writing writing;
    _cleanup_(buffer_done) Buffer payload = {0};
    Message message;
    int file;

    int r = wire_receive(HELPER_SOCKET, &message, &payload, &file, error);
    if (r >= 0)
        r = start(&writing, job, file, error);

    while (r >= 0) {
        _cleanup_close_ int fd = -1;

        r = wire_receive(HELPER_SOCKET, &message, &payload, &fd, error);
        if (r < 0 || message.kind == MESSAGE_END)
            return finish(&writing, error);
        r = push_frame(&writing, &message, fd, error);
    }
    return r;
}
