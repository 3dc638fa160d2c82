#include "compiler/resample.h"
#include "ops/ops.h"

typedef struct Options {
    int width, height, filter;
} Options;

static const Option resize_options[] = {
    SIZE_OPTIONS,
    {FIELD(filter, OPTION_CHOICE),
     "area is best for shrinking to less than half; nearest keeps a mask a mask",
     .choices = resize_filter_names},
    {0},
};

static Size configured_size(const Step *step, _unused_ Size input)
{
    const Options *options = step_values(step);

    return (Size){options->width, options->height};
}

/* Rounds outwards. */
static Rect resize_area(const Step *step, Size input, Rect area)
{
    const Options *options = step_values(step);

    return (Rect){area.left * input.width / options->width,
                  area.top * input.height / options->height,
                  DIV_ROUND_UP(area.right * input.width, options->width),
                  DIV_ROUND_UP(area.bottom * input.height, options->height)};
}

static int lower_resize(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);

    graph_resize(graph, options->filter, (Size){options->width, options->height});
    return 0;
}

const Op op_resize = {
    .name = "resize",
    .help = "Scales the picture to a size.",
    .opencv = "resize with INTER_LINEAR, INTER_AREA or INTER_NEAREST, within 1",
    .example = "{ op = \"resize\"; width = 160; height = 120; filter = \"area\"; }",
    .options = resize_options,
    DEFAULTS(),
    .lower = lower_resize,
    .geometry =
        &(const Geometry){.size = configured_size, .source_area = resize_area, .only_scales = true},
};
