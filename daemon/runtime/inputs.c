#include "runtime/inputs.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "sink/no-signal.h"
#include "source/camera.h"

/* A camera takes a moment to start, and one lost frame is no news. */
#define PATIENCE (2 * NSEC_PER_SEC)

static LinkName name_of(const Link *link)
{
    return link_name(link->camera, link->from, link->format);
}

static bool is_of(const Subscription *subscription, const Link *link)
{
    LinkName name = name_of(link);

    return subscription && link_name_equal(&subscription->name, &name);
}

/* Its index, or -1. */
static int find_subscription(Subscription *const *list, const Link *link)
{
    int index = MAX_LINKS - 1;

    while (index >= 0 && !is_of(list[index], link))
        index--;
    return index;
}

static void forget_problem(Inputs *inputs)
{
    inputs->missing_since = 0;
    inputs->problem[0] = '\0';
}

void inputs_configure(Inputs *inputs, const CameraConfig *config)
{
    Subscription *previous[MAX_LINKS];
    Error error;

    if (config->source.kind != SOURCE_CAMERA || !is_of(inputs->source, &config->source.link))
        subscription_free(TAKE_PTR(inputs->source));

    memcpy(previous, inputs->links, sizeof(previous));
    memset(inputs->links, 0, sizeof(inputs->links));
    for (int i = 0; i < config->chain.n_links; i++) {
        LinkName name = name_of(&config->chain.links[i]);
        int kept = find_subscription(previous, &config->chain.links[i]);

        if (kept >= 0)
            inputs->links[i] = TAKE_PTR(previous[kept]);
        else if (subscription_new(&name, MAX_QUEUE_FRAMES, false, &inputs->links[i], &error) < 0)
            log_error("%s", error.message);
    }
    for (int i = 0; i < MAX_LINKS; i++)
        subscription_free(previous[i]);

    if (config->chain.n_links == 0)
        forget_problem(inputs);
}

void inputs_done(Inputs *inputs)
{
    subscription_free(inputs->source);
    for (int i = 0; i < MAX_LINKS; i++) {
        subscription_free(inputs->links[i]);
        image_buffer_done(&inputs->cards[i]);
    }
}

void inputs_forget(Inputs *inputs)
{
    if (inputs->source)
        subscription_forget(inputs->source);
    for (int i = 0; i < MAX_LINKS; i++)
        if (inputs->links[i])
            subscription_forget(inputs->links[i]);
}

int inputs_subscribe_source(Inputs *inputs, const CameraConfig *config, Error *error)
{
    LinkName name = name_of(&config->source.link);

    return inputs->source
               ? 0
               : subscription_new(&name, CAMERA_SOURCE_FRAMES, true, &inputs->source, error);
}

void inputs_set_active(Inputs *inputs, bool source, bool links)
{
    if (inputs->source)
        subscription_set_active(inputs->source, source);
    for (int i = 0; i < MAX_LINKS; i++)
        if (inputs->links[i])
            subscription_set_active(inputs->links[i], links);

    if (!links)
        forget_problem(inputs);
}

void inputs_get_specs(const Inputs *inputs, ImageSpec ret[static MAX_LINKS])
{
    for (int i = 0; i < MAX_LINKS; i++)
        ret[i] = inputs->links[i] && !inputs->links[i]->name.format
                     ? subscription_spec(inputs->links[i])
                     : (ImageSpec){0};
}

/* `missing` is a link that has no frame, or NULL. */
static void count_pairing(Inputs *inputs, const Link *missing, bool away, int64_t now)
{
    inputs->missing_since = missing ? inputs->missing_since ?: now : 0;
    inputs->n_unpaired += missing != NULL;

    if (!missing && inputs->problem[0]) {
        log_info("frames are paired again");
        inputs->problem[0] = '\0';
    } else if (missing && !inputs->problem[0] && now - inputs->missing_since >= PATIENCE) {
        Phrase lack = away && !missing->format
                          ? phrase("no signal")
                          : phrase("no frames within the tolerance of %g s", missing->tolerance);

        snprintf(inputs->problem, sizeof(inputs->problem),
                 "camera %s has %.80s, so the step on line %d gets %s", missing->camera, lack.text,
                 missing->line, missing->format ? "an empty picture" : "the \"no signal\" card");
        log_warning("%s", inputs->problem);
    }
}

/* A frame is of no use while the pipeline for its size, or for its back end, is being compiled. */
static bool suits(const Pipeline *pipeline, int index, const Image *image)
{
    const Plan *plan = pipeline->plan;

    return pipeline_reaches(pipeline, image) &&
           (plan->links[index].format ||
            image_spec_equal(&image->spec, &plan->buffers[plan_first_link(plan) + index]));
}

static int draw_card(ImageBuffer *card, const ImageSpec *spec, Error *error)
{
    if (image_exists(&card->image) && image_spec_equal(&card->image.spec, spec))
        return 0;

    int r = image_buffer_ensure(card, &heap_memory, spec, error);
    if (r >= 0)
        r = no_signal_draw(&card->image, true, error);
    if (r < 0)
        image_buffer_done(card);
    return r;
}

int inputs_pair(Inputs *inputs, Pipeline *pipeline, const Frame *source, double fps,
                Pairing *pairing, Error *error)
{
    const Plan *plan = pipeline->plan;
    int64_t captured = source->stamp.captured, now = now_nsec();
    int64_t half_period = (int64_t)(NSEC_PER_SEC / (fps > 0 ? fps : DEFAULT_FPS) / 2);
    const Link *missing = NULL;
    bool away = false;

    pairing->images[0] = source->image;
    for (int i = 0; i < plan->n_links; i++) {
        const Link *link = &plan->links[i];
        int64_t tolerance = (int64_t)(link->tolerance * NSEC_PER_SEC);
        /* By name, since the pipeline may be older than the config. */
        int index = find_subscription(inputs->links, link);
        Subscription *subscription = index < 0 ? NULL : inputs->links[index];

        if (subscription && subscription->active) {
            pairing->frames[i] = frame_queue_nearest(&subscription->queue, captured, tolerance,
                                                     now + MIN(tolerance, half_period));
            if (!pairing->frames[i]) {
                missing = link;
                away = subscription_feeder(subscription).away;
            }
        }

        const Frame *frame = pairing->frames[i];
        if (frame && suits(pipeline, i, &frame->image)) {
            pairing->images[1 + i] = frame->image;
            pipeline->offsets[i] = (double)(frame->stamp.captured - captured) / NSEC_PER_SEC;
        } else if (!link->format) {
            int r = draw_card(&inputs->cards[i], &plan->buffers[plan_first_link(plan) + i], error);
            if (r < 0)
                return r;
            pairing->images[1 + i] = inputs->cards[i].image;
        }
    }
    count_pairing(inputs, missing, away, now);
    return 0;
}

void pairing_done(Pairing *pairing)
{
    for (int i = 0; i < MAX_LINKS; i++)
        frame_unref(pairing->frames[i]);
}
