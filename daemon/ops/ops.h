/* For the files that define ops. Each has a family of them, which a row without a name ends. */
#pragma once

#include "compiler/graph.h"

extern const Op tone_ops[], mask_ops[], filter_ops[], geometry_ops[], paint_ops[], find_ops[],
    user_ops[];

#define FIELD(field, option_type)                                                                  \
    .name = #field, .type = (option_type), .offset = offsetof(Step, field)

#define BASE_OPTION                                                                                \
    FIELD(base, OPTION_NAME), "the name of the earlier step whose result is the picture",          \
        .unset = "the picture as the last crop, flip, rotate, resize or undistort left it, or "    \
                 "else the camera's"

/* A rectangle of the picture. */
#define AREA_OPTIONS                                                                               \
    {FIELD(x, OPTION_INTEGER), "the left edge, in pixels", 0, MAX_IMAGE_SIDE - 1},                 \
        {FIELD(y, OPTION_INTEGER), "the top edge, in pixels", 0, MAX_IMAGE_SIDE - 1}, SIZE_OPTIONS

#define SIZE_OPTIONS                                                                               \
    {FIELD(width, OPTION_INTEGER), "in pixels", 1, MAX_IMAGE_SIDE, .required = true},              \
    {                                                                                              \
        FIELD(height, OPTION_INTEGER), "in pixels", 1, MAX_IMAGE_SIDE, .required = true            \
    }

extern const Option no_options[];

/* Paints the node `base` wherever the current mask is set. */
void graph_add_paint(Graph *graph, int base, const Channels *color, double opacity);

/* The mean of a square around each pixel. */
Stage *graph_add_box(Graph *graph, int size);

/* For the examples of ops that work on a mask. */
#define GREEN_MASK                                                                                 \
    "{ op = \"in_range\"; space = \"hsv\"; low = [35, 60, 60]; high = [85, 255, 255]; }"
