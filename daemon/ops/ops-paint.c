/* Ops that put something on a picture. */
#include <math.h>

#include "ops/caption.h"
#include "ops/ops.h"

static const Option overlay_options[] = {
    {FIELD(color, OPTION_COLOR), "the paint, as [B, G, R]", 0, 255},
    {FIELD(opacity, OPTION_REAL), "how much of the picture the paint hides", 0, 1},
    {BASE_OPTION},
    {0},
};

void graph_add_paint(Graph *graph, int base, const Channels *color, double opacity)
{
    int32_t weight = (int32_t)lround(opacity * 256);
    Stage *stage = graph_add(graph, PRIMITIVE_PAINT, PICTURE_COLOUR);

    stage->base = base;
    stage_add_value(stage, 256 - weight);
    for (int i = 0; i < 3; i++)
        stage_add_value(stage, color->values[i] * weight + 128);
}

static int lower_overlay(Graph *graph, const Step *step, Error *error)
{
    int base = graph_add_base(graph, step, error);
    if (base < 0)
        return base;

    graph_make_mask(graph);
    graph_add_paint(graph, base, &step->color, step->opacity);
    return 0;
}

static const Option keep_options[] = {
    {BASE_OPTION},
    {0},
};

static int lower_keep(Graph *graph, const Step *step, Error *error)
{
    int base = graph_add_base(graph, step, error);
    if (base < 0)
        return base;

    graph_make_mask(graph);
    graph_add(graph, PRIMITIVE_KEEP, graph->nodes[base].kind)->base = base;
    return 0;
}

static Stage *add_stamp(Graph *graph, Primitive primitive, const Step *step, int width, int height)
{
    Rect area = {step->x, step->y, step->x + width, step->y + height};

    return graph_add_stamp(graph, primitive, area, &step->color);
}

#define STAMP_COLOR_OPTION                                                                         \
    FIELD(color, OPTION_COLOR), "as [B, G, R]; a grey picture gets its grey level", 0, 255

static const Option fill_options[] = {
    AREA_OPTIONS,
    {STAMP_COLOR_OPTION},
    {.name = "private",
     .type = OPTION_BOOLEAN,
     .offset = offsetof(Step, is_private),
     "hides the area from viewers, results, later bases and other cameras; false only changes the "
     "picture that the next step gets"},
    {0},
};

static int lower_fill(Graph *graph, const Step *step, _unused_ Error *error)
{
    add_stamp(graph, PRIMITIVE_FILL, step, step->width, step->height);
    return 0;
}

static const Option text_options[] = {
    {FIELD(text, OPTION_TEXT),
     "Latin letters with their accents, and common signs such as ° and €, with strftime codes for "
     "the local time, and {camera} for the camera's name; %% is a percent sign"},
    {FIELD(x, OPTION_INTEGER), "the left edge, in pixels", 0, MAX_IMAGE_SIDE - 1},
    {FIELD(y, OPTION_INTEGER), "the top edge, in pixels", 0, MAX_IMAGE_SIDE - 1},
    {FIELD(scale, OPTION_INTEGER), "pixels for each dot; a letter takes 6 by 11 dots", 1, 32},
    {STAMP_COLOR_OPTION},
    {0},
};

static int lower_text(Graph *graph, const Step *step, _unused_ Error *error)
{
    Table table = caption_table(step->text, graph->chain->camera);
    Stage *stage = add_stamp(graph, PRIMITIVE_TEXT, step, table.row_bytes * step->scale,
                             table.rows * step->scale);

    stage_add_value(stage, step->scale);
    graph_add_table(graph, stage, table);
    return 0;
}

const Op paint_ops[] = {
    {
        .name = "overlay",
        .help = "Paints a picture wherever the mask so far is not 0. The result is colour.",
        .opencv = "addWeighted under a mask, within 1",
        .example = GREEN_MASK ", { op = \"overlay\"; color = [0, 0, 255]; opacity = 0.7; }",
        .options = overlay_options,
        .defaults = {.color = {3, {0, 0, 255}}, .opacity = 1},
        .lower = lower_overlay,
    },
    {
        .name = "keep",
        .help = "Shows a picture wherever the mask so far is not 0, and black elsewhere.",
        .opencv = "bitwise_and with a mask, exact",
        .example = GREEN_MASK ", { op = \"keep\"; }",
        .options = keep_options,
        .lower = lower_keep,
    },
    {
        .name = "fill",
        .help = "Covers a rectangle with one colour: a privacy patch, or with private = false, an "
                "area for later steps to ignore.",
        .opencv = "rectangle with FILLED, exact",
        .example = "{ op = \"fill\"; x = 200; y = 20; width = 104; height = 72; }",
        .options = fill_options,
        .defaults = {.color = {3, {0, 0, 0}}, .is_private = true},
        .lower = lower_fill,
    },
    {
        .name = "text",
        .help = "Writes one line, with a black outline, such as the time and the camera's name.",
        .example = "{ op = \"text\"; text = \"{camera} 21.5°C\"; x = 8; y = 8; scale = 3; }",
        .options = text_options,
        .defaults =
            {.text = "{camera} %F %T", .x = 8, .y = 8, .scale = 2, .color = {3, {255, 255, 255}}},
        .lower = lower_text,
    },
    {0},
};
