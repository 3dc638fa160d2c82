#include "runtime/pairing.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"

/* A camera takes a moment to start, and one lost frame is no news. */
#define PATIENCE (2 * NSEC_PER_SEC)

void pairing_follow(Pairing *pairing, const Chain *chain)
{
    Tap *stale[MAX_CODES];
    int n_taps = 0;

    memcpy(stale, pairing->taps, sizeof(stale));
    memset(pairing->taps, 0, sizeof(pairing->taps));

    for (int i = 0; chain && i < chain->n_steps; i++) {
        const Code *code = &chain->steps[i].code;

        if (chain->steps[i].op->code == CODE_NONE || !code->with[0])
            continue;

        bool same = stale[n_taps] && tap_is_of(stale[n_taps], code->with, code->with_format);
        pairing->taps[n_taps] =
            same ? TAKE_PTR(stale[n_taps]) : tap_subscribe(code->with, code->with_format);
        n_taps++;
    }

    /* Only now, so that a camera which is still wanted never sees a gap. */
    for (int i = 0; i < MAX_CODES; i++)
        tap_unsubscribe(stale[i]);
    if (n_taps == 0) {
        pairing->missing_since = 0;
        pairing->problem[0] = '\0';
    }
}

/* By name, since the pipeline may be older than the config. */
static Tap *find_tap(const Pairing *pairing, const Code *code)
{
    for (int i = 0; i < MAX_CODES; i++)
        if (pairing->taps[i] && tap_is_of(pairing->taps[i], code->with, code->with_format))
            return pairing->taps[i];
    return NULL;
}

/* `missing` is a code that has no frame, or NULL. */
static void keep_account(Pairing *pairing, const Code *missing, int64_t now)
{
    pairing->missing_since = missing ? pairing->missing_since ?: now : 0;
    pairing->n_unpaired += missing != NULL;

    if (!missing && pairing->problem[0]) {
        log_info("frames are paired again");
        pairing->problem[0] = '\0';
    } else if (missing && !pairing->problem[0] && now - pairing->missing_since >= PATIENCE) {
        snprintf(pairing->problem, sizeof(pairing->problem),
                 "camera %s has no frames within the tolerance of %g s, so the step on line %d "
                 "gets an empty picture",
                 missing->with, missing->tolerance, missing->line);
        log_warning("%s", pairing->problem);
    }
}

int pairing_run(Pairing *pairing, Pipeline *pipeline, const Source *source, const Image *input,
                const Image *outputs, Error *error)
{
    double period = NSEC_PER_SEC / (source->fps > 0 ? source->fps : DEFAULT_FPS);
    TapFrame *held[MAX_CODES] = {NULL};
    Image inputs[MAX_INPUTS] = {*input};
    const Code *missing = NULL;
    int64_t now = now_nsec();

    for (int i = 0; i < pipeline->plan->n_codes; i++) {
        const Code *code = &pipeline->plan->codes[i];
        int64_t tolerance = (int64_t)(code->tolerance * NSEC_PER_SEC);
        Tap *tap = find_tap(pairing, code);

        if (!tap)
            continue;

        held[i] = tap_hold_nearest(tap, source->captured, tolerance,
                                   now + MIN(tolerance, (int64_t)(period / 2)));
        if (held[i]) {
            inputs[1 + code->link] = held[i]->frame.image;
            pipeline->offsets[code->link] =
                (double)(held[i]->captured - source->captured) / NSEC_PER_SEC;
        } else
            missing = code;
    }
    keep_account(pairing, missing, now);

    int r = pipeline_run(pipeline, inputs, outputs, error);

    for (int i = 0; i < MAX_CODES; i++)
        if (held[i]) {
            tap_let_go(held[i]);
        }
    return r;
}
