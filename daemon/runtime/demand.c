#include "runtime/demand.h"

static bool is_unwatched(const Worker *worker)
{
    return worker->config.on_demand && !outputs_are_watched(&worker->outputs);
}

static bool is_needed_by_others(const Worker *worker)
{
    return tap_is_wanted(worker->config.name, NULL);
}

/* Only a frame shows that a source has recovered. */
bool demand_allows_rest(const Worker *worker)
{
    return is_unwatched(worker) && !is_needed_by_others(worker) && !retry_problem(&worker->retry);
}

bool demand_is_unknown(const Worker *worker)
{
    const Feed *feed = &worker->outputs.feed;

    return worker->config.on_demand && feed->loopback && feed_fd(feed) < 0;
}

Phrase demand_explain(const Worker *worker)
{
    return phrase("on_demand cannot stop the camera: %s does not say when it is read, which takes "
                  "v4l2loopback 0.13 or later",
                  worker->outputs.feed.path);
}

bool demand_needs_pixels(const Worker *worker)
{
    return outputs_need_pixels(&worker->outputs) || is_needed_by_others(worker);
}

int demand_tend(Worker *worker, Error *error)
{
    const Chain *chain = &worker->config.chain;

    /* A camera that runs only for another asks for none, or two would keep each other awake. */
    pairing_follow(&worker->pairing, is_unwatched(worker) ? NULL : chain);
    return supply_tend(&worker->supply, chain, worker->source ? &worker->source->spec : NULL,
                       worker->backend, error);
}
