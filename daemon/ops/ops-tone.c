/* Ops that give each level another. */
#include <math.h>

#include "ops/colormap.h"
#include "ops/ops.h"

static int lower_gray(Graph *graph, _unused_ const Step *step, _unused_ Error *error)
{
    graph_make_grey(graph);
    return 0;
}

static int lower_invert(Graph *graph, _unused_ const Step *step, _unused_ Error *error)
{
    graph_add(graph, PRIMITIVE_INVERT, graph_kind(graph));
    return 0;
}

static const Option levels_options[] = {
    {FIELD(gain, OPTION_REAL), "multiplies each level", -64, 64},
    {FIELD(offset, OPTION_REAL), "is added after the gain, in levels", -16384, 16384},
    {FIELD(gamma, OPTION_REAL), "comes last; above 1, it brightens the dark parts", 0.1, 10},
    {0},
};

static void fill_levels(const Table *table, const Plane *plane)
{
    for (int v = 0; v < 256; v++) {
        double linear = CLAMP(v * table->levels.gain + table->levels.offset, 0, 255);
        double gamma = table->levels.gamma;
        uint8_t level = (uint8_t)lrint(gamma == 1 ? linear : 255 * pow(linear / 255, 1 / gamma));

        for (int channel = 0; channel < plane->rows; channel++)
            plane_row(plane, channel)[v] = level;
    }
}

static int lower_levels(Graph *graph, const Step *step, _unused_ Error *error)
{
    Stage *stage = graph_add(graph, PRIMITIVE_LOOKUP, graph_kind_without_mask(graph));

    graph_add_table(graph, stage,
                    (Table){.row_bytes = 256,
                            .rows = stage_channels(stage),
                            .fill = fill_levels,
                            .levels = {step->gain, step->offset, step->gamma}});
    return 0;
}

static const Option colormap_options[] = {
    {FIELD(map, OPTION_CHOICE), "the colours, from dark to bright", .choices = colormap_names},
    {0},
};

static void fill_colormap(const Table *table, const Plane *plane)
{
    colormap_fill(table->colormap, plane);
}

static int lower_colormap(Graph *graph, const Step *step, _unused_ Error *error)
{
    graph_make_grey(graph);
    graph_add_table(
        graph, graph_add(graph, PRIMITIVE_LOOKUP, PICTURE_COLOUR),
        (Table){.row_bytes = 256, .rows = 3, .fill = fill_colormap, .colormap = step->map});
    return 0;
}

const Op tone_ops[] = {
    {
        .name = "gray",
        .help = "Makes a colour picture grey. On a YUV picture that no step has changed, it takes "
                "the luma, at full range.",
        .opencv = "cvtColor with COLOR_BGR2GRAY, exact",
        .example = "{ op = \"gray\"; }",
        .options = no_options,
        .lower = lower_gray,
    },
    {
        .name = "invert",
        .help = "Gives 255 minus each value.",
        .opencv = "bitwise_not, exact",
        .example = "{ op = \"invert\"; }",
        .options = no_options,
        .lower = lower_invert,
    },
    {
        .name = "levels",
        .help = "Changes contrast, brightness and gamma, in each channel: 255 * ((v * gain + "
                "offset) / 255) ^ (1 / gamma).",
        .example = "{ op = \"levels\"; gain = 1.5; offset = -60; gamma = 1.4; }",
        .options = levels_options,
        .defaults = {.gain = 1, .gamma = 1},
        .lower = lower_levels,
    },
    {
        .name = "colormap",
        .help =
            "Shows grey levels in false colour, as for a thermal camera. Makes colour grey first.",
        .opencv = "applyColorMap, within a few levels for the maps that it has",
        .example = "{ op = \"colormap\"; map = \"inferno\"; }",
        .options = colormap_options,
        .lower = lower_colormap,
    },
    {0},
};
