#include "helper/input.h"

#include <gst/app/app.h>
#include <math.h>
#include <string.h>

#include "base/path.h"
#include "codec/exif.h"
#include "codec/jpeg-walk.h"
#include "helper/network.h"

#define NVMM "memory:NVMM"
#define CSI_WIDTH 1920
#define CSI_HEIGHT 1080
#define CSI_FPS 30
#define DECODEBIN_NAME "camchain-decodebin"

/* Of decodebin's signal autoplug-select, which no header has. */
enum {
    SELECT_TRY,
    SELECT_EXPOSE,
    SELECT_SKIP,
};

static const char *media_type(const GstCaps *caps)
{
    return gst_caps_get_size(caps) ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

static bool has_class(GstElementFactory *factory, const char *word)
{
    return strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word);
}

static bool is_decoder(GstElementFactory *factory)
{
    return has_class(factory, "Decoder") && !has_class(factory, "Audio") &&
           (has_class(factory, "Video") || has_class(factory, "Image"));
}

/* Only some of them say so in their class. */
static bool is_hardware(GstElementFactory *factory)
{
    return has_class(factory, "Hardware") ||
           g_regex_match_simple("^(nv|omx|v4l2|va|msdk)", GST_OBJECT_NAME(factory), 0, 0);
}

/* The Jetson's JPEG decoders refuse many cameras' frames. */
static int select_element(_unused_ GstElement *bin, _unused_ GstPad *pad, GstCaps *caps,
                          GstElementFactory *factory, Input *input)
{
    if (has_class(factory, "Decoder") && has_class(factory, "Audio"))
        return SELECT_EXPOSE;
    if (!is_decoder(factory) || !is_hardware(factory))
        return SELECT_TRY;
    return input->software_only || g_str_equal(media_type(caps), "image/jpeg") ? SELECT_SKIP
                                                                               : SELECT_TRY;
}

static void note_unknown_type(_unused_ GstElement *bin, _unused_ GstPad *pad, GstCaps *caps,
                              Input *input)
{
    const char *type = media_type(caps);
    char **note = media_package(type) ? &input->undecodable : &input->other;

    *note = *note ?: g_strdup(type);
}

static void set_live(Input *input)
{
    input->is_live = true;
    gst_app_sink_set_drop(GST_APP_SINK(input->sink), TRUE);
}

/* jpegdec would end the stream at such a frame, or join it to the next. */
static GstPadProbeReturn drop_damaged_jpeg(_unused_ GstPad *pad, GstPadProbeInfo *info,
                                           void *userdata)
{
    Input *input = userdata;
    JpegLayout layout;
    GstMapInfo bytes;
    Error only_counted;

    if (!gst_buffer_map(info->data, &bytes, GST_MAP_READ))
        return GST_PAD_PROBE_OK;

    int r = jpeg_check(bytes.data, bytes.size, &(JpegRules){0}, &layout, &only_counted);
    gst_buffer_unmap(info->data, &bytes);
    if (r >= 0)
        return GST_PAD_PROBE_OK;

    g_atomic_int_inc(&input->n_damaged);
    return GST_PAD_PROBE_DROP;
}

static void prepare_element(Input *input, GstElement *element)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    Builder builder = {.last = element};

    /* Otherwise decodebin collects megabytes while it waits for a second stream. */
    if (factory && g_str_equal(GST_OBJECT_NAME(factory), "multipartdemux")) {
        builder_set(&builder, "single-stream=true");
        set_live(input);
        input->is_multipart = true;
    }
    if (!factory || !is_decoder(factory) || GST_ELEMENT_PARENT(element) != input->decodebin ||
        g_atomic_int_get(&input->has_video))
        return;

    gst_object_replace((GstObject **)&input->decoder, GST_OBJECT(element));
    input->decoder_is_hardware = is_hardware(factory);
    builder_set(&builder, "enable-max-performance=true idct-method=islow");
    if (input->is_multipart && strstr(GST_OBJECT_NAME(factory), "jpeg"))
        gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, drop_damaged_jpeg,
                          input, NULL);
    if (input->job->mode == DECODE_ALL)
        losses_watch(&input->losses, element);
    if (input->is_live)
        builder_set(&builder, "max-errors=-1 output-corrupt=false");
}

static void on_element_added(_unused_ GstBin *pipeline, _unused_ GstBin *bin, GstElement *element,
                             Input *input)
{
    prepare_element(input, element);
}

static void prepare_listed_element(const GValue *element, void *input)
{
    prepare_element(input, g_value_get_object(element));
}

static void append_nvmm_download(Builder *builder)
{
    builder_append(builder, "nvvidconv");
    builder_append_caps(builder, "video/x-raw,format=NV12");
}

/* Returns the element that takes the frames, or NULL after posting an error. */
static GstElement *add_nvmm_download(Input *input)
{
    Builder builder = {.pipeline = input->builder.pipeline};

    append_nvmm_download(&builder);
    if (builder.result < 0 || !gst_element_link(builder.last, input->sink)) {
        GST_ELEMENT_ERROR(input->decodebin, CORE, PAD, ("%s", builder.error.message), (NULL));
        return NULL;
    }

    GstElement *converter = GST_PAD_PARENT(GST_PAD_PEER(builder.last->sinkpads->data));
    gst_element_sync_state_with_parent(builder.last);
    gst_element_sync_state_with_parent(converter);
    return converter;
}

/* Only the first video stream is taken. */
static void link_decoded(_unused_ GstElement *bin, GstPad *pad, Input *input)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad) ?: gst_pad_query_caps(pad, NULL);

    if (!g_str_equal(media_type(caps), "video/x-raw")) {
        input->other = input->other ?: g_strdup(media_type(caps));
    } else if (g_atomic_int_compare_and_exchange(&input->has_video, 0, 1)) {
        bool in_nvmm = gst_caps_features_contains(gst_caps_get_features(caps, 0), NVMM);
        GstElement *next = in_nvmm ? add_nvmm_download(input) : input->sink;

        if (next)
            gst_pad_link(pad, next->sinkpads->data);
    }
}

static void refuse_without_video(GstElement *bin, Input *input)
{
    if (!g_atomic_int_get(&input->has_video))
        GST_ELEMENT_ERROR(bin, STREAM, WRONG_TYPE, ("there is no video"), (NULL));
}

static int read_orientation(GstEvent *event, int otherwise)
{
    static const char *const names[] = {"rotate-0",        "flip-rotate-0",   "rotate-180",
                                        "flip-rotate-180", "flip-rotate-270", "rotate-90",
                                        "flip-rotate-90",  "rotate-270"};
    g_autofree char *name = NULL;
    GstTagList *tags;

    gst_event_parse_tag(event, &tags);
    gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &name);
    for (int i = 0; name && i < (int)ELEMENTSOF(names); i++)
        if (g_str_equal(name, names[i]))
            return EXIF_UPRIGHT + i;
    return otherwise;
}

static GstPadProbeReturn watch_sink(_unused_ GstPad *pad, GstPadProbeInfo *info, void *userdata)
{
    Input *input = userdata;

    if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
        g_atomic_int_inc(&input->n_arrived);
    else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_TAG)
        input->orientation = read_orientation(info->data, input->orientation);
    return GST_PAD_PROBE_OK;
}

static gboolean select_rtsp_stream(_unused_ GstElement *source, _unused_ guint index, GstCaps *caps,
                                   Input *input)
{
    const char *media = gst_structure_get_string(gst_caps_get_structure(caps, 0), "media");

    if (input->has_rtsp_stream || g_strcmp0(media, "video") != 0)
        return FALSE;
    return input->has_rtsp_stream = true;
}

static void link_rtsp_stream(_unused_ GstElement *source, GstPad *pad, Input *input)
{
    gst_pad_link(pad, input->decodebin->sinkpads->data);
}

static void refuse_picture(GstElement *typefind, _unused_ guint probability, GstCaps *caps,
                           _unused_ void *userdata)
{
    if (g_str_has_prefix(media_type(caps), "image/"))
        GST_ELEMENT_ERROR(typefind, STREAM, WRONG_TYPE,
                          ("this is one picture; give the URL of the camera's stream"), (NULL));
}

static int build_url(Input *input, Error *error)
{
    Builder *builder = &input->builder;

    int r = builder_append_camera(builder, input->job, error);
    if (r < 0 || builder->result < 0)
        return r;

    /* rtspsrc has no pad until it has asked the camera. */
    if (!builder->last->srcpads) {
        g_signal_connect(builder->last, "select-stream", G_CALLBACK(select_rtsp_stream), input);
        g_signal_connect(builder->last, "pad-added", G_CALLBACK(link_rtsp_stream), input);
        builder->last = NULL;
    }
    input->decodebin = builder_append(builder, "decodebin");
    if (input->decodebin) {
        g_autoptr(GstElement) typefind = gst_bin_get_by_name(GST_BIN(input->decodebin), "typefind");

        g_signal_connect(typefind, "have-type", G_CALLBACK(refuse_picture), NULL);
    }
    return 0;
}

static int build_file(Input *input, _unused_ Error *error)
{
    if (builder_append(&input->builder, "filesrc"))
        g_object_set(input->builder.last, "location", input->job->location, NULL);
    input->decodebin = builder_append(&input->builder, "decodebin");
    return 0;
}

/* Argus takes the sensor's mode that suits the size and rate, and scales. */
static int build_csi(Input *input, _unused_ Error *error)
{
    const DecodeJob *job = input->job;
    Builder *builder = &input->builder;

    builder_append(builder, "nvarguscamerasrc");
    builder_set(builder, "sensor-id=%d", job->sensor);
    builder_append_caps(
        builder, "video/x-raw(" NVMM "),format=NV12,width=%d,height=%d,framerate=%ld/1000",
        job->width ?: CSI_WIDTH, job->height ?: CSI_HEIGHT, lround((job->fps ?: CSI_FPS) * 1000));
    append_nvmm_download(builder);
    input->has_video = true;
    return 0;
}

/* The parser quotes the text, where a password with a space in it looks like an element. */
static int explain_parse_error(const GError *cause, const char *text, Error *error)
{
    g_auto(GStrv) parts = g_strsplit(cause->message, "\"", 3);
    const char *word = parts[0] && parts[1] ? parts[1] : "";
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *as_element = g_strdup_printf("(^|!)\\s*%s(\\s|!|$)", escaped);
    const char *value = strstr(cause->message, " to \"");

    if (cause->code != GST_PARSE_ERROR_NO_SUCH_ELEMENT)
        return error_set(error, -EINVAL, "%.*s",
                         (int)(value ? (size_t)(value - cause->message) : strlen(cause->message)),
                         cause->message);
    if (!g_regex_match_simple(as_element, text, 0, 0))
        return error_set(error, -EINVAL,
                         "a word is neither an element nor a property; put a value that has a "
                         "space in quotes");
    if (element_is_listed(word))
        return error_set(error, -ENOPKG, "GStreamer has no %s; install %s", word,
                         element_package(word));
    return error_set(error, -ENOPKG,
                     "GStreamer has no %s; unless that is misspelt, install its package, such as "
                     "gstreamer1.0-plugins-base, -good or -bad",
                     word);
}

/* A pipeline that was written for OpenCV ends in an appsink. */
static int build_pipeline(Input *input, Error *error)
{
    g_autoptr(GRegex) appsink = g_regex_new("!\\s*appsink\\b[^!]*$", 0, 0, NULL);
    g_autofree char *start = g_regex_replace(appsink, input->job->location, -1, 0, "", 0, NULL);
    g_autofree char *text = g_strconcat(start, " ! decodebin name=" DECODEBIN_NAME, NULL);
    g_autoptr(GError) cause = NULL;

    input->builder.pipeline =
        gst_parse_launch_full(text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
    if (cause && cause->code == GST_PARSE_ERROR_LINK && strstr(cause->message, DECODEBIN_NAME))
        return error_set(error, -EINVAL, "its last element gives nothing; leave out the sink");
    if (cause)
        return explain_parse_error(cause, text, error);

    g_autoptr(GstElement) decodebin =
        GST_IS_PIPELINE(input->builder.pipeline)
            ? gst_bin_get_by_name(GST_BIN(input->builder.pipeline), DECODEBIN_NAME)
            : NULL;
    input->decodebin = decodebin;
    return decodebin ? 0 : error_set(error, -EINVAL, "a quote or bracket is not closed");
}

static void connect_decodebin(Input *input)
{
    GstElement *pipeline = input->builder.pipeline;
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));

    gst_iterator_foreach(elements, prepare_listed_element, input);
    g_signal_connect(pipeline, "deep-element-added", G_CALLBACK(on_element_added), input);
    g_signal_connect(input->decodebin, "autoplug-select", G_CALLBACK(select_element), input);
    g_signal_connect(input->decodebin, "unknown-type", G_CALLBACK(note_unknown_type), input);
    g_signal_connect(input->decodebin, "pad-added", G_CALLBACK(link_decoded), input);
    g_signal_connect(input->decodebin, "no-more-pads", G_CALLBACK(refuse_without_video), input);
}

/* The bus is read only while no frame comes, so other messages would pile up. */
static GstBusSyncReply keep_errors(_unused_ GstBus *bus, GstMessage *message,
                                   _unused_ void *userdata)
{
    return GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? GST_BUS_PASS : GST_BUS_DROP;
}

int input_open(Input *input, const DecodeJob *job, bool software_only, Error *error)
{
    static int (*const build[])(Input *, Error *) = {[INPUT_FILE] = build_file,
                                                     [INPUT_URL] = build_url,
                                                     [INPUT_CSI] = build_csi,
                                                     [INPUT_PIPELINE] = build_pipeline};
    g_autoptr(GstCaps) raw = gst_caps_new_empty_simple("video/x-raw");
    g_autoptr(GstClock) monotonic = gst_system_clock_obtain();
    Builder *builder = &input->builder;

    *input = (Input){.job = job, .software_only = software_only, .orientation = EXIF_UPRIGHT};
    if (job->kind == INPUT_FILE && path_has_ending(job->location, "y4m"))
        return 0;

    int r = build[job->kind](input, error);
    if (r < 0)
        return r;

    builder->last = input->decodebin ? NULL : builder->last;
    input->sink = builder_append(builder, "appsink");
    if (!input->sink) {
        *error = builder->error;
        return builder->result;
    }

    builder_set(builder, "sync=false async=false enable-last-sample=false max-buffers=1");
    gst_app_sink_set_caps(GST_APP_SINK(input->sink), raw);
    gst_pad_add_probe(input->sink->sinkpads->data, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, watch_sink,
                      input, NULL);
    gst_pipeline_use_clock(GST_PIPELINE(builder->pipeline), monotonic);

    g_autoptr(GstBus) bus = gst_element_get_bus(builder->pipeline);
    gst_bus_set_sync_handler(bus, keep_errors, NULL, NULL);
    if (input->decodebin)
        connect_decodebin(input);
    return 0;
}

/* What went wrong before any video is better told by what decodebin has met. */
static int explain(const Input *input, int code, Error *error)
{
    if (code != -EIO || g_atomic_int_get(&input->has_video))
        return code;
    if (input->undecodable)
        return error_set(error, -ENOPKG, "GStreamer cannot decode %s; install %s",
                         input->undecodable, media_package(input->undecodable));
    if (input->other)
        return error_set(error, -EMEDIUMTYPE, "it holds no video, but %s", input->other);
    return code;
}

int input_play(Input *input, Error *error)
{
    if (!input->sink)
        return y4m_open(&input->y4m, input->job->location, error);

    int r = input->job->kind == INPUT_URL ? network_reach(input->job, error) : 0;
    if (r < 0)
        return r;

    GstStateChangeReturn paused = gst_element_set_state(input->builder.pipeline, GST_STATE_PAUSED);
    input->has_clock = paused == GST_STATE_CHANGE_NO_PREROLL;
    if (input->has_clock)
        set_live(input);
    return explain(input, builder_play(&input->builder, error), error);
}

void input_close(Input *input)
{
    if (input->builder.pipeline) {
        gst_element_set_state(input->builder.pipeline, GST_STATE_NULL);
        gst_object_unref(input->builder.pipeline);
    }
    gst_object_replace((GstObject **)&input->decoder, NULL);
    y4m_close(&input->y4m);
    g_free(input->undecodable);
    g_free(input->other);
    *input = (Input){0};
}

/* Frames that came before an error are given first. */
int input_pull(Input *input, GstClockTime timeout, GstSample **ret, Error *error)
{
    if (!input->sink)
        return y4m_read(&input->y4m, ret, error);

    *ret = gst_app_sink_try_pull_sample(GST_APP_SINK(input->sink), timeout);
    if (*ret)
        return 1;

    g_autoptr(GstBus) bus = gst_element_get_bus(input->builder.pipeline);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (message)
        return explain(input, error_from_message(message, error), error);
    if (gst_app_sink_is_eos(GST_APP_SINK(input->sink)))
        return error_set(error, -ENODATA, "the stream has ended");
    return 0;
}

int64_t input_duration(const Input *input)
{
    gint64 duration = input->y4m.duration;

    if (input->sink && !gst_element_query_duration(input->sink, GST_FORMAT_TIME, &duration))
        return 0;
    return MAX(duration, 0);
}
