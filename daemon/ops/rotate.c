#include "ops/move.h"
#include "ops/ops.h"

typedef struct Options {
    int degrees;
} Options;

static const Option rotate_options[] = {
    {FIELD(degrees, OPTION_INTEGER), "clockwise", 90, 270, .required = true, .unit = 90},
    {0},
};

static Move rotate_move(const Step *step, Size input)
{
    const Options *options = step_values(step);
    const Move moves[] = {
        {{0, 1, 0, -1, 0, input.height - 1}},
        {{-1, 0, input.width - 1, 0, -1, input.height - 1}},
        {{0, -1, input.width - 1, 1, 0, 0}},
    };

    return moves[options->degrees / 90 - 1];
}

static Size rotate_size(const Step *step, Size input)
{
    const Options *options = step_values(step);

    return options->degrees == 180 ? input : (Size){input.height, input.width};
}

static InputArea place_rotate(const Step *step, const Size *inputs, _unused_ int index)
{
    return move_input_area(rotate_move(step, *inputs), rotate_size(step, *inputs));
}

static int lower_rotate(Graph *graph, const Step *step, _unused_ Error *error)
{
    Size input = graph_size(graph);

    return graph_add_move(graph, rotate_move(step, input), rotate_size(step, input));
}

static const Geometry geometry = {.size = rotate_size, .place = place_rotate};

const Op op_rotate = {
    .name = "rotate",
    .help = "Turns the picture by 90, 180 or 270 degrees.",
    .opencv = "rotate, exact",
    .example = "{ op = \"rotate\"; degrees = 90; }",
    .options = rotate_options,
    DEFAULTS(),
    .lower = lower_rotate,
    .geometry = &geometry,
};
