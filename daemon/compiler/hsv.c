#include "compiler/hsv.h"

/* The first of 0..end-1 at which a function that never falls reaches `wanted`, or else `end`. */
static int first_reaching(int (*function)(int, int), int divisor, int wanted, int end)
{
    int begin = 0;

    while (begin < end) {
        int middle = (begin + end) / 2;

        if (function(middle, divisor) >= wanted)
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

static int hue_of(int angle, int spread)
{
    return hsv_hue(angle, spread);
}

static int saturation_of(int spread, int value)
{
    return hsv_saturation(spread, value);
}

static void fill_bounds(const Table *table, const Plane *plane)
{
    HsvBounds *bounds = (HsvBounds *)plane->data;
    const int32_t *k = table->values;

    for (int i = 0; i < 256; i++) {
        int low = first_reaching(hue_of, i, k[HSV_HUE_LOW], MAX_ANGLE + 1);
        int end = first_reaching(hue_of, i, k[HSV_HUE_HIGH] + 1, MAX_ANGLE + 1);

        bounds->angles[i][0] = (uint16_t)(low < end ? low : 1);
        bounds->angles[i][1] = (uint16_t)(low < end ? end - 1 : 0);

        low = first_reaching(saturation_of, i, k[HSV_SATURATION_LOW], i + 1);
        end = first_reaching(saturation_of, i, k[HSV_SATURATION_HIGH] + 1, i + 1);
        bool any = low < end && i >= k[HSV_VALUE_LOW] && i <= k[HSV_VALUE_HIGH];
        bounds->spreads[i][0] = (uint8_t)(any ? low : 1);
        bounds->spreads[i][1] = (uint8_t)(any ? end - 1 : 0);
    }
}

Table hsv_range_table(const int low[static 3], const int high[static 3],
                      int32_t values[static N_HSV_VALUES])
{
    int arc = (high[0] - low[0] + HUE_CIRCLE) % HUE_CIRCLE;
    /* The seam's hue is at both ends, so a range that has it is all but the hues outside it. */
    bool inverted = (HUE_SEAM - low[0] + HUE_CIRCLE) % HUE_CIRCLE <= arc;
    int first = inverted ? high[0] + 1 : low[0], count = inverted ? HUE_CIRCLE - 1 - arc : arc + 1;
    Table table = {.row_bytes = sizeof(HsvBounds), .rows = 1, .fill = fill_bounds};

    values[HSV_HUE_LOW] = first > HUE_SEAM ? first - HUE_CIRCLE : first;
    values[HSV_HUE_HIGH] = values[HSV_HUE_LOW] + count - 1;
    values[HSV_SATURATION_LOW] = low[1];
    values[HSV_SATURATION_HIGH] = high[1];
    values[HSV_VALUE_LOW] = low[2];
    values[HSV_VALUE_HIGH] = high[2];
    values[HSV_HUE_INVERTED] = inverted ? 255 : 0;
    memcpy(table.values, values, N_HSV_VALUES * sizeof(*values));
    return table;
}
