#include "helper/encoders.h"

#include <gst/video/video.h>

#define TRIAL_FRAMES 4
#define TRIAL_TIMEOUT (8 * GST_SECOND)

struct Encoder {
    EncoderKind kind;
    const char *factory;
    const char *converter, *caps; /* that go before it, or NULL */
    const char *bitrate;          /* the name of the property */
    int bitrate_unit;             /* in bit/s */
    const char *key_interval;
    const char *settings;
};

/* x264 keeps a constant quality up to the bitrate, so that a still scene takes little. */
static const Encoder encoders[] = {
    {ENCODER_JETSON, "nvv4l2h264enc", "nvvidconv", "video/x-raw(memory:NVMM),format=NV12",
     "bitrate", 1, "idrinterval",
     "profile=0 insert-sps-pps=true insert-vui=true maxperf-enable=true poc-type=2"},
    {ENCODER_NVENC, "nvh264enc", NULL, NULL, "bitrate", 1000, "gop-size",
     "rc-mode=cbr zerolatency=true bframes=0"},
    {ENCODER_VA, "vah264enc", NULL, NULL, "bitrate", 1000, "key-int-max", "b-frames=0"},
    {ENCODER_VA, "vah264lpenc", NULL, NULL, "bitrate", 1000, "key-int-max", "b-frames=0"},
    {ENCODER_VA, "vaapih264enc", NULL, NULL, "bitrate", 1000, "keyframe-period",
     "rate-control=cbr max-bframes=0"},
    {ENCODER_X264, "x264enc", NULL, NULL, "bitrate", 1000, "key-int-max",
     "speed-preset=ultrafast tune=zerolatency pass=qual quantizer=20 vbv-buf-capacity=500"},
    {ENCODER_OPENH264, "openh264enc", "videoconvert", "video/x-raw,format=I420", "bitrate", 1,
     "gop-size", "rate-control=bitrate complexity=low scene-change-detection=false"},
};

GstCaps *encoder_input_caps(const EncodeJob *job)
{
    return gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "NV12", "width", G_TYPE_INT,
                               job->width, "height", G_TYPE_INT, job->height, "framerate",
                               GST_TYPE_FRACTION, job->millifps, 1000, "pixel-aspect-ratio",
                               GST_TYPE_FRACTION, 1, 1, "interlace-mode", G_TYPE_STRING,
                               "progressive", "colorimetry", G_TYPE_STRING, "bt601", NULL);
}

void builder_append_encoder(Builder *builder, const Encoder *encoder, const EncodeJob *job,
                            int key_frame_interval)
{
    if (encoder->converter) {
        builder_append(builder, encoder->converter);
        builder_append_caps(builder, "%s", encoder->caps);
    }
    builder_append(builder, encoder->factory);
    builder_set(builder, "%s %s=%d %s=%d", encoder->settings, encoder->bitrate,
                job->bitrate * (1000 / encoder->bitrate_unit), encoder->key_interval,
                key_frame_interval);

    /* The Jetson's has a second interval, and its caps name no profile. */
    if (encoder->kind == ENCODER_JETSON)
        builder_set(builder, "iframeinterval=%d", key_frame_interval);
    builder_append_caps(
        builder, "video/x-h264,stream-format=byte-stream,alignment=au%s",
        encoder->kind == ENCODER_JETSON ? "" : ",profile=(string){constrained-baseline,baseline}");
}

void encoder_request_key_frame(GstPad *pad)
{
    GstClockTime none = GST_CLOCK_TIME_NONE;

    gst_pad_push_event(pad,
                       gst_video_event_new_downstream_force_key_unit(none, none, none, TRUE, 0));
}

/* A pipeline that does not answer is left as it is, since stopping it would hang too. */
static int try_encoder(const Encoder *encoder, const EncodeJob *job, Error *error)
{
    static int counts[ELEMENTSOF(encoders)];
    g_autoptr(GstCaps) caps = encoder_input_caps(job);
    g_autofree char *input = gst_caps_to_string(caps);
    int *count = &counts[encoder - encoders];
    Builder builder = {0};

    builder_append(&builder, "videotestsrc");
    builder_set(&builder, "pattern=black num-buffers=%d", TRIAL_FRAMES);
    builder_append_caps(&builder, "%s", input);
    builder_append_encoder(&builder, encoder, job, TRIAL_FRAMES);
    if (builder_append(&builder, "fakesink"))
        pad_count_buffers(builder.last->sinkpads->data, count);

    int r = builder_play(&builder, error);
    if (r >= 0)
        r = pipeline_wait(builder.pipeline, TRIAL_TIMEOUT, error);
    if (r != -ETIMEDOUT && builder.pipeline) {
        gst_element_set_state(builder.pipeline, GST_STATE_NULL);
        gst_object_unref(builder.pipeline);
    }
    if (r >= 0 && g_atomic_int_get(count) == 0)
        return error_set(error, -EIO, "it gives nothing");
    return r;
}

int encoder_choose(const EncodeJob *job, const Encoder **ret, char **ret_name, Error *error)
{
    g_autoptr(GString) failures = g_string_new("");
    const Encoder *missing = NULL;

    for (const Encoder *encoder = encoders; encoder < encoders + ELEMENTSOF(encoders); encoder++) {
        if (job->kind != ENCODER_AUTO && job->kind != encoder->kind)
            continue;
        if (!element_exists(encoder->factory)) {
            missing =
                job->kind == ENCODER_AUTO && encoder->kind != ENCODER_X264 ? missing : encoder;
        } else if (try_encoder(encoder, job, error) < 0) {
            g_string_append_printf(failures, "; %s failed a trial at %dx%d: %s", encoder->factory,
                                   job->width, job->height, error->message);
        } else {
            *ret = encoder;
            *ret_name = g_strconcat(encoder->factory, failures->str, NULL);
            return 0;
        }
    }

    if (missing && (job->kind == ENCODER_AUTO || failures->len == 0))
        return error_set(error, -ENOPKG, "GStreamer has no %s; install %s%s", missing->factory,
                         element_package(missing->factory), failures->str);
    return error_set(error, -EIO, "no encoder works%s", failures->str);
}
