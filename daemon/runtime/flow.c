#include "runtime/flow.h"

#include "base/clock.h"
#include "base/log.h"
#include "runtime/capture.h"
#include "runtime/demand.h"

#define DAMAGE_LOG_INTERVAL (60 * NSEC_PER_SEC)

static int run_chain(Worker *worker, const Image *image, Error *error)
{
    Pipeline *pipeline = worker->processor.pipeline;
    Image pictures[1 + MAX_VIEWS];

    int r = capture_check_size(worker, error);
    if (r >= 0)
        r = capture_prepare_outputs(worker, pipeline->plan, error);
    if (r < 0)
        return r;

    outputs_begin(&worker->outputs, pipeline, worker->source, pictures);
    if (!image_exists(image)) {
        results_clear(&pipeline->results);
        return 0;
    }

    /* First, since the other camera may be waiting for this frame as we are for its. */
    r = supply_offer(&worker->supply, image, worker->source->captured, error);
    if (r < 0)
        return r;

    int64_t began = now_nsec();
    r = pairing_run(&worker->pairing, pipeline, worker->source, image, pictures, error);
    histogram_add(&worker->statistics.chain, now_nsec() - began);
    return r;
}

static void publish(Worker *worker)
{
    const Results *results = &worker->processor.pipeline->results;
    Statistics *statistics = &worker->statistics;
    FrameStamp stamp = {.captured = worker->source->captured,
                        .sequence = statistics_sequence(statistics),
                        .patches = worker->patches};

    results_summarise(results, &statistics->found);
    int64_t writing = outputs_publish(&worker->outputs, &stamp, results);
    if (writing)
        histogram_add(&statistics->loopback, writing);
    statistics_count_frame(statistics, stamp.captured, now_nsec());
}

static int process_frame(Worker *worker, const Image *image, Error *error)
{
    int r = run_chain(worker, image, error);
    if (r < 0)
        return r;

    source_meter(worker->source, image, &worker->config.chain.develop);
    if (worker->source->warning[0])
        log_warning("%s", worker->source->warning);

    /* The driver gets its buffer first, but a failure there need not cost this frame. */
    r = source_give_back(worker->source, error);
    publish(worker);
    if (r < 0)
        return r;

    capture_expect_frame(worker);
    worker->announced = 0;
    if (retry_succeeded(&worker->retry)) {
        log_info("frames are flowing again");
        worker->statistics.reconnects++;
    }
    return 0;
}

static void log_damage(Worker *worker, bool is_first)
{
    char *cause = worker->source->damage;

    if (cause[0] && now_nsec() >= worker->damage_log_due) {
        log_warning("dropped a damaged frame: %s; further ones are only counted for a minute",
                    cause);
        worker->damage_log_due = now_nsec() + DAMAGE_LOG_INTERVAL;
    } else if (is_first) {
        log_warning("dropped a short or damaged frame; further ones are only counted");
    }
    cause[0] = '\0';
}

int flow_read(Worker *worker, short events, Error *error)
{
    bool was_sound = worker->statistics.dropped.damaged == 0;
    const Image *image;

    worker->source->jpeg_suffices = !demand_needs_pixels(worker);
    int r = source_take(worker->source, &image, error);
    log_damage(worker, was_sound && worker->statistics.dropped.damaged > 0);

    if (r == 0 && !image_spec_equal(&worker->source->spec, &worker->expected)) {
        outputs_interrupt(&worker->outputs, SHOWING_NO_SIGNAL);
        return capture_plan(worker, error);
    }
    if (r == 0 && (events & (POLLERR | POLLNVAL)))
        return error_set(error, -EIO, "%s has stopped streaming", worker->source->name);
    return r <= 0 ? r : process_frame(worker, image, error);
}
