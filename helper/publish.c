/* The relay's encoder: a video device, as H.264, to the MediaMTX whose variables it has. */
#include <glib-unix.h>
#include <gst/video/video.h>

#include "helper/encoders.h"
#include "helper/helper.h"

#define USUAL_FPS 30
#define KEY_INTERVAL GST_SECOND
#define CLOSE_TIMEOUT_SEC 3
#define MAX_KEY_FRAME_DISTANCE 1000

/* A loopback device offers just one. */
static int choose_mode(GstElement *source, GstCaps **ret, Error *error)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(source, "src");
    g_autoptr(GstCaps) raw = gst_caps_new_empty_simple("video/x-raw");
    GstElement *pipeline = GST_ELEMENT_PARENT(source);

    if (gst_element_set_state(source, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE)
        return pipeline_wait(pipeline, 0, error) ?: -EIO;

    g_autoptr(GstCaps) caps = gst_pad_query_caps(pad, raw);
    if (gst_caps_is_empty(caps))
        return error_set(error, -EINVAL, "it has no format that GStreamer knows");

    caps = gst_caps_make_writable(gst_caps_truncate(g_steal_pointer(&caps)));
    GstStructure *mode = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_nearest_fraction(mode, "framerate", USUAL_FPS, 1);
    gst_structure_fixate_field(mode, "width");
    gst_structure_fixate_field(mode, "height");
    *ret = g_steal_pointer(&caps);
    return 0;
}

/* So that viewers can join, whatever the frame rate. */
static GstPadProbeReturn time_key_frames(GstPad *pad, _unused_ GstPadProbeInfo *info,
                                         _unused_ void *userdata)
{
    static GstClockTime due;

    if (gst_util_get_timestamp() >= due) {
        due = gst_util_get_timestamp() + KEY_INTERVAL;
        encoder_request_key_frame(pad);
    }
    return GST_PAD_PROBE_OK;
}

/* 4:2:0 needs even sides. */
static void append_conversion(Builder *builder, GstCaps *mode, EncodeJob *job)
{
    const GstStructure *fields = gst_caps_get_structure(mode, 0);
    int width = 0, height = 0, frames = 0, seconds = 1;

    gst_structure_get_int(fields, "width", &width);
    gst_structure_get_int(fields, "height", &height);
    gst_structure_get_fraction(fields, "framerate", &frames, &seconds);
    job->width = width & ~1;
    job->height = height & ~1;
    job->millifps =
        frames ? (int)gst_util_uint64_scale_int(1000, frames, seconds) : USUAL_FPS * 1000;

    if (builder_append(builder, "capsfilter"))
        g_object_set(builder->last, "caps", mode, NULL);
    builder_append(builder, "queue");
    builder_set(builder, "leaky=downstream max-size-buffers=1");
    if (width % 2 || height % 2) {
        builder_append(builder, "videocrop");
        builder_set(builder, "right=%d bottom=%d", width % 2, height % 2);
    }
    /* Straight to YUV, videoconvert would leave grey at its full range. */
    if (g_str_has_prefix(gst_structure_get_string(fields, "format") ?: "", "GRAY")) {
        builder_append(builder, "videoconvert");
        builder_append_caps(builder, "video/x-raw,format=BGRx");
    }
    builder_append(builder, "videoconvert");
    builder_append_caps(builder, "video/x-raw,format=NV12,colorimetry=bt601");
    if (builder->result >= 0) {
        g_autoptr(GstPad) pad = gst_element_get_static_pad(builder->last, "src");

        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, time_key_frames, NULL, NULL);
    }
}

static gboolean on_signal(void *pipeline)
{
    gst_element_post_message(pipeline, gst_message_new_eos(pipeline));
    return G_SOURCE_REMOVE;
}

static void *dispatch_signals(_unused_ void *argument)
{
    g_main_loop_run(g_main_loop_new(NULL, FALSE));
    return NULL;
}

/* A hardware encoder is given the time to close. */
static int play_until_signal(Builder *builder, Error *error)
{
    int r = builder_play(builder, error);
    if (r < 0)
        return r;

    g_unix_signal_add(SIGINT, on_signal, builder->pipeline);
    g_unix_signal_add(SIGTERM, on_signal, builder->pipeline);
    g_thread_unref(g_thread_new("signals", dispatch_signals, NULL));
    r = pipeline_wait(builder->pipeline, GST_CLOCK_TIME_NONE, error);

    alarm(CLOSE_TIMEOUT_SEC);
    gst_element_set_state(builder->pipeline, GST_STATE_NULL);
    return r;
}

int run_publish(const char *device, EncodeJob job, Error *error)
{
    g_autofree char *url =
        g_strdup_printf("rtsp://127.0.0.1:%s/%s", getenv("RTSP_PORT"), getenv("MTX_PATH"));
    g_autoptr(GstCaps) mode = NULL;
    g_autofree char *name = NULL;
    const Encoder *encoder;
    Builder builder = {0};

    if (!builder_append(&builder, "v4l2src"))
        return builder_play(&builder, error);
    g_object_set(builder.last, "device", device, NULL);

    int r = choose_mode(builder.last, &mode, error);
    if (r < 0)
        return r;

    append_conversion(&builder, mode, &job);
    r = encoder_choose(&job, &encoder, &name, error);
    if (r < 0)
        return r;

    builder_append_encoder(&builder, encoder, &job, MAX_KEY_FRAME_DISTANCE);
    if (builder_append(&builder, "rtspclientsink"))
        g_object_set(builder.last, "location", url, "user-id", "encoder", "user-pw",
                     getenv("MTX_AUTHINTERNALUSERS_0_PASS"), NULL);
    builder_set(&builder, "protocols=tcp latency=0");
    if (builder.result >= 0)
        fprintf(stderr, "camchain-encode: %s: encoding with %s\n", device, name);

    return play_until_signal(&builder, error);
}
