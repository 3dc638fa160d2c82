#include "compiler/resample.h"
#include "ops/ops.h"

typedef struct Options {
    Reals camera_matrix, coefficients;
    int border;
} Options;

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
    const Options *options = step_values(step);
    const double *m = options->camera_matrix.values;
    Lens lens = {.border = options->border,
                 .width = graph_info(graph)->width,
                 .height = graph_info(graph)->height};

    if (m[0] < 1 || m[4] < 1 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
        return error_at(error, step->line,
                        "camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row, with "
                        "fx and fy in pixels and at least 1");

    memcpy(lens.matrix, m, sizeof(lens.matrix));
    memcpy(lens.coefficients, options->coefficients.values,
           (size_t)options->coefficients.count * sizeof(double));

    Stage *stage = graph_add_sampler(graph, PRIMITIVE_REMAP, graph_kind_without_mask(graph),
                                     lens.width, lens.height);
    stage_add_value(stage, lens.width > 1);
    stage_add_value(stage, lens.height > 1);
    graph_add_table(graph, stage, lens_table(&lens));
    return 0;
}

static const Geometry geometry = {.place = NULL};

const Op op_undistort = {
    .name = "undistort",
    .help = "Removes the distortion of a lens that has been calibrated.",
    .opencv = "undistort, within 2 on photos",
    .example = "{ op = \"undistort\"; camera_matrix = [260, 0, 160, 0, 260, 120, 0, 0, 1]; "
               "coefficients = [0.35, 0.1, 0, 0]; }",
    .options = undistort_options,
    DEFAULTS(),
    .lower = lower_undistort,
    .geometry = &geometry,
};
