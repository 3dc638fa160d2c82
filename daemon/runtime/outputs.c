#include "runtime/outputs.h"

#include <string.h>

#include "base/clock.h"
#include "sink/export.h"
#include "sink/snapshot.h"

/* A camera that only restarts shows no filler. */
#define FILLER_GRACE (400 * NSEC_PER_MSEC)
#define RETRY_MSEC 1000

/* The two are the result, and the loopback's picture where readers pin another. */
_Static_assert(2 + MAX_EXPORTS + MAX_VIEWS + MAX_VARIANTS + MAX_VIDEOS <= MAX_OUTPUTS,
               "a plan has an output for every sink");

static const struct SinkKind {
    int end;
    CameraPart part;
    const char *noun;
} kinds[] = {
    {SINK_STREAMS, PART_CHAIN, "other cameras"},
    {SINK_SNAPSHOT, PART_HTTP, "viewers"},
    {SINK_LOOPBACK, PART_SNAPSHOT, "the snapshot"},
    {N_SINKS, PART_LOOPBACK, "the loopback"},
};

static const struct SinkKind *kind_of(int index)
{
    const struct SinkKind *kind = kinds;

    while (index >= kind->end)
        kind++;
    return kind;
}

void outputs_fail(Outputs *outputs, int index, Error *error)
{
    error_set(error, -EIO, "no frame for %s: %s", kind_of(index)->noun, error->message);
    retry_failed(&outputs->at[index].retry, error, RETRY_MSEC);
}

static void output_done(Output *output)
{
    if (output->sink)
        output->sink->ops->free(output->sink);
    frame_unref(output->filler);
    frame_pool_free(output->pool);
    *output = (Output){0};
}

static void forget_last_frame(Outputs *outputs)
{
    frame_unref(TAKE_PTR(outputs->picture));
    frame_unref(TAKE_PTR(outputs->results));
    outputs->picture_is_lent = false;
}

void outputs_collect_counters(Outputs *outputs)
{
    for (int i = SINK_STREAMS; i < SINK_VIDEOS && outputs->at[i].sink; i++)
        stream_collect(stream_of_sink(outputs->at[i].sink), &outputs->streams);
    for (int i = 0; i < outputs->watched.n_videos; i++)
        video_collect(outputs->watched.videos[i], &outputs->streams.sent, &outputs->streams.unsent);
    recording_collect_counters(&outputs->recording);
}

static void connect_exports(Outputs *outputs)
{
    const CameraConfig *config = outputs->config;
    Error error;

    for (int i = 0; i < MAX_EXPORTS; i++) {
        const Export *wanted = i < config->n_exports ? &config->exports[i] : NULL;
        LinkName name = wanted
                            ? link_name(config->name, wanted->from, wanted->format, wanted->version)
                            : (LinkName){.format = NULL};
        Output *output = &outputs->at[SINK_EXPORTS + i];

        if (!wanted || (output->sink && !link_name_equal(export_sink_name(output->sink), &name)))
            output_done(output);
        if (wanted && output->sink)
            output->sink->port.view = wanted->view;
        else if (wanted && !(output->sink = export_sink_new(&name, wanted->view)) &&
                 error_oom(&error))
            outputs_fail(outputs, SINK_EXPORTS + i, &error);
    }
}

/* Returns a reference, or NULL. */
static Frame *last_picture(const Outputs *outputs)
{
    const Sink *loopback = outputs->at[SINK_LOOPBACK].sink;

    return outputs->picture_is_lent && loopback ? loopback_sink_copy_lent(loopback)
                                                : frame_ref(outputs->picture);
}

static void connect_snapshot(Outputs *outputs)
{
    const CameraConfig *config = outputs->config;
    Output *output = &outputs->at[SINK_SNAPSHOT];
    Error error;

    if (!config->snapshot.file[0] ||
        (output->sink && !snapshot_sink_suits(output->sink, &config->snapshot, config->name)))
        output_done(output);
    if (!config->snapshot.file[0] || output->sink)
        return;

    if (snapshot_sink_new(&config->snapshot, config->name, &output->sink, &error) < 0) {
        outputs_fail(outputs, SINK_SNAPSHOT, &error);
        return;
    }

    _cleanup_(frame_unrefp) Frame *picture = last_picture(outputs);
    if (picture)
        output->sink->ops->put(output->sink, picture);
}

/* Frames in a new format wait for their chain, and outputs_prepare() connects them then. */
static void connect_loopback(Outputs *outputs)
{
    const LoopbackSettings *settings = &outputs->config->loopback;
    Output *output = &outputs->at[SINK_LOOPBACK];
    Error error;

    if (!settings->device[0] ||
        (output->sink && strcmp(loopback_sink_path(output->sink), settings->device) != 0))
        output_done(output);
    if (!settings->device[0] || !outputs->result.format ||
        (outputs->result_is_stale && settings->format != outputs->result.format))
        return;

    output->sink = output->sink ?: loopback_sink_new(settings->device, &outputs->loopback);
    if (output->sink)
        loopback_sink_configure(output->sink, &outputs->result, outputs->fps, settings->method);
    else if (error_oom(&error))
        outputs_fail(outputs, SINK_LOOPBACK, &error);
}

static bool takes_jpeg(const CameraConfig *config, int view)
{
    return !config->stream.width && !config->stream.height &&
           (view == VIEW_SOURCE || (view == VIEW_RESULT && config->chain.n_steps == 0));
}

static void send_results(const Outputs *outputs)
{
    FOR_EACH_SINK (i, outputs) {
        Sink *sink = outputs->at[i].sink;

        if (sink->takes_results && outputs->results &&
            sink_wants(sink, outputs->results->stamp.captured))
            sink->ops->put(sink, outputs->results);
    }
}

static int compare_views(const void *a, const void *b)
{
    const Stream *first = *(Stream *const *)a, *second = *(Stream *const *)b;

    return stream_view(first) - stream_view(second)
               ?: stream_variant(first).width - stream_variant(second).width;
}

/* The output that the stream has among `previous`, or a new one. */
static Output take_output(Output *previous, Stream *stream)
{
    for (Output *output = previous; output < previous + MAX_STREAMS; output++)
        if (output->sink && stream_of_sink(output->sink) == stream) {
            Output taken = *output;

            *output = (Output){0};
            return taken;
        }
    return (Output){.sink = stream_sink(stream)};
}

/* Viewers may still ask for a step or a name that the camera no longer has. */
static bool has_view(const CameraConfig *config, const char *camera, int view)
{
    return strcmp(camera, config->name) == 0 &&
           (view <= 0 || chain_find_id(&config->chain, view) >= 0);
}

/* In a fixed order, so that the same views give the same kernels. */
static void connect_streams(Outputs *outputs)
{
    const CameraConfig *config = outputs->config;
    Output previous[MAX_STREAMS], *next = &outputs->at[SINK_STREAMS];
    StreamSet sorted = outputs->watched;

    outputs_collect_counters(outputs);
    memcpy(previous, next, sizeof(previous));
    memset(next, 0, sizeof(previous));

    qsort(sorted.streams, (size_t)sorted.count, sizeof(Stream *), compare_views);
    for (int i = 0; i < sorted.count; i++) {
        Stream *stream = sorted.streams[i];
        int view = stream_view(stream);

        if (!has_view(config, stream_camera(stream), view))
            continue;
        stream_configure(stream, &config->stream, takes_jpeg(config, view));
        *next++ = take_output(previous, stream);
    }

    for (int i = 0; i < MAX_STREAMS; i++)
        output_done(&previous[i]);
    send_results(outputs);
}

static int compare_videos(const void *a, const void *b)
{
    return video_view(*(Video *const *)a) - video_view(*(Video *const *)b);
}

static bool has_video(const StreamSet *set, const Video *video)
{
    for (int i = 0; i < set->n_videos; i++)
        if (set->videos[i] == video)
            return true;
    return false;
}

/* Those of viewers, and the one that is recorded. The copy holds no references. */
static StreamSet wanted_videos(const Outputs *outputs)
{
    StreamSet set = outputs->watched;
    Video *recorded = outputs->recording.video;

    if (recorded && !has_video(&set, recorded)) {
        set.n_videos = MIN(set.n_videos + 1, MAX_VIDEOS);
        set.videos[set.n_videos - 1] = recorded;
    }
    return set;
}

static void connect_videos(Outputs *outputs)
{
    const CameraConfig *config = outputs->config;
    StreamSet sorted = wanted_videos(outputs);
    Output previous[MAX_VIDEOS], *next = &outputs->at[SINK_VIDEOS];
    Error error;

    memcpy(previous, next, sizeof(previous));
    memset(next, 0, sizeof(previous));

    qsort(sorted.videos, (size_t)sorted.n_videos, sizeof(Video *), compare_videos);
    for (Video **video = sorted.videos; video < sorted.videos + sorted.n_videos; video++, next++) {
        if (!has_view(config, video_camera(*video), video_view(*video)))
            continue;

        for (Output *output = previous; output < previous + MAX_VIDEOS; output++)
            if (output->sink && video_of_sink(output->sink) == *video) {
                *next = *output;
                *output = (Output){0};
            }
        next->sink = next->sink ?: video_sink_new(*video);
        if (next->sink)
            video_sink_configure(next->sink, &config->stream, outputs->fps);
        else if (error_oom(&error))
            outputs_fail(outputs, (int)(next - outputs->at), &error);
    }

    for (int i = 0; i < MAX_VIDEOS; i++)
        output_done(&previous[i]);
}

void outputs_set_streams(Outputs *outputs, const StreamSet *streams)
{
    stream_set_assign(&outputs->watched, streams);
    connect_streams(outputs);
    connect_videos(outputs);
}

static void connect_sinks(Outputs *outputs)
{
    connect_exports(outputs);
    recording_configure(&outputs->recording, outputs->config);
    connect_videos(outputs);
    connect_snapshot(outputs);
    connect_loopback(outputs);
}

void outputs_reconfigure(Outputs *outputs)
{
    outputs->result_is_stale = true;
    connect_streams(outputs);
    connect_sinks(outputs);
}

void outputs_init(Outputs *outputs, const CameraConfig *config)
{
    *outputs = (Outputs){.config = config};
    outputs_interrupt(outputs, SHOWING_NO_SIGNAL);
}

void outputs_done(Outputs *outputs)
{
    recording_done(&outputs->recording);
    for (int i = N_SINKS - 1; i >= 0; i--)
        output_done(&outputs->at[i]);
    stream_set_done(&outputs->watched);
    forget_last_frame(outputs);
    frame_pool_free(outputs->results_pool);
}

/* The result is there for viewers whenever there is a server, so that the first of them does not
 * wait for a compilation. */
void outputs_add_ports(const Outputs *outputs, Ports *ports, Ports *early)
{
    const StreamSettings *stream = &outputs->config->stream;

    if (stream->served)
        ports_add_output(
            ports, (OutputPort){PORT_JPEG, VIEW_RESULT, .size = {stream->width, stream->height}});

    FOR_EACH_SINK (i, outputs) {
        const Sink *sink = outputs->at[i].sink;

        if (sink->port.use == PORT_LINK && sink->port.format)
            ports_add_output(early, sink->port);
        else if (!sink->takes_results && (sink->port.use != PORT_SINK || sink->port.format))
            ports_add_output(ports, sink->port);
    }
}

void outputs_note_exports(Outputs *outputs, const Plan *plan)
{
    for (Output *output = outputs->at; output < outputs->at + SINK_STREAMS; output++) {
        int index = output->sink ? sink_find_output(output->sink, plan) : -1;

        if (index >= 0)
            output->planned = plan->buffers[BUFFER_OUTPUT + index];
    }
}

void outputs_set_result(Outputs *outputs, const ImageSpec *result, double fps)
{
    if (!outputs->result_is_stale && image_spec_equal(&outputs->result, result) &&
        outputs->fps == fps)
        return;

    outputs->result = *result;
    outputs->result_is_stale = false;
    outputs->fps = fps;
    connect_videos(outputs);
    connect_loopback(outputs);
}

void outputs_prepare(Outputs *outputs, const Plan *plan, double fps)
{
    outputs->source = plan->buffers[BUFFER_INPUT];
    outputs_set_result(outputs, &plan->buffers[BUFFER_OUTPUT], fps);
}

void outputs_release_memory(Outputs *outputs)
{
    frame_unref(TAKE_PTR(outputs->picture));
    for (int i = 0; i < N_SINKS; i++)
        frame_pool_free(TAKE_PTR(outputs->at[i].pool));
    FOR_EACH_SINK (i, outputs)
        if (outputs->at[i].sink->ops->release_backend)
            outputs->at[i].sink->ops->release_backend(outputs->at[i].sink);
}

static void set_showing(Outputs *outputs, Showing showing)
{
    for (int i = 0; showing != outputs->showing && i < N_SINKS; i++)
        frame_unref(TAKE_PTR(outputs->at[i].filler));
    outputs->showing = showing;
    recording_set_resting(&outputs->recording, showing == SHOWING_REST);
}

void outputs_note_frame(Outputs *outputs, const FrameStamp *stamp, Frame *picture, bool is_lent,
                        Frame *results)
{
    set_showing(outputs, SHOWING_FRAMES);
    forget_last_frame(outputs);
    outputs->sequence = stamp->sequence;
    outputs->picture = is_lent ? NULL : frame_ref(picture);
    outputs->picture_is_lent = is_lent;
    outputs->results = frame_ref(results);
    send_results(outputs);
}

void outputs_interrupt(Outputs *outputs, Showing filler)
{
    if (outputs->showing == SHOWING_FRAMES)
        outputs->filler_due = outputs->first_filler = now_nsec() + FILLER_GRACE;
    set_showing(outputs, filler);
    forget_last_frame(outputs);
}

void outputs_discard(Outputs *outputs)
{
    forget_last_frame(outputs);
    recording_discard(&outputs->recording);
    FOR_EACH_SINK (i, outputs)
        if (outputs->at[i].sink->ops->discard)
            outputs->at[i].sink->ops->discard(outputs->at[i].sink);
}

/* A recording does not keep a camera from resting. */
static bool is_only_recorded(const Outputs *outputs, int index)
{
    return index >= SINK_VIDEOS && index < SINK_SNAPSHOT &&
           !has_video(&outputs->watched, video_of_sink(outputs->at[index].sink));
}

Demand outputs_demand(const Outputs *outputs)
{
    Demand demand = DEMAND_NONE;

    FOR_EACH_SINK (i, outputs) {
        Demand its = is_only_recorded(outputs, i) ? DEMAND_NONE : sink_demand(outputs->at[i].sink);

        demand = MAX(demand, its);
    }
    return demand;
}

bool outputs_need_pixels(const Outputs *outputs)
{
    const CameraConfig *config = outputs->config;

    /* A reader that comes between two triggers must not cost the next frame. */
    if (config->n_exports && isinf(config->source.timeout))
        return true;

    for (int i = SINK_EXPORTS; i < SINK_STREAMS; i++)
        if (outputs->at[i].sink && sink_demand(outputs->at[i].sink) != DEMAND_NONE)
            return true;
    for (int i = SINK_STREAMS; i < SINK_VIDEOS && outputs->at[i].sink; i++)
        if (variant_is_set(stream_variant(stream_of_sink(outputs->at[i].sink))))
            return true;
    for (int i = SINK_VIDEOS; i < SINK_SNAPSHOT; i++)
        if (outputs->at[i].sink)
            return true;
    return config->loopback.device[0] || config->snapshot.file[0] ||
           !takes_jpeg(config, VIEW_RESULT);
}

int64_t outputs_poll(const Outputs *outputs, struct pollfd fds[static N_SINK_FDS])
{
    int64_t deadline = NEVER;

    FOR_EACH_SINK (i, outputs) {
        const Sink *sink = outputs->at[i].sink;
        int64_t due = sink->ops->poll ? sink->ops->poll(sink, fds++) : NEVER;

        deadline = MIN(deadline, due);
    }
    return deadline;
}

void outputs_dispatch(Outputs *outputs, const struct pollfd fds[static N_SINK_FDS])
{
    for (int i = 0; i < N_SINKS; i++) {
        const Output *output = &outputs->at[i];

        if (output->sink && output->sink->ops->poll)
            output->sink->ops->dispatch(output->sink, fds++->revents);
        if (!output->sink && retry_problem(&output->retry) && retry_is_due(&output->retry))
            connect_sinks(outputs);
    }
    if (recording_needs_retry(&outputs->recording))
        connect_sinks(outputs);
}

void outputs_add_problems(const Outputs *outputs, CameraStatus *status)
{
    bool told[N_CAMERA_PARTS] = {false};
    Error error;

    for (int i = N_SINKS - 1; i >= 0; i--) {
        Sink *sink = outputs->at[i].sink;
        CameraPart part = kind_of(i)->part;
        const char *problem = retry_problem(&outputs->at[i].retry);

        if (!problem && sink && sink->ops->has_problem && sink->ops->has_problem(sink, &error))
            problem = error.message;
        if (!told[part])
            camera_status_add_problem(status, part, problem);
        told[part] |= problem != NULL;
    }
    if (recording_has_problem(&outputs->recording, &error))
        camera_status_add_problem(status, PART_RECORD, error.message);
}

void outputs_describe(const Outputs *outputs, FILE *file)
{
    const CameraConfig *config = outputs->config;
    const char *joint = "";

    if (outputs->at[SINK_LOOPBACK].sink) {
        loopback_sink_describe(outputs->at[SINK_LOOPBACK].sink, file);
        joint = ", and to ";
    }
    if (config->snapshot.file[0]) {
        fprintf(file, "%s%s every %g s", joint, config->snapshot.file, config->snapshot.interval);
        joint = ", and to ";
    }
    if (config->record.folder[0]) {
        fprintf(file, "%srecordings in %s", joint, config->record.folder);
        joint = ", and to ";
    }
    if (config->n_exports) {
        fprintf(file, "%sother cameras", joint);
        joint = ", and to ";
    }
    if (config->stream.served)
        fprintf(file, "%sviewers over HTTP", joint);
    else if (!joint[0])
        fputs("no sink: the camera has neither a loopback nor a snapshot, and there is no http",
              file);
}
