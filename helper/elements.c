#include "helper/elements.h"

#include <stdarg.h>
#include <string.h>

#define BASE "gstreamer1.0-plugins-base"
#define GOOD "gstreamer1.0-plugins-good"
#define BAD "gstreamer1.0-plugins-bad"
#define LIBAV "gstreamer1.0-libav"
#define JETSON "nvidia-l4t-gstreamer"

/* As Debian, Ubuntu and JetPack name them. Elements that are not listed are in BASE. */
static const struct Package {
    const char *factory, *name;
} packages[] = {
    {"nvv4l2h264enc", JETSON},
    {"nvvidconv", JETSON},
    {"nvh264enc", BAD},
    {"openh264enc", BAD},
    {"vah264enc", BAD},
    {"vah264lpenc", BAD},
    {"vaapih264enc", "gstreamer1.0-vaapi"},
    {"x264enc", "gstreamer1.0-plugins-ugly"},
    {"rtspclientsink", "gstreamer1.0-rtsp"},
    {"v4l2src", GOOD},
    {"nvarguscamerasrc", JETSON},
    {"nvv4l2decoder", JETSON},
    {"libcamerasrc", "gstreamer1.0-libcamera"},
    {"rtspsrc", GOOD},
    {"souphttpsrc", GOOD},
    {"avimux", GOOD},
    {"matroskamux", GOOD},
    {"mp4mux", GOOD},
    {"h264parse", BAD},
    {"avdec_h264", LIBAV},
};

/* By the start of the media type; the first that fits. */
static const struct Package decoders[] = {
    {"video/quicktime", GOOD},     {"video/x-matroska", GOOD},
    {"video/webm", GOOD},          {"video/x-msvideo", GOOD},
    {"video/x-flv", GOOD},         {"video/x-vp", GOOD},
    {"multipart/", GOOD},          {"image/jpeg", GOOD},
    {"application/x-rtp", GOOD},   {"application/x-3gp", GOOD},
    {"application/x-hls", BAD},    {"video/mpegts", BAD},
    {"video/x-av1", BAD},          {"video/x-ms-asf", "gstreamer1.0-plugins-ugly"},
    {"video/", LIBAV " and " BAD},
};

static const char *find_package(const char *factory)
{
    for (size_t i = 0; i < ELEMENTSOF(packages); i++)
        if (strcmp(packages[i].factory, factory) == 0)
            return packages[i].name;
    return NULL;
}

const char *element_package(const char *factory)
{
    return find_package(factory) ?: BASE;
}

bool element_is_listed(const char *factory)
{
    return find_package(factory) != NULL;
}

const char *media_package(const char *type)
{
    for (size_t i = 0; i < ELEMENTSOF(decoders); i++)
        if (g_str_has_prefix(type, decoders[i].factory))
            return decoders[i].name;
    return NULL;
}

bool element_exists(const char *factory)
{
    g_autoptr(GstElementFactory) found = gst_element_factory_find(factory);

    return found != NULL;
}

GstElement *builder_append(Builder *builder, const char *factory)
{
    if (builder->result < 0)
        return NULL;

    GstElement *element = gst_element_factory_make(factory, NULL);
    if (!element) {
        builder->result = error_set(&builder->error, -ENOPKG, "GStreamer has no %s; install %s",
                                    factory, element_package(factory));
        return NULL;
    }

    builder->pipeline = builder->pipeline ?: gst_pipeline_new(NULL);
    gst_bin_add(GST_BIN(builder->pipeline), element);
    if (builder->last && !gst_element_link(builder->last, element)) {
        builder->result = error_set(&builder->error, -EINVAL, "%s does not take what %s gives",
                                    factory, GST_OBJECT_NAME(builder->last));
        return NULL;
    }
    return builder->last = element;
}

void builder_set(Builder *builder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    for (char *rest = text, *value; builder->result >= 0 && (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");

        gst_util_set_object_arg(G_OBJECT(builder->last), name, value);
    }
}

void builder_append_caps(Builder *builder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (builder_append(builder, "capsfilter"))
        gst_util_set_object_arg(G_OBJECT(builder->last), "caps", text);
}

int error_from_message(GstMessage *message, Error *error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *details = NULL;

    /* The first line of the details is a place in GStreamer's source. */
    gst_message_parse_error(message, &cause, &details);
    const char *more = details ? strchr(details, '\n') : NULL;
    int length = more ? (int)strcspn(++more, "\n") : 0;

    return error_set(error, -EIO, "%s: %s%s%.*s%s", GST_MESSAGE_SRC_NAME(message), cause->message,
                     length ? " (" : "", length, more ?: "", length ? ")" : "");
}

int pipeline_wait(GstElement *pipeline, GstClockTime timeout, Error *error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

    if (!message)
        return error_set(error, -ETIMEDOUT, "it does not answer");
    return GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS ? 0 : error_from_message(message, error);
}

int builder_play(Builder *builder, Error *error)
{
    if (builder->result < 0) {
        *error = builder->error;
        return builder->result;
    }
    if (gst_element_set_state(builder->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return 0;

    int r = pipeline_wait(builder->pipeline, 0, error);
    return r == -EIO ? r : error_set(error, -EIO, "the pipeline does not start");
}

static GstPadProbeReturn count_buffer(_unused_ GstPad *pad, _unused_ GstPadProbeInfo *info,
                                      void *count)
{
    g_atomic_int_inc((int *)count);
    return GST_PAD_PROBE_OK;
}

void pad_count_buffers(GstPad *pad, int *count)
{
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_buffer, count, NULL);
}
