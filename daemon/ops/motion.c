#include <math.h>

#include "compiler/scalar.h"
#include "ops/ops.h"

typedef struct Options {
    int value;
    double rate;
} Options;

static const Option motion_options[] = {
    {FIELD(value, OPTION_INTEGER),
     "a pixel moves where it differs from the background by more levels than this", 0, 255},
    {FIELD(rate, OPTION_REAL),
     "the share of the way that the background goes towards each frame; 0 keeps the first frame", 0,
     1},
    {0},
};

static void fill_unseen(_unused_ const Table *table, const Plane *plane)
{
    for (int y = 0; y < plane->rows; y++)
        memset(plane_row(plane, y), MOTION_UNSEEN & 255, plane->row_bytes);
}

static int lower_motion(Graph *graph, const Step *step, _unused_ Error *error)
{
    const Options *options = step_values(step);
    Table background = {
        .life = TABLE_MEMORY,
        .row_bytes = ROUND_UP(graph_info(graph)->width, TABLE_WIDTH_UNIT) * (int)sizeof(uint16_t),
        .rows = graph_info(graph)->height,
        .fill = fill_unseen,
        .memory = {.step = step->id},
    };

    graph_make_grey(graph);
    Stage *stage = graph_add(graph, PRIMITIVE_MOTION, PICTURE_MASK);
    graph->infos[graph->current].has_effect = true;
    stage_add_value(stage, options->value);
    stage_add_value(
        stage, MAX((int32_t)lround(options->rate * (1 << MOTION_RATE_BITS)), options->rate > 0));
    /* Strips overlap, so the new background cannot take the old one's place during the frame. */
    graph_add_table(graph, stage, background);
    graph_add_table(graph, stage, background);
    return 0;
}

const Op op_motion = {
    .name = "motion",
    .help = "Makes a mask of what differs from a background that slowly follows the frames. "
            "The first frame has no motion. Makes colour grey first.",
    .opencv = "absdiff and threshold against the background of accumulateWeighted, which is "
              "kept to 1/256 of a level",
    .example = "{ op = \"motion\"; value = 25; rate = 0.05; }",
    .options = motion_options,
    DEFAULTS(.value = 25, .rate = 0.05),
    .lower = lower_motion,
};
