/* Ops that look at a square around each pixel. */
#include "compiler/weights.h"
#include "ops/ops.h"

static const Option gaussian_options[] = {
    {FIELD(size, OPTION_ODD), "the side of the kernel, in pixels", 3, MAX_STENCIL_SIZE},
    {FIELD(sigma, OPTION_REAL), "the standard deviation, in pixels; 0 derives it from the size", 0,
     100},
    {0},
};

static int lower_gaussian(Graph *graph, const Step *step, _unused_ Error *error)
{
    PictureKind kind = graph_kind_without_mask(graph);

    if (step->sigma == 0 && step->size <= 5) {
        graph_add_stencil(graph, PRIMITIVE_BINOMIAL, kind, step->size);
        return 0;
    }

    Stage *stage = graph_add_stencil(graph, PRIMITIVE_CONVOLVE, kind, step->size);
    stage->n_values = weights_gaussian(step->size, step->sigma, stage->values);
    return 0;
}

static const Option square_options[] = {
    {FIELD(size, OPTION_INTEGER), "the side of the square, in pixels", 3, MAX_STENCIL_SIZE},
    {0},
};

Stage *graph_add_box(Graph *graph, int size)
{
    Stage *stage = graph_add_stencil(graph, PRIMITIVE_BOX, graph_kind_without_mask(graph), size);
    int area = size * size;

    stage_add_value(stage, area / 2);
    stage_add_value(stage, (int32_t)DIV_ROUND_UP(INT64_C(1) << 32, area));
    return stage;
}

static int lower_box(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_add_box(graph, step->size);
    return 0;
}

static const Option median_options[] = {
    {FIELD(size, OPTION_ODD), "the side of the square, in pixels", 3, 5},
    {0},
};

static int lower_median(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_add_stencil(graph, PRIMITIVE_MEDIAN, graph_kind(graph), step->size);
    return 0;
}

static int lower_sobel(Graph *graph, _unused_ const Step *step, _unused_ Error *error)
{
    graph_make_grey(graph);
    graph_add_stencil(graph, PRIMITIVE_SOBEL, PICTURE_GREY, 3);
    return 0;
}

static int lower_erode(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_add_stencil(graph, PRIMITIVE_ERODE, graph_kind(graph), step->size);
    return 0;
}

static int lower_dilate(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_add_stencil(graph, PRIMITIVE_DILATE, graph_kind(graph), step->size);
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

const Op filter_ops[] = {
    {
        .name = "gaussian",
        .help = "Blurs each channel.",
        .opencv = "GaussianBlur, exact for sizes 3, 5 and 7 without a sigma, otherwise within 1",
        .example = "{ op = \"gaussian\"; size = 11; }",
        .options = gaussian_options,
        .defaults = {.size = 5},
        .lower = lower_gaussian,
    },
    {
        .name = "box",
        .help = "Blurs each channel with the mean of a square.",
        .opencv = "blur, within 1",
        .example = "{ op = \"box\"; size = 9; }",
        .options = square_options,
        .defaults = {.size = 3},
        .lower = lower_box,
    },
    {
        .name = "median",
        .help = "Takes the middle value of a square, in each channel, which removes specks and "
                "keeps edges.",
        .opencv = "medianBlur, exact",
        .example = "{ op = \"median\"; size = 5; }",
        .options = median_options,
        .defaults = {.size = 3},
        .lower = lower_median,
    },
    {
        .name = "sobel",
        .help = "Gives the strength of edges, min(255, |dx| + |dy|). Makes colour grey first.",
        .opencv = "Sobel with a 3x3 kernel, exact",
        .example = "{ op = \"sobel\"; }",
        .options = no_options,
        .lower = lower_sobel,
    },
    {
        .name = "erode",
        .help = "Takes the darkest value in a square, in each channel, which shrinks a mask.",
        .opencv = "erode, exact",
        .example = GREEN_MASK ", { op = \"erode\"; size = 5; }",
        .options = square_options,
        .defaults = {.size = 3},
        .lower = lower_erode,
    },
    {
        .name = "dilate",
        .help = "Takes the brightest value in a square, in each channel, which grows a mask.",
        .opencv = "dilate, exact",
        .example = GREEN_MASK ", { op = \"dilate\"; size = 5; }",
        .options = square_options,
        .defaults = {.size = 3},
        .lower = lower_dilate,
    },
    {
        .name = "open",
        .help = "Erodes and then dilates, which removes specks from a mask.",
        .opencv = "morphologyEx with MORPH_OPEN, exact",
        .example = GREEN_MASK ", { op = \"open\"; size = 5; }",
        .options = square_options,
        .defaults = {.size = 3},
        .lower = lower_open,
    },
    {
        .name = "close",
        .help = "Dilates and then erodes, which fills small holes in a mask.",
        .opencv = "morphologyEx with MORPH_CLOSE, exact",
        .example = GREEN_MASK ", { op = \"close\"; size = 5; }",
        .options = square_options,
        .defaults = {.size = 3},
        .lower = lower_close,
    },
    {0},
};
