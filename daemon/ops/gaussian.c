#include "compiler/weights.h"
#include "ops/ops.h"

typedef struct Options {
    int size;
    double sigma;
} Options;

static const Option gaussian_options[] = {
    {FIELD(size, OPTION_ODD), "the side of the kernel, in pixels", 3, MAX_STENCIL_SIZE},
    {FIELD(sigma, OPTION_REAL), "the standard deviation, in pixels; 0 derives it from the size", 0,
     100},
    {0},
};

static int lower_gaussian(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);
    PictureKind kind = graph_kind_without_mask(graph);

    if (options->sigma == 0 && options->size <= 5) {
        graph_add_stencil(graph, PRIMITIVE_BINOMIAL, kind, options->size);
        return 0;
    }

    Stage *stage = graph_add_stencil(graph, PRIMITIVE_CONVOLVE, kind, options->size);
    stage->n_values = weights_gaussian(options->size, options->sigma, stage->values);
    return 0;
}

const Op op_gaussian = {
    .name = "gaussian",
    .help = "Blurs each channel.",
    .opencv = "GaussianBlur, exact for sizes 3, 5 and 7 without a sigma, otherwise within 1",
    .example = "{ op = \"gaussian\"; size = 11; }",
    .options = gaussian_options,
    DEFAULTS(.size = 5),
    .lower = lower_gaussian,
};
