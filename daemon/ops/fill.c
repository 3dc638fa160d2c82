#include "ops/ops.h"

typedef struct Options {
    int x, y, width, height;
    Channels color;
    bool is_private;
} Options;

static const Option fill_options[] = {
    AREA_OPTIONS,
    {STAMP_COLOR_OPTION},
    {.name = "private",
     .type = OPTION_BOOLEAN,
     .offset = offsetof(Options, is_private),
     "hides the area from viewers, results, later bases and other cameras; false only changes the "
     "picture that the next step gets"},
    {0},
};

static int lower_fill(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);

    graph_add_stamp(graph, PRIMITIVE_FILL,
                    rect_at(options->x, options->y, options->width, options->height),
                    &options->color);
    return 0;
}

static bool fill_cover(const Step *step, Cover *ret)
{
    const Options *options = step_values(step);

    *ret =
        (Cover){rect_at(options->x, options->y, options->width, options->height), options->color};
    return options->is_private;
}

const Op op_fill = {
    .name = "fill",
    .help = "Covers a rectangle with one colour: a privacy patch, or with private = false, an "
            "area for later steps to ignore.",
    .opencv = "rectangle with FILLED, exact",
    .example = "{ op = \"fill\"; x = 200; y = 20; width = 104; height = 72; }",
    .options = fill_options,
    DEFAULTS(.color = {3, {0, 0, 0}}, .is_private = true),
    .lower = lower_fill,
    .cover = fill_cover,
};
