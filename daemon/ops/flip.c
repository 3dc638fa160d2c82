#include "ops/move.h"
#include "ops/ops.h"

typedef struct Options {
    int axis;
} Options;

static const char *const axis_names[] = {"horizontal", "vertical", NULL};

static const Option flip_options[] = {
    {FIELD(axis, OPTION_CHOICE), "horizontal swaps left and right; vertical swaps top and bottom",
     .choices = axis_names},
    {0},
};

static Move flip_move(const Step *step, Size input)
{
    const Options *options = step_values(step);
    const Move moves[] = {
        {{-1, 0, input.width - 1, 0, 1, 0}},
        {{1, 0, 0, 0, -1, input.height - 1}},
    };

    return moves[options->axis];
}

static InputArea place_flip(const Step *step, const Size *inputs, _unused_ int index)
{
    return move_input_area(flip_move(step, *inputs), *inputs);
}

static int lower_flip(Graph *graph, const Step *step, _unused_ Error *error)
{
    return graph_add_move(graph, flip_move(step, graph_size(graph)), graph_size(graph));
}

static const Geometry geometry = {.place = place_flip};

const Op op_flip = {
    .name = "flip",
    .help = "Mirrors the picture.",
    .opencv = "flip, exact",
    .example = "{ op = \"flip\"; axis = \"horizontal\"; }",
    .options = flip_options,
    DEFAULTS(),
    .lower = lower_flip,
    .geometry = &geometry,
};
