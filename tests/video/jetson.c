/* A GStreamer plug-in that stands in for the Jetson's elements, with their names, ranks, caps and
 * main properties. Each is a bin of ordinary elements. jetson.py steers them through the folder
 * $JETSON_STAND_IN, where these files are switches:
 *
 *   NAME.absent  it does not open, as on a board without the hardware
 *   NAME.fail    it posts an error at its next frame
 *   NAME.end     it ends the stream without an error, as Argus does for a sensor that is missing
 *   NAME.hang    it stops at its next frame, for good
 *
 * At its first frame, each adds a line to NAME.log: the properties that were set, and its caps. */
#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macro.h"

#define NVMM "video/x-raw(memory:NVMM)"
#define BOTH_MEMORIES                                                                              \
    NVMM ",format={I420,NV12,P010_10LE,UYVY,YUY2,GRAY8,BGRx,RGBA};"                                \
         "video/x-raw,format={I420,UYVY,YUY2,NV12,GRAY8,BGRx,RGBA}"
#define H264 "video/x-h264,stream-format=byte-stream,alignment=au"
#define MAX_PROPERTIES 16

/* NVMM buffers hold a handle in place of pixels. Here their bytes are scrambled, so that whoever
 * takes one for system memory gets a wrong picture. This element moves frames either way. */
typedef GstBaseTransform Mover;
typedef GstBaseTransformClass MoverClass;
GType mover_get_type(void);
G_DEFINE_TYPE(Mover, mover, GST_TYPE_BASE_TRANSFORM)

static GstCaps *mover_transform_caps(_unused_ GstBaseTransform *mover,
                                     _unused_ GstPadDirection direction, GstCaps *caps,
                                     GstCaps *filter)
{
    g_autoptr(GstCaps) both = gst_caps_new_empty();

    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstStructure *fields = gst_caps_get_structure(caps, i);

        gst_caps_append_structure_full(both, gst_structure_copy(fields),
                                       gst_caps_features_from_string("memory:NVMM"));
        gst_caps_append_structure(both, gst_structure_copy(fields));
    }
    return filter ? gst_caps_intersect_full(filter, both, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(both);
}

static GstFlowReturn mover_transform(GstBaseTransform *mover, GstBuffer *buffer)
{
    GstMapInfo bytes;

    if (gst_base_transform_is_passthrough(mover))
        return GST_FLOW_OK;
    if (!gst_buffer_map(buffer, &bytes, GST_MAP_READWRITE))
        return GST_FLOW_ERROR;
    for (size_t i = 0; i < bytes.size; i++)
        bytes.data[i] ^= 0xa5;
    gst_buffer_unmap(buffer, &bytes);
    return GST_FLOW_OK;
}

static void add_template(GstElementClass *class, GstPadDirection direction, const char *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    const char *name = direction == GST_PAD_SRC ? "src" : "sink";

    gst_element_class_add_pad_template(class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

static void mover_class_init(MoverClass *class)
{
    add_template(GST_ELEMENT_CLASS(class), GST_PAD_SINK, NVMM ";video/x-raw");
    add_template(GST_ELEMENT_CLASS(class), GST_PAD_SRC, NVMM ";video/x-raw");
    gst_element_class_set_metadata(GST_ELEMENT_CLASS(class), "mover", "Filter", "Test", "camchain");
    class->passthrough_on_same_caps = TRUE;
    class->transform_caps = mover_transform_caps;
    class->transform_ip = mover_transform;
}

static void mover_init(_unused_ Mover *mover)
{
}

/* A whole number, or with a `max` of 0 a boolean. Enums are numbers here. */
typedef struct Property {
    const char *name;
    int initial, max;
} Property;

typedef struct StandIn StandIn;

typedef struct Model {
    const char *name, *class;
    guint rank;
    const char *sink_caps, *source_caps;
    const char *inside; /* the element called `core` has the frames that the switches act on */
    void (*start)(StandIn *self);
    Property properties[MAX_PROPERTIES];
} Model;

struct StandIn {
    GstBin bin;
    const Model *model;
    GstElement *core;
    GstStructure *set;
    bool has_logged;
    int wants_idr; /* atomic */
};

typedef struct StandInClass {
    GstBinClass bin;
    const Model *model;
} StandInClass;

static int number(const StandIn *self, const char *name)
{
    const Property *property = self->model->properties;

    while (strcmp(property->name, name) != 0)
        property++;

    int value = property->initial;
    gst_structure_get_int(self->set, name, &value);
    return value;
}

static void start_encoder(StandIn *self)
{
    g_object_set(self->core, "bitrate", MAX(number(self, "bitrate") / 1000, 1), "key-int-max",
                 number(self, "idrinterval"), NULL);
}

static const Model models[] = {
    {"nvarguscamerasrc", "Video/Capture", GST_RANK_PRIMARY, NULL, NVMM ",format=NV12",
     "videotestsrc name=core is-live=true pattern=smpte75 ! "
     "video/x-raw,format=NV12,colorimetry=bt601 ! standinmover",
     .properties =
         {{"sensor-id", 0, 255}, {"sensor-mode", -1, 255}, {"wbmode", 1, 9}, {"aelock", 0, 0}}},
    {"nvvidconv", "Filter/Converter/Video/Scaler", GST_RANK_PRIMARY, BOTH_MEMORIES, BOTH_MEMORIES,
     "standinmover ! videoconvert name=core ! video/x-raw ! videoscale ! standinmover",
     .properties = {{"interpolation-method", 0, 5}, {"output-buffers", 4, G_MAXINT}}},
    {"nvv4l2decoder", "Codec/Decoder/Video", GST_RANK_PRIMARY + 11, H264, NVMM ",format=NV12",
     "avdec_h264 name=core ! videoconvert ! video/x-raw,format=NV12 ! standinmover",
     .properties = {{"enable-max-performance", 0, 0},
                    {"disable-dpb", 0, 0},
                    {"num-extra-surfaces", 1, 55}}},
    {"nvv4l2h264enc",
     "Codec/Encoder/Video",
     GST_RANK_PRIMARY + 1,
     NVMM ",format={I420,NV12}",
     "video/x-h264,stream-format=byte-stream,alignment={au,nal}",
     "standinmover ! video/x-raw ! x264enc name=core speed-preset=ultrafast tune=zerolatency "
     "option-string=scenecut=0 ! " H264 ",profile=constrained-baseline ! "
     "capssetter replace=true caps=\"" H264 "\"",
     start_encoder,
     {{"bitrate", 4000000, G_MAXINT},
      {"peak-bitrate", 0, G_MAXINT},
      {"control-rate", 1, 1},
      {"vbv-size", 4000000, G_MAXINT},
      {"idrinterval", 256, G_MAXINT},
      {"iframeinterval", 30, G_MAXINT},
      {"profile", 0, 7},
      {"preset-level", 1, 4},
      {"num-B-Frames", 0, 2},
      {"poc-type", 0, 2},
      {"insert-sps-pps", 0, 0},
      {"insert-vui", 0, 0},
      {"insert-aud", 0, 0},
      {"maxperf-enable", 0, 0}}},
};

static char *file_of(const StandIn *self, const char *ending)
{
    return g_strdup_printf("%s/%s.%s", g_getenv("JETSON_STAND_IN") ?: "/nonexistent",
                           self->model->name, ending);
}

static bool is_switched(const StandIn *self, const char *name)
{
    g_autofree char *path = file_of(self, name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void log_settings(const StandIn *self, GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autofree char *path = file_of(self, "log"), *format = gst_caps_to_string(caps);
    g_autofree char *set = gst_structure_to_string(self->set);
    _cleanup_fclose_ FILE *file = fopen(path, "ae");

    if (file)
        fprintf(file, "%s %s\n", set, format);
}

static GstPadProbeReturn on_frame(GstPad *pad, GstPadProbeInfo *info, void *userdata)
{
    StandIn *self = userdata;
    GstFlowReturn flow = is_switched(self, "end") ? GST_FLOW_EOS : GST_FLOW_OK;

    if (!self->has_logged)
        log_settings(self, pad);
    self->has_logged = true;

    if (is_switched(self, "hang"))
        for (;;)
            pause();
    if (is_switched(self, "fail")) {
        GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("Failed to process frame."), (NULL));
        flow = GST_FLOW_ERROR;
    }
    if (flow == GST_FLOW_OK)
        return GST_PAD_PROBE_OK;

    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = flow;
    return GST_PAD_PROBE_HANDLED;
}

static void force_idr(StandIn *self)
{
    g_atomic_int_set(&self->wants_idr, 1);
}

/* NVIDIA's encoder takes no notice of GStreamer's event for a key frame. It has a signal instead.
 */
static GstPadProbeReturn on_encoder_input(_unused_ GstPad *pad, GstPadProbeInfo *info,
                                          void *userdata)
{
    StandIn *self = userdata;
    GstClockTime none = GST_CLOCK_TIME_NONE;

    if (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)
        return gst_video_event_is_force_key_unit(info->data) ? GST_PAD_PROBE_DROP
                                                             : GST_PAD_PROBE_OK;
    if (g_atomic_int_compare_and_exchange(&self->wants_idr, 1, 0))
        gst_pad_send_event(
            self->core->sinkpads->data,
            gst_video_event_new_downstream_force_key_unit(none, none, none, TRUE, 0));
    return GST_PAD_PROBE_OK;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    StandIn *self = (StandIn *)element;

    if (change == GST_STATE_CHANGE_NULL_TO_READY && is_switched(self, "absent")) {
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND, ("Cannot identify device."), (NULL));
        return GST_STATE_CHANGE_FAILURE;
    }
    if (change == GST_STATE_CHANGE_NULL_TO_READY && self->model->start)
        self->model->start(self);
    return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_BIN))->change_state(element, change);
}

static void set_property(GObject *object, _unused_ guint id, const GValue *value, GParamSpec *spec)
{
    gst_structure_set_value(((StandIn *)object)->set, spec->name, value);
}

static GstPad *add_pad(StandIn *self, GstElementClass *class, GstElement *inside, const char *name)
{
    g_autoptr(GstPad) target = gst_element_get_static_pad(inside, name);
    GstPadTemplate *template = gst_element_class_get_pad_template(class, name);
    GstPad *pad = gst_ghost_pad_new_from_template(name, target, template);

    gst_element_add_pad(GST_ELEMENT(self), pad);
    return pad;
}

/* A ghost pad passes on its target's caps, so filters hold it to the model's. */
static void stand_in_init(GTypeInstance *instance, void *class)
{
    StandIn *self = (StandIn *)instance;
    const Model *model = self->model = ((StandInClass *)class)->model;
    g_autofree char *entry = g_strdup_printf("capsfilter caps=\"%s\" ! ", model->sink_caps ?: "");
    g_autofree char *text =
        g_strdup_printf("%s%s ! capsfilter caps=\"%s\"", model->sink_caps ? entry : "",
                        model->inside, model->source_caps);
    GstElement *inside = gst_parse_bin_from_description(text, TRUE, NULL);

    self->set = gst_structure_new_empty(model->name);
    self->core = gst_bin_get_by_name(GST_BIN(inside), "core");
    gst_bin_add(&self->bin, inside);
    gst_pad_add_probe(self->core->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_frame, self, NULL);
    add_pad(self, class, inside, "src");

    GstPad *sink = model->sink_caps ? add_pad(self, class, inside, "sink") : NULL;
    if (model->start == start_encoder)
        gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, on_encoder_input, self, NULL);
}

static void stand_in_class_init(void *class, void *data)
{
    const Model *model = ((StandInClass *)class)->model = data;

    G_OBJECT_CLASS(class)->set_property = set_property;
    GST_ELEMENT_CLASS(class)->change_state = change_state;
    gst_element_class_set_metadata(class, model->name, model->class, "A stand-in", "camchain");
    add_template(class, GST_PAD_SRC, model->source_caps);
    if (model->sink_caps)
        add_template(class, GST_PAD_SINK, model->sink_caps);

    for (const Property *each = model->properties; each->name; each++)
        g_object_class_install_property(
            class, (guint)(each - model->properties) + 1,
            each->max ? g_param_spec_int(each->name, NULL, NULL, MIN(each->initial, 0), each->max,
                                         each->initial, G_PARAM_WRITABLE)
                      : g_param_spec_boolean(each->name, NULL, NULL, FALSE, G_PARAM_WRITABLE));
    if (model->start == start_encoder)
        g_signal_new_class_handler("force-IDR", G_TYPE_FROM_CLASS(class),
                                   G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(force_idr), NULL,
                                   NULL, NULL, G_TYPE_NONE, 0);
}

static gboolean register_all(GstPlugin *plugin)
{
    gboolean ok = gst_element_register(plugin, "standinmover", GST_RANK_NONE, mover_get_type());

    for (const Model *model = models; ok && model < models + ELEMENTSOF(models); model++) {
        GTypeInfo type = {.class_size = sizeof(StandInClass),
                          .class_init = stand_in_class_init,
                          .class_data = model,
                          .instance_size = sizeof(StandIn),
                          .instance_init = stand_in_init};

        ok = gst_element_register(plugin, model->name, model->rank,
                                  g_type_register_static(GST_TYPE_BIN, model->name, &type, 0));
    }
    return ok;
}

#define PACKAGE "camchain"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, jetson, "Stand-ins for a Jetson's elements",
                  register_all, "1", GST_LICENSE_UNKNOWN, PACKAGE, "tests")
