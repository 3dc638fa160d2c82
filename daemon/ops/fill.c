#include "compiler/polygon.h"
#include "ops/ops.h"

typedef struct Options {
    int x, y, width, height;
    Polygon points;
    Channels color;
    bool is_private;
} Options;

static const Option fill_options[] = {
    CORNER_OPTIONS,
    {FIELD(width, OPTION_INTEGER), "in pixels", 1, MAX_IMAGE_SIDE,
     .unset = "required without points"},
    {FIELD(height, OPTION_INTEGER), "in pixels", 1, MAX_IMAGE_SIDE,
     .unset = "required without points"},
    {POINTS_OPTION, .unset = "the rectangle"},
    {STAMP_COLOR_OPTION},
    {.name = "private",
     .type = OPTION_BOOLEAN,
     .offset = offsetof(Options, is_private),
     "hides the area from viewers, results, other branches and other cameras; false only changes "
     "the "
     "picture that the next step gets"},
    {0},
};

static bool fill_cover(const Step *step, Cover *ret)
{
    const Options *options = step_values(step);

    if (options->points.count)
        *ret = (Cover){polygon_bounds(&options->points), &options->points, options->color};
    else
        *ret = (Cover){rect_at(options->x, options->y, options->width, options->height), NULL,
                       options->color};
    return options->is_private;
}

static int lower_fill(Graph *graph, const Step *step, Error *error)
{
    const Options *options = step_values(step);
    Cover cover;

    fill_cover(step, &cover);
    if (cover.polygon && (options->x || options->y || options->width || options->height))
        return error_at(error, step->line,
                        "this fill step has both points and a rectangle; remove points, or x, y, "
                        "width and height");
    if (!cover.polygon && (!options->width || !options->height))
        return error_at(
            error, step->line,
            "this fill step needs %s: a whole number 1..%d; or points in place of a rectangle",
            options->width ? "height" : "width", MAX_IMAGE_SIDE);

    if (cover.polygon)
        graph_add_polygon(
            graph,
            &(Outline){*cover.polygon, graph_size(graph), AFFINE_IDENTITY, cover.area, false},
            &cover.color);
    else
        graph_add_stamp(graph, PRIMITIVE_FILL, cover.area, &cover.color);
    return 0;
}

const Op op_fill = {
    .name = "fill",
    .help = "Covers a rectangle or a polygon with one colour: a privacy patch, or with private = "
            "false, an "
            "area for later steps to ignore.",
    .opencv = "rectangle with FILLED, or fillPoly, exact",
    .example = "{ op = \"fill\"; x = 200; y = 20; width = 104; height = 72; }",
    .options = fill_options,
    DEFAULTS(.color = {3, {0, 0, 0}}, .is_private = true),
    .lower = lower_fill,
    .cover = fill_cover,
};
