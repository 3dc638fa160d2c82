/* Ops that tell some pixels from the others. */
#include <math.h>

#include "compiler/hsv.h"
#include "ops/ops.h"

#define MAX_HUE (HUE_CIRCLE - 1)

enum {
    THRESHOLD_BINARY,
    THRESHOLD_BINARY_INV,
    THRESHOLD_TRUNC,
    THRESHOLD_TOZERO,
    THRESHOLD_TOZERO_INV,
};

static const char *const mode_names[] = {
    "binary", "binary_inv", "trunc", "tozero", "tozero_inv", NULL,
};

static const Option threshold_options[] = {
    {FIELD(value, OPTION_CHANNELS),
     "one level, which makes colour grey first; or [B, G, R], for a mask of the pixels whose "
     "channels are all above their levels; or \"otsu\", for the level that best divides each frame",
     0, 255, .required = true, .word = "otsu"},
    {FIELD(mode, OPTION_CHOICE), "what becomes of a pixel above the level, and of the others",
     .choices = mode_names},
    {0},
};

static const struct {
    Primitive primitive;
    PictureKind kind;
    int32_t invert;
} threshold_modes[] = {
    [THRESHOLD_BINARY] = {PRIMITIVE_BINARY, PICTURE_MASK, 0},
    [THRESHOLD_BINARY_INV] = {PRIMITIVE_BINARY, PICTURE_MASK, 255},
    [THRESHOLD_TRUNC] = {PRIMITIVE_TRUNCATE, PICTURE_GREY, 0},
    [THRESHOLD_TOZERO] = {PRIMITIVE_TO_ZERO, PICTURE_GREY, 0},
    [THRESHOLD_TOZERO_INV] = {PRIMITIVE_TO_ZERO, PICTURE_GREY, 255},
};

static int lower_threshold(Graph *graph, const Step *step, Error *error)
{
    Primitive primitive = threshold_modes[step->mode].primitive;

    if (step->value.count != 3)
        graph_make_grey(graph);
    else if (primitive != PRIMITIVE_BINARY)
        return error_at(error, step->line,
                        "three values make a mask, so mode must be \"binary\" or \"binary_inv\"");
    else if (graph_kind(graph) != PICTURE_COLOUR)
        return error_at(error, step->line,
                        "three values need a colour picture, but it is grey here; give one value");
    else
        primitive = PRIMITIVE_ALL_ABOVE;

    if (step->value.count == COUNT_WORD)
        graph_add_reader(graph, PRIMITIVE_OTSU);

    Stage *stage = graph_add(graph, primitive, threshold_modes[step->mode].kind);
    for (int i = 0; i < MAX(step->value.count, 1); i++)
        stage_add_value(stage, step->value.values[i]);
    stage_add_value(stage, threshold_modes[step->mode].invert);
    return 0;
}

enum {
    SPACE_BGR,
    SPACE_HSV,
    SPACE_GRAY,
};

static const char *const space_names[] = {"bgr", "hsv", "gray", NULL};

static const Option in_range_options[] = {
    {FIELD(space, OPTION_CHOICE), "what the bounds are: [B, G, R], [H, S, V] or one grey level",
     .choices = space_names},
    {FIELD(low, OPTION_CHANNELS), "the lowest value in range", 0, 255, .required = true},
    {FIELD(high, OPTION_CHANNELS),
     "the highest value in range; hue is 0..179, and wraps where low is above high", 0, 255,
     .required = true},
    {0},
};

static const struct {
    Primitive primitive;
    int n_channels;
    const char *channel_names[3];
    const char *form;
} range_spaces[] = {
    [SPACE_BGR] = {PRIMITIVE_BGR_RANGE, 3, {"blue", "green", "red"}, "[B, G, R]"},
    [SPACE_HSV] = {PRIMITIVE_HSV_RANGE, 3, {"hue", "saturation", "value"}, "[H, S, V]"},
    [SPACE_GRAY] = {PRIMITIVE_GREY_RANGE, 1, {"level"}, "one number"},
};

static int check_range(const Step *step, Error *error)
{
    const int *low = step->low.values, *high = step->high.values;
    int n_channels = range_spaces[step->space].n_channels;
    bool has_hue = step->space == SPACE_HSV;

    if (step->low.count != n_channels || step->high.count != n_channels)
        return error_at(error, step->line, "with space \"%s\", low and high must each be %s",
                        space_names[step->space], range_spaces[step->space].form);

    if (has_hue && MAX(low[0], high[0]) > MAX_HUE)
        return error_at(error, step->line, "hue %d is out of range; hue is 0..%d, in units of 2°",
                        MAX(low[0], high[0]), MAX_HUE);

    for (int i = has_hue ? 1 : 0; i < n_channels; i++)
        if (low[i] > high[i])
            return error_at(error, step->line,
                            "the low %s %d is above the high %d, so nothing is in range; "
                            "only hue may wrap",
                            range_spaces[step->space].channel_names[i], low[i], high[i]);
    return 0;
}

static int lower_in_range(Graph *graph, const Step *step, Error *error)
{
    const int *low = step->low.values, *high = step->high.values;

    int r = check_range(step, error);
    if (r < 0)
        return r;

    if (step->space == SPACE_GRAY)
        graph_make_grey(graph);
    else if (graph_kind(graph) != PICTURE_COLOUR)
        return error_at(error, step->line,
                        "space \"%s\" needs a colour picture, but it is grey here; use \"gray\"",
                        space_names[step->space]);

    Stage *stage = graph_add(graph, range_spaces[step->space].primitive, PICTURE_MASK);
    if (step->space == SPACE_HSV) {
        stage->n_values = N_HSV_VALUES;
        graph_add_table(graph, stage, hsv_range_table(low, high, stage->values));
        return 0;
    }

    for (int i = 0; i < step->low.count; i++) {
        stage_add_value(stage, low[i]);
        stage_add_value(stage, high[i]);
    }
    return 0;
}

static const char *const adaptive_mode_names[] = {"binary", "binary_inv", NULL};

static const Option adaptive_options[] = {
    {FIELD(size, OPTION_ODD), "the side of the square, in pixels", 3, MAX_STENCIL_SIZE},
    {FIELD(offset, OPTION_REAL), "is taken off the mean; OpenCV calls it C", -255, 255},
    {FIELD(mode, OPTION_CHOICE), "whether the mask has the pixels above the level, or the others",
     .choices = adaptive_mode_names},
    {0},
};

static int lower_adaptive_threshold(Graph *graph, const Step *step, _unused_ Error *error)
{
    bool inverted = step->mode == THRESHOLD_BINARY_INV;

    graph_make_grey(graph);
    int grey = graph_add_box(graph, step->size)->input;

    Stage *stage = graph_add(graph, PRIMITIVE_ABOVE_MEAN, PICTURE_MASK);
    stage->base = grey;
    /* OpenCV rounds the offset one way for each mode. */
    stage_add_value(stage, 256 + (int32_t)(inverted ? floor(step->offset) : ceil(step->offset)));
    stage_add_value(stage, inverted ? 255 : 0);
    return 0;
}

static const Option motion_options[] = {
    {.name = "value",
     .type = OPTION_INTEGER,
     .offset = offsetof(Step, change),
     "a pixel moves where it differs from the background by more levels than this",
     0,
     255},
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
    Table background = {
        .life = TABLE_MEMORY,
        .row_bytes = ROUND_UP(graph_info(graph)->width, TABLE_WIDTH_UNIT) * (int)sizeof(uint16_t),
        .rows = graph_info(graph)->height,
        .fill = fill_unseen,
    };

    graph_make_grey(graph);
    Stage *stage = graph_add(graph, PRIMITIVE_MOTION, PICTURE_MASK);
    stage_add_value(stage, step->change);
    stage_add_value(stage,
                    MAX((int32_t)lround(step->rate * (1 << MOTION_RATE_BITS)), step->rate > 0));
    /* Strips overlap, so the new background cannot take the old one's place during the frame. */
    graph_add_table(graph, stage, background);
    graph_add_table(graph, stage, background);
    return 0;
}

const Op mask_ops[] = {
    {
        .name = "threshold",
        .help = "Tells the pixels that are strictly above a level from the others.",
        .opencv = "threshold with a maximum of 255, exact",
        .example = "{ op = \"threshold\"; value = \"otsu\"; }",
        .options = threshold_options,
        .lower = lower_threshold,
    },
    {
        .name = "adaptive_threshold",
        .help = "Makes a mask of the pixels that are above the mean around them, less an offset, "
                "so uneven light does not matter. Makes colour grey first.",
        .opencv = "adaptiveThreshold with ADAPTIVE_THRESH_MEAN_C, exact",
        .example = "{ op = \"adaptive_threshold\"; size = 15; offset = 8; }",
        .options = adaptive_options,
        .defaults = {.size = 11, .offset = 2},
        .lower = lower_adaptive_threshold,
    },
    {
        .name = "in_range",
        .help = "Makes a mask of the pixels between two bounds, which count as inside.",
        .opencv = "inRange, exact",
        .example = GREEN_MASK,
        .options = in_range_options,
        .lower = lower_in_range,
    },
    {
        .name = "motion",
        .help = "Makes a mask of what differs from a background that slowly follows the frames. "
                "The first frame has no motion. Makes colour grey first.",
        .opencv = "absdiff and threshold against the background of accumulateWeighted, which is "
                  "kept to 1/256 of a level",
        .example = "{ op = \"motion\"; value = 25; rate = 0.05; }",
        .options = motion_options,
        .defaults = {.change = 25, .rate = 0.05},
        .lower = lower_motion,
    },
    {0},
};
