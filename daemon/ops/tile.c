#include "ops/ops.h"

typedef struct Options {
    Names pictures;
    int columns;
} Options;

static const Option tile_options[] = {
    {FIELD(pictures, OPTION_NAMES), "earlier steps' names, or \"source\", row by row",
     .required = true, .is_picture = true},
    {FIELD(columns, OPTION_INTEGER), "cells in a row; those that are left over are black", 1,
     MAX_NAMES, .unset = "all in one row"},
    {0},
};

static int count_columns(const Options *options)
{
    return options->columns ?: options->pictures.count;
}

static Size tile_size(const Step *step, Size cell)
{
    const Options *options = step_values(step);
    int columns = count_columns(options);

    return (Size){columns * cell.width,
                  DIV_ROUND_UP(options->pictures.count, columns) * cell.height};
}

static Rect cell_at(const Step *step, Size cell, int index)
{
    int columns = count_columns(step_values(step));

    return rect_at(index % columns * cell.width, index / columns * cell.height, cell.width,
                   cell.height);
}

static InputArea place_cell(const Step *step, const Size *inputs, int index)
{
    Rect area = rect_letterbox(inputs[index], cell_at(step, *inputs, index));

    return (InputArea){area, affine_stretch(area, inputs[index])};
}

static int lower_tile(Graph *graph, const Step *step, Error *error)
{
    const StepInputs *inputs = graph_inputs(graph, step);
    Size first = graph->layout.sizes[inputs->positions[0]];
    Canvas canvas = {tile_size(step, first), .kind = PICTURE_GREY};

    if (canvas.size.width > MAX_IMAGE_SIDE || canvas.size.height > MAX_IMAGE_SIDE)
        return error_at(error, step->line,
                        "cells of %dx%d make the tile %dx%d, but a side has at most %d pixels; "
                        "change columns, or resize the first picture",
                        first.width, first.height, canvas.size.width, canvas.size.height,
                        MAX_IMAGE_SIDE);

    graph->n_cells += inputs->count;
    if (graph->n_cells > MAX_CELLS)
        return error_at(error, step->line, "the tiles of a chain have at most %d pictures in all",
                        MAX_CELLS);

    for (int i = 0; i < inputs->count; i++)
        if (graph->nodes[graph->pictures[inputs->positions[i]]].kind == PICTURE_COLOUR)
            canvas.kind = PICTURE_COLOUR;

    for (int i = 0; i < inputs->count; i++) {
        int r = graph_take(graph, step, i, error);
        if (r < 0)
            return r;

        Rect cell = cell_at(step, first, i), area = rect_letterbox(graph_size(graph), cell);
        /* The last picture also blackens the cells that are left over. */
        if (i == inputs->count - 1)
            cell.right = canvas.size.width;
        graph_paste(graph, &canvas, cell, area);
    }
    return 0;
}

static const Geometry geometry = {.size = tile_size, .place = place_cell};

const Op op_tile = {
    .name = "tile",
    .help = "Puts pictures side by side, or in a grid. Each cell has the size of the first "
            "picture, and the others are letterboxed. The result is colour if any of them is.",
    .opencv = "hconcat and vconcat, exact; after resize with INTER_AREA to shrink and INTER_LINEAR "
              "to enlarge, within 1",
    .example = "{ op = \"sobel\"; name = \"edges\"; }, { op = \"tile\"; pictures = [\"source\", "
               "\"edges\"]; }",
    .has_no_input = true,
    .options = tile_options,
    DEFAULTS(),
    .lower = lower_tile,
    .geometry = &geometry,
};
