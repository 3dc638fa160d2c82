#include "runtime/audience.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "sink/no-signal.h"

void stream_set_assign(StreamSet *set, const StreamSet *from)
{
    StreamSet previous = *set;

    *set = *from;
    for (int i = 0; i < set->count; i++)
        stream_share(set->streams[i]);
    stream_set_done(&previous);
}

void stream_set_done(StreamSet *set)
{
    while (set->count > 0)
        stream_free(set->streams[--set->count]);
}

static void collect(Audience *audience)
{
    for (int i = 0; i < audience->set.count; i++)
        stream_collect(audience->set.streams[i], &audience->counters);
}

static int find_stream(const Audience *audience, int view)
{
    for (int i = 0; i < audience->set.count; i++)
        if (stream_view(audience->set.streams[i]) == view)
            return i;
    return -1;
}

static void send_results(Audience *audience, const StreamSettings *settings)
{
    int index = find_stream(audience, VIEW_EVENTS);
    Stream *stream = index < 0 ? NULL : audience->set.streams[index];
    Error error;

    if (stream == audience->results_sent_to)
        return;
    audience->results_sent_to = NULL;
    if (!stream || !audience->has_results || !stream_wants(stream, audience->stamp.captured))
        return;

    audience->results_sent_to = stream;
    if (stream_begin_results(stream, &audience->results.results, &error) < 0)
        stream_fail(stream, &error);
    else
        stream_commit(stream, &audience->stamp, settings);
}

void audience_set_streams(Audience *audience, const StreamSet *set, const StreamSettings *settings)
{
    collect(audience);
    stream_set_assign(&audience->set, set);
    send_results(audience, settings);
}

void audience_done(Audience *audience)
{
    stream_set_done(&audience->set);
    results_copy_done(&audience->results);
}

bool audience_has_failed(const Audience *audience, Error *ret)
{
    for (int i = 0; i < audience->set.count; i++)
        if (stream_has_failed(audience->set.streams[i], ret))
            return true;
    return false;
}

/* In a fixed order, so that the same views give the same kernels. */
Views audience_views(const Audience *audience, const StreamSettings *settings)
{
    Views views = {0};

    for (int view = VIEW_SOURCE; settings->served && view < MAX_STEPS; view++)
        if (views.count < MAX_VIEWS && (view == VIEW_RESULT || find_stream(audience, view) >= 0))
            views.list[views.count++] = view;
    return views;
}

bool audience_takes_jpeg(const CameraConfig *config, int view)
{
    return !config->stream.width && !config->stream.height &&
           (view == VIEW_SOURCE || (view == VIEW_RESULT && config->chain.n_steps == 0));
}

/* Returns 0 where the pipeline does not have the stream's view yet. */
static int begin_view(Stream *stream, const Pipeline *pipeline, Image images[static MAX_VIEWS],
                      Error *error)
{
    const Plan *plan = pipeline->plan;

    int view = stream_view(stream);

    for (int i = 0; i + 1 < plan->n_outputs; i++)
        if (plan->outputs[1 + i].view == (view < 0 ? view : view + 1))
            return stream_begin(stream, pipeline->backend, &plan->buffers[BUFFER_OUTPUT + 1 + i],
                                &images[i], error)
                       ?: 1;
    return 0;
}

void audience_begin(Audience *audience, const CameraConfig *config, const Pipeline *pipeline,
                    const Source *source, Image images[static MAX_VIEWS])
{
    Error error;

    memset(audience->begun, 0, sizeof(audience->begun));
    memset(images, 0, MAX_VIEWS * sizeof(*images));
    for (int i = 0; i < audience->set.count; i++) {
        Stream *stream = audience->set.streams[i];

        if (!stream_wants(stream, source->captured))
            continue;

        int r = source->jpeg && audience_takes_jpeg(config, stream_view(stream))
                    ? stream_begin_jpeg(stream, source->jpeg, &error) ?: 1
                    : begin_view(stream, pipeline, images, &error);
        if (r < 0)
            stream_fail(stream, &error);
        audience->begun[i] = r > 0;
    }
}

void audience_publish(Audience *audience, const FrameStamp *stamp, const Results *results,
                      const StreamSettings *settings)
{
    Error error;

    for (int i = 0; i < audience->set.count; i++)
        if (audience->begun[i])
            stream_commit(audience->set.streams[i], stamp, settings);

    audience->stamp = *stamp;
    audience->results_sent_to = NULL;
    audience->has_results = settings->served;
    if (settings->served && results_copy(&audience->results, results, &error) < 0) {
        log_error("no results for viewers: %s", error.message);
        audience->has_results = false;
    }
    send_results(audience, settings);
    collect(audience);
}

void audience_fill(Audience *audience, const ImageSpec *spec, bool words, uint64_t sequence,
                   const StreamSettings *settings)
{
    ImageSpec grey = {.format = &format_grey, .width = spec->width, .height = spec->height};
    FrameStamp stamp = {.captured = now_nsec(), .sequence = sequence, .filler = true};

    for (int i = 0; i < audience->set.count; i++) {
        Stream *stream = audience->set.streams[i];
        Image image;
        Error error;

        if (stream_view(stream) == VIEW_EVENTS || !stream_wants(stream, stamp.captured))
            continue;

        if (stream_begin(stream, NULL, &grey, &image, &error) < 0 ||
            no_signal_draw(&image, words, &error) < 0)
            stream_fail(stream, &error);
        else
            stream_commit(stream, &stamp, settings);
    }
    collect(audience);
}
