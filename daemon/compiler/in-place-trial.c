#include "compiler/in-place-trial.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

const char *const in_place_names[] = {"none", "input", "output", "both", "timed", NULL};

InPlaceTrial *in_place_trial_for(InPlaceTrials *trials, FrameKind kind)
{
    InPlaceTrial *trial = trials->at;

    for (; trial < trials->at + trials->count; trial++)
        if (trial->kind.outputs == kind.outputs && trial->kind.possible == kind.possible)
            return trial;
    if (kind.possible == IN_PLACE_NONE || trials->count == MAX_IN_PLACE_TRIALS)
        return NULL;

    trials->count++;
    trial->kind = kind;
    return trial;
}

/* After the last possible way comes IN_PLACE_NONE. */
static InPlace next_way(const InPlaceTrial *trial, InPlace way)
{
    return (way - trial->kind.possible) & trial->kind.possible;
}

static int order_times(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

    return (first > second) - (first < second);
}

static double median_msec(InPlaceTrial *trial, InPlace way)
{
    qsort(trial->nsec[way], IN_PLACE_ROUNDS, sizeof(int64_t), order_times);

    int64_t median = trial->nsec[way][IN_PLACE_ROUNDS / 2];
    return (double)median / NSEC_PER_MSEC;
}

static void conclude(InPlaceTrial *trial)
{
    static const char *const verdicts[N_IN_PLACE_WAYS] = {
        [IN_PLACE_NONE] = "copies frames",
        [IN_PLACE_INPUT] = "reads frames in place",
        [IN_PLACE_OUTPUT] = "writes frames in place",
        [IN_PLACE_BOTH] = "reads and writes frames in place",
    };
    InPlace best = next_way(trial, IN_PLACE_NONE);

    for (InPlace way = best; way != IN_PLACE_NONE; way = next_way(trial, way))
        if (median_msec(trial, way) < median_msec(trial, best))
            best = way;

    double in_place = median_msec(trial, best), copied = median_msec(trial, IN_PLACE_NONE);
    trial->way = in_place < copied ? best : IN_PLACE_NONE;
    log_info("the GPU %s (%.2f ms in place, %.2f ms with copies)", verdicts[trial->way], in_place,
             copied);
}

void in_place_trial_record(InPlaceTrial *trial, int64_t nsec)
{
    if (trial->n_rounds == IN_PLACE_ROUNDS)
        return;

    trial->nsec[trial->way][trial->n_rounds] = nsec;
    trial->way = next_way(trial, trial->way);
    if (trial->way == IN_PLACE_NONE && ++trial->n_rounds == IN_PLACE_ROUNDS)
        conclude(trial);
}
