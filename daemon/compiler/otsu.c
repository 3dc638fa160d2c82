#include "compiler/otsu.h"

#include <float.h>

/* The first level that makes the variance between the two classes greatest. Ties are decided by
 * rounding, so the dark class's mean is carried along in the same order as in OpenCV. */
static int best_level(const uint32_t *counts, double n_pixels)
{
    double unit = 1 / n_pixels, mean = 0, dark_share = 0, dark_mean = 0, best_variance = 0;
    int best = 0;

    for (int level = 0; level < 256; level++)
        mean += level * (double)counts[level];
    mean *= unit;

    for (int level = 0; level < 256; level++) {
        double share = counts[level] * unit;

        dark_mean *= dark_share;
        dark_share += share;

        double bright_share = 1 - dark_share;
        if (MIN(dark_share, bright_share) < FLT_EPSILON ||
            MAX(dark_share, bright_share) > 1.0 - FLT_EPSILON)
            continue;

        dark_mean = (dark_mean + level * share) / dark_share;
        double gap = dark_mean - (mean - dark_share * dark_mean) / bright_share;
        double variance = dark_share * bright_share * gap * gap;
        if (variance > best_variance) {
            best_variance = variance;
            best = level;
        }
    }
    return best;
}

void otsu_apply(Plan *plan, int pass, const uint32_t counts[static 256])
{
    int level = best_level(counts, (double)plan->passes[pass].width * plan->passes[pass].height);

    for (Pass *later = &plan->passes[pass]; later < plan->passes + plan->n_passes; later++)
        for (Stage *stage = later->stages; stage < later->stages + later->n_stages; stage++)
            if (stage->level == pass)
                stage->values[0] = level;
}
