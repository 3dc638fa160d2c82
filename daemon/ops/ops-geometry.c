/* Ops that move pixels. */
#include "compiler/resample.h"
#include "compiler/scalar.h"
#include "ops/ops.h"

typedef struct Move {
    int32_t k[N_MOVE_VALUES];
} Move;

/* The move that does `first` and then `second`. */
static Move compose(const int32_t *first, const int32_t *second)
{
    Move both;

    for (int row = MOVE_XX; row <= MOVE_YX; row += MOVE_YX)
        for (int i = MOVE_XX; i <= MOVE_X0; i++)
            both.k[row + i] = first[row + MOVE_XX] * second[MOVE_XX + i] +
                              first[row + MOVE_XY] * second[MOVE_YX + i] +
                              (i == MOVE_X0 ? first[row + MOVE_X0] : 0);
    return both;
}

static Rect move_area(Move move, Rect area)
{
    const int32_t *k = move.k;
    int x[2], y[2];

    for (int i = 0; i < 2; i++) {
        int column = i ? area.right - 1 : area.left, row = i ? area.bottom - 1 : area.top;

        x[i] = k[MOVE_XX] * column + k[MOVE_XY] * row + k[MOVE_X0];
        y[i] = k[MOVE_YX] * column + k[MOVE_YY] * row + k[MOVE_Y0];
    }
    return (Rect){MIN(x[0], x[1]), MIN(y[0], y[1]), MAX(x[0], x[1]) + 1, MAX(y[0], y[1]) + 1};
}

static Size configured_size(const Step *step, _unused_ Size input)
{
    return (Size){step->width, step->height};
}

/* Moves in a row become one, which reads what the first of them read. */
static int add_move(Graph *graph, Move move, Size size)
{
    const Stage *previous = &graph->nodes[graph->current];

    if (previous->primitive == PRIMITIVE_SHIFT || previous->primitive == PRIMITIVE_TURN) {
        move = compose(previous->values, move.k);
        graph->current = previous->input;
    }

    Stage *stage = graph_add_sampler(graph, move.k[MOVE_XX] ? PRIMITIVE_SHIFT : PRIMITIVE_TURN,
                                     graph_kind(graph), size.width, size.height);
    for (int i = 0; i < N_MOVE_VALUES; i++)
        stage_add_value(stage, move.k[i]);
    return 0;
}

static const Option crop_options[] = {
    AREA_OPTIONS,
    {0},
};

static Move crop_move(const Step *step)
{
    return (Move){{1, 0, step->x, 0, 1, step->y}};
}

static Rect crop_area(const Step *step, _unused_ Size input, Rect area)
{
    return move_area(crop_move(step), area);
}

static int lower_crop(Graph *graph, const Step *step, Error *error)
{
    const NodeInfo *from = graph_info(graph);

    if (step->x + step->width > from->width || step->y + step->height > from->height)
        return error_at(
            error, step->line,
            "the crop reaches to %dx%d (x + width, y + height), but the picture is %dx%d here",
            step->x + step->width, step->y + step->height, from->width, from->height);
    return add_move(graph, crop_move(step), (Size){step->width, step->height});
}

static const char *const axis_names[] = {"horizontal", "vertical", NULL};

static const Option flip_options[] = {
    {FIELD(axis, OPTION_CHOICE), "horizontal swaps left and right; vertical swaps top and bottom",
     .choices = axis_names},
    {0},
};

static Move flip_move(const Step *step, Size input)
{
    const Move moves[] = {
        {{-1, 0, input.width - 1, 0, 1, 0}},
        {{1, 0, 0, 0, -1, input.height - 1}},
    };

    return moves[step->axis];
}

static Rect flip_area(const Step *step, Size input, Rect area)
{
    return move_area(flip_move(step, input), area);
}

static int lower_flip(Graph *graph, const Step *step, _unused_ Error *error)
{
    return add_move(graph, flip_move(step, graph_size(graph)), graph_size(graph));
}

static const Option rotate_options[] = {
    {FIELD(degrees, OPTION_INTEGER), "clockwise", 90, 270, .required = true, .unit = 90},
    {0},
};

static Move rotate_move(const Step *step, Size input)
{
    const Move moves[] = {
        {{0, 1, 0, -1, 0, input.height - 1}},
        {{-1, 0, input.width - 1, 0, -1, input.height - 1}},
        {{0, -1, input.width - 1, 1, 0, 0}},
    };

    return moves[step->degrees / 90 - 1];
}

static Size rotate_size(const Step *step, Size input)
{
    return step->degrees == 180 ? input : (Size){input.height, input.width};
}

static Rect rotate_area(const Step *step, Size input, Rect area)
{
    return move_area(rotate_move(step, input), area);
}

static int lower_rotate(Graph *graph, const Step *step, _unused_ Error *error)
{
    Size input = graph_size(graph);

    return add_move(graph, rotate_move(step, input), rotate_size(step, input));
}

static const Option resize_options[] = {
    SIZE_OPTIONS,
    {FIELD(filter, OPTION_CHOICE),
     "area is best for shrinking to less than half; nearest keeps a mask a mask",
     .choices = resize_filter_names},
    {0},
};

/* Rounds outwards. */
static Rect resize_area(const Step *step, Size input, Rect area)
{
    return (Rect){area.left * input.width / step->width, area.top * input.height / step->height,
                  DIV_ROUND_UP(area.right * input.width, step->width),
                  DIV_ROUND_UP(area.bottom * input.height, step->height)};
}

static int lower_resize(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_resize(graph, step->filter, (Size){step->width, step->height});
    return 0;
}

static const Option undistort_options[] = {
    {FIELD(camera_matrix, OPTION_REALS),
     "[fx, 0, cx, 0, fy, cy, 0, 0, 1], in pixels of the picture at this step", -1e6, 1e6,
     .required = true, .counts = 1 << 9},
    {FIELD(coefficients, OPTION_REALS),
     "k1, k2, p1, p2, and then k3, k4 to k6, and s1 to s4, as calibrateCamera gives them", -1e6,
     1e6, .required = true, .counts = 1 << 4 | 1 << 5 | 1 << 8 | 1 << 12},
    {FIELD(border, OPTION_CHOICE), "what shows where the lens saw nothing",
     .choices = lens_border_names},
    {0},
};

static int lower_undistort(Graph *graph, const Step *step, Error *error)
{
    const double *m = step->camera_matrix.values;
    Lens lens = {.border = step->border,
                 .width = graph_info(graph)->width,
                 .height = graph_info(graph)->height};

    if (m[0] < 1 || m[4] < 1 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
        return error_at(error, step->line,
                        "camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row, with "
                        "fx and fy in pixels and at least 1");

    memcpy(lens.matrix, m, sizeof(lens.matrix));
    memcpy(lens.coefficients, step->coefficients.values,
           (size_t)step->coefficients.count * sizeof(double));

    Stage *stage = graph_add_sampler(graph, PRIMITIVE_REMAP, graph_kind_without_mask(graph),
                                     lens.width, lens.height);
    stage_add_value(stage, lens.width > 1);
    stage_add_value(stage, lens.height > 1);
    graph_add_table(graph, stage, lens_table(&lens));
    return 0;
}

const Op geometry_ops[] = {
    {
        .name = "crop",
        .help = "Cuts out a rectangle, which must lie within the picture.",
        .opencv = "a region of interest, exact",
        .example = "{ op = \"crop\"; x = 80; y = 60; width = 160; height = 120; }",
        .options = crop_options,
        .lower = lower_crop,
        .geometry = &(const Geometry){.size = configured_size, .source_area = crop_area},
    },
    {
        .name = "flip",
        .help = "Mirrors the picture.",
        .opencv = "flip, exact",
        .example = "{ op = \"flip\"; axis = \"horizontal\"; }",
        .options = flip_options,
        .lower = lower_flip,
        .geometry = &(const Geometry){.source_area = flip_area},
    },
    {
        .name = "rotate",
        .help = "Turns the picture by 90, 180 or 270 degrees.",
        .opencv = "rotate, exact",
        .example = "{ op = \"rotate\"; degrees = 90; }",
        .options = rotate_options,
        .lower = lower_rotate,
        .geometry = &(const Geometry){.size = rotate_size, .source_area = rotate_area},
    },
    {
        .name = "resize",
        .help = "Scales the picture to a size.",
        .opencv = "resize with INTER_LINEAR, INTER_AREA or INTER_NEAREST, within 1",
        .example = "{ op = \"resize\"; width = 160; height = 120; filter = \"area\"; }",
        .options = resize_options,
        .lower = lower_resize,
        .geometry = &(const Geometry){.size = configured_size,
                                      .source_area = resize_area,
                                      .only_scales = true},
    },
    {
        .name = "undistort",
        .help = "Removes the distortion of a lens that has been calibrated.",
        .opencv = "undistort, within 2 on photos",
        .example = "{ op = \"undistort\"; camera_matrix = [260, 0, 160, 0, 260, 120, 0, 0, 1]; "
                   "coefficients = [0.35, 0.1, 0, 0]; }",
        .options = undistort_options,
        .lower = lower_undistort,
        .geometry = &(const Geometry){.source_area = NULL},
    },
    {0},
};
