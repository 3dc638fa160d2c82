/* The ops that take the darkest or the brightest value in a square. */
#include "ops/ops.h"

typedef struct Options {
    int size;
} Options;

static const Option square_options[] = {
    {FIELD(size, OPTION_INTEGER), "the side of the square, in pixels", 3, MAX_STENCIL_SIZE},
    {0},
};

static int lower_erode(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);

    graph_add_stencil(graph, PRIMITIVE_ERODE, graph_kind(graph), options->size);
    return 0;
}

static int lower_dilate(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);

    graph_add_stencil(graph, PRIMITIVE_DILATE, graph_kind(graph), options->size);
    return 0;
}

static int lower_open(Graph *graph, const Step *step, Error *error)
{
    int r = lower_erode(graph, step, error);
    return r < 0 ? r : lower_dilate(graph, step, error);
}

static int lower_close(Graph *graph, const Step *step, Error *error)
{
    int r = lower_dilate(graph, step, error);
    return r < 0 ? r : lower_erode(graph, step, error);
}

const Op op_erode = {
    .name = "erode",
    .help = "Takes the darkest value in a square, in each channel, which shrinks a mask.",
    .opencv = "erode, exact",
    .example = GREEN_MASK ", { op = \"erode\"; size = 5; }",
    .options = square_options,
    DEFAULTS(.size = 3),
    .lower = lower_erode,
};

const Op op_dilate = {
    .name = "dilate",
    .help = "Takes the brightest value in a square, in each channel, which grows a mask.",
    .opencv = "dilate, exact",
    .example = GREEN_MASK ", { op = \"dilate\"; size = 5; }",
    .options = square_options,
    DEFAULTS(.size = 3),
    .lower = lower_dilate,
};

const Op op_open = {
    .name = "open",
    .help = "Erodes and then dilates, which removes specks from a mask.",
    .opencv = "morphologyEx with MORPH_OPEN, exact",
    .example = GREEN_MASK ", { op = \"open\"; size = 5; }",
    .options = square_options,
    DEFAULTS(.size = 3),
    .lower = lower_open,
};

const Op op_close = {
    .name = "close",
    .help = "Dilates and then erodes, which fills small holes in a mask.",
    .opencv = "morphologyEx with MORPH_CLOSE, exact",
    .example = GREEN_MASK ", { op = \"close\"; size = 5; }",
    .options = square_options,
    DEFAULTS(.size = 3),
    .lower = lower_close,
};
