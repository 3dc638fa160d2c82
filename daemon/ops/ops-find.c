/* Ops that find things in the picture, and report them as results. */
#include "ops/ops.h"

static const Option select_options[] = {
    {.name = "low",
     .type = OPTION_INTEGER,
     .offset = offsetof(Step, low.values),
     "the lowest level in range",
     0,
     255},
    {.name = "high",
     .type = OPTION_INTEGER,
     .offset = offsetof(Step, high.values),
     "the highest level in range",
     0,
     255},
    {FIELD(max_count, OPTION_INTEGER), "the list ends after this many; the rest are only counted",
     1, MAX_POINTS},
    {0},
};

static int lower_select(Graph *graph, const Step *step, Error *error)
{
    int low = step->low.values[0], high = step->high.values[0], picture = graph->current;

    if (low > high)
        return error_at(error, step->line,
                        "the low level %d is above the high %d, so nothing is in range", low, high);

    int r = graph_claim_results(graph, step, RESULT_POINTS, error);
    if (r < 0)
        return r;

    graph_make_grey(graph);
    r = graph_add_later_patches(graph, step, error);
    if (r < 0)
        return r;

    Stage *stage = graph_add_reader(graph, PRIMITIVE_SELECT);
    stage->form[0] = step->max_count;
    stage_add_value(stage, low);
    stage_add_value(stage, high);
    graph->current = picture;
    return 0;
}

#define MAX_AREA (MAX_IMAGE_SIDE * MAX_IMAGE_SIDE)

static const Option blobs_options[] = {
    {FIELD(min_area, OPTION_INTEGER), "smaller blobs are neither listed nor counted, in pixels", 1,
     MAX_AREA},
    {FIELD(max_count, OPTION_INTEGER), "how many of the largest are listed", 1, MAX_BLOBS},
    {FIELD(draw, OPTION_BOOLEAN), "marks the box and the centroid of each listed blob on the base"},
    {FIELD(color, OPTION_COLOR), "of the marks, as [B, G, R]", 0, 255},
    {BASE_OPTION},
    {0},
};

static int lower_blobs(Graph *graph, const Step *step, Error *error)
{
    int picture = graph->current;

    int r = graph_claim_results(graph, step, RESULT_BLOBS, error);
    if (r < 0)
        return r;

    graph_make_grey(graph);
    r = graph_add_later_patches(graph, step, error);
    if (r < 0)
        return r;

    Stage *stage = graph_add_reader(graph, PRIMITIVE_BLOBS);
    stage_add_value(stage, step->min_area);
    stage_add_value(stage, step->max_count);

    /* Without draw nothing uses the base, but its name is checked all the same. */
    int base = graph_add_base(graph, step, error);
    if (base < 0)
        return base;
    if (!step->draw) {
        graph->current = picture;
        return 0;
    }

    /* The routine leaves its marks as a mask, so the painting fuses with the steps that follow. */
    stage->kind = PICTURE_MASK;
    graph->current = (int)(stage - graph->nodes);
    graph_add_paint(graph, base, &step->color, 1);
    return 0;
}

const Op find_ops[] = {
    {
        .name = "select",
        .help = "Lists the pixels between two levels as the points of the results, row by row. "
                "Reads colour as grey, and passes the picture on unchanged.",
        .opencv = "findNonZero of inRange, exact",
        .example = "{ op = \"select\"; low = 240; max_count = 500; }",
        .only_reads = true,
        .options = select_options,
        .defaults = {.low.values = {1}, .high.values = {255}, .max_count = 1000},
        .lower = lower_select,
    },
    {
        .name = "blobs",
        .help =
            "Lists the 8-connected components of the pixels that are not 0, largest first, each "
            "with its box, area and centroid. Colour counts as its grey. The picture passes on "
            "unchanged, or with draw becomes the marked base, in colour.",
        .opencv = "connectedComponentsWithStats, exact",
        .example =
            GREEN_MASK ", { op = \"blobs\"; min_area = 50; draw = true; color = [0, 0, 255]; }",
        .options = blobs_options,
        .defaults = {.min_area = 1, .max_count = 100, .color = {3, {0, 255, 0}}},
        .lower = lower_blobs,
    },
    {0},
};
