#include "compiler/resample.h"

#include <math.h>

#include "compiler/scalar.h"

enum {
    BORDER_BLACK,
    BORDER_REPLICATE,
};

const char *const resize_filter_names[] = {"linear", "area", "nearest", NULL};
const char *const lens_border_names[] = {"black", "replicate", NULL};

/* The stretch of an axis whose mean is one result, where source pixel i covers i..i+1. Blending
 * two neighbours is the mean of a stretch of length 1. */
typedef struct Stretch {
    double begin, length;
} Stretch;

static bool takes_means(const Scaling *scaling)
{
    const Axis *axes = scaling->axes;

    return scaling->filter == RESIZE_AREA && axes[0].from >= axes[0].to &&
           axes[1].from >= axes[1].to;
}

static Stretch stretch_of(const Scaling *scaling, const Axis *axis, int index)
{
    double zoom = (double)axis->to / axis->from, scale = 1 / zoom;
    double begin = floor(index * scale);

    if (takes_means(scaling))
        return (Stretch){(double)index * axis->from / axis->to, (double)axis->from / axis->to};

    if (scaling->filter == RESIZE_LINEAR) {
        begin = (index + 0.5) * scale - 0.5;
    } else if (scaling->filter == RESIZE_AREA) {
        /* Enlarging, it blends only the results that lie across two source pixels. */
        float beyond = (float)(index + 1 - (begin + 1) * zoom);

        begin += beyond > 0 ? beyond - floorf(beyond) : 0;
    }
    return (Stretch){CLAMP(begin, 0, axis->from - 1), 1};
}

static int count_taps(const Scaling *scaling, const Axis *axis)
{
    int taps = scaling->filter == RESIZE_NEAREST ? 1 : 2;

    if (takes_means(scaling))
        taps = axis->from / axis->to + (axis->from % axis->to ? 2 : 0);
    return MIN(taps, axis->from);
}

int resize_run_length(const Axis *axis)
{
    return ROUND_UP(axis->to, TABLE_WIDTH_UNIT);
}

/* Rounding the running total makes the weights of a result add up to exactly 1. */
static void fill_axis(const Scaling *scaling, const Axis *axis, uint16_t *numbers)
{
    int run = resize_run_length(axis);

    for (int i = 0; i < run; i++) {
        Stretch stretch = stretch_of(scaling, axis, MIN(i, axis->to - 1));
        int first = MIN((int)stretch.begin, axis->from - axis->taps);
        long given = 0;

        numbers[i] = (uint16_t)first;
        for (int tap = 1; tap <= axis->taps; tap++) {
            double covered = (first + tap - stretch.begin) / stretch.length;
            long total = lround(CLAMP(covered, 0, 1) * (1 << RESIZE_BITS));

            numbers[tap * run + i] = (uint16_t)(total - given);
            given = total;
        }
    }
}

static void fill_resize(const Table *table, const Plane *plane)
{
    for (int i = 0; i < 2; i++)
        fill_axis(&table->scaling, &table->scaling.axes[i], (uint16_t *)plane_row(plane, i));
}

Table resize_table(int filter, int from_width, int from_height, int width, int height)
{
    Table table = {
        .rows = 2,
        .fill = fill_resize,
        .scaling = {filter, {{from_width, width, 0}, {from_height, height, 0}}},
    };

    for (Axis *axis = table.scaling.axes; axis < table.scaling.axes + 2; axis++) {
        axis->taps = count_taps(&table.scaling, axis);
        table.row_bytes = MAX(table.row_bytes,
                              (1 + axis->taps) * resize_run_length(axis) * (int)sizeof(uint16_t));
    }
    return table;
}

/* Two neighbours along an axis, and their weights. */
typedef struct Blend {
    int first;
    uint8_t weights[2];
} Blend;

static Blend blend_at(double place, int length, int border)
{
    double margin = border == BORDER_BLACK ? 1 : 0;
    /* A model that has run away, as far as NaN, lands beyond an edge. */
    double bounded = place > -margin ? MIN(place, length - 1 + margin) : -margin;
    int fixed = (int)lrint((bounded + 1) * (1 << REMAP_BITS));
    int before = (fixed >> REMAP_BITS) - 1, fraction = fixed & ((1 << REMAP_BITS) - 1);
    Blend blend = {.first = CLAMP(before, 0, MAX(length - 2, 0))};

    if (before >= 0 && before < length)
        blend.weights[before - blend.first] = (uint8_t)((1 << REMAP_BITS) - fraction);
    if (before + 1 < length)
        blend.weights[before + 1 - blend.first] = (uint8_t)fraction;
    return blend;
}

/* Brown and Conrady's model, with OpenCV's order of coefficients. */
static Tap distorted(const Lens *lens, int column, int row)
{
    enum {
        K1,
        K2,
        P1,
        P2,
        K3,
        K4,
        K5,
        K6,
        S1,
        S2,
        S3,
        S4
    };
    const double *m = lens->matrix, *c = lens->coefficients;
    double y = (row - m[5]) / m[4], x = (column - m[2] - m[1] * y) / m[0];
    double r2 = x * x + y * y;
    double radial = (1 + r2 * (c[K1] + r2 * (c[K2] + r2 * c[K3]))) /
                    (1 + r2 * (c[K4] + r2 * (c[K5] + r2 * c[K6])));
    double u =
        x * radial + 2 * c[P1] * x * y + c[P2] * (r2 + 2 * x * x) + r2 * (c[S1] + r2 * c[S2]);
    double v =
        y * radial + 2 * c[P2] * x * y + c[P1] * (r2 + 2 * y * y) + r2 * (c[S3] + r2 * c[S4]);
    Blend across = blend_at(m[0] * u + m[2], lens->width, lens->border);
    Blend down = blend_at(m[4] * v + m[5], lens->height, lens->border);

    return (Tap){(uint16_t)across.first, (uint16_t)down.first, across.weights[0],
                 across.weights[1],      down.weights[0],      down.weights[1]};
}

static void fill_lens(const Table *table, const Plane *plane)
{
    for (int y = 0; y < plane->rows; y++) {
        Tap *taps = (Tap *)plane_row(plane, y);

        for (int x = 0; x < table->row_bytes / (int)sizeof(Tap); x++)
            taps[x] = distorted(&table->lens, x, y);
    }
}

Table lens_table(const Lens *lens)
{
    return (Table){
        .life = TABLE_FIXED,
        .row_bytes = ROUND_UP(lens->width, TABLE_WIDTH_UNIT) * (int)sizeof(Tap),
        .rows = lens->height,
        .fill = fill_lens,
        .lens = *lens,
    };
}
