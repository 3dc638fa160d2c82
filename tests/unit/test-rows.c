/* The CPU's row loops that take a short cut give what the back ends' shared arithmetic does. Each
 * test runs on every build of the loops that this processor can run. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "compiler/hsv.h"
#include "cpu/rows.h"

#include <cmocka.h>

/* Room for every angle of every spread. */
#define MAX_WIDTH (256 * 3 * 256)

typedef struct Colours {
    Level channels[3][MAX_WIDTH];
    Level hsv[3][MAX_WIDTH];
    int count;
} Colours;

static Colours colours;
static Level result[MAX_WIDTH], expected[MAX_WIDTH];

static void check_row(const Row *row)
{
    RowKernel *const *builds[] = {
        row_kernels,
#ifdef __x86_64__
        __builtin_cpu_supports("avx2") ? row_kernels_avx2 : NULL,
#endif
    };

    for (size_t i = 0; i < ELEMENTSOF(builds) && builds[i]; i++) {
        memset(result, 0x55, (size_t)row->width);
        builds[i][row->stage->primitive](row);
        if (memcmp(result, expected, (size_t)row->width) != 0)
            fail_msg("build %zu of %s differs with the values %d, %d, %d, %d", i,
                     primitives[row->stage->primitive].name, row->stage->values[0],
                     row->stage->values[1], row->stage->values[2], row->stage->values[3]);
    }
}

static void add_colour(int b, int g, int r)
{
    Hexagon colour = pixel_hexagon(b, g, r);
    int x = colours.count++;

    colours.channels[0][x] = b;
    colours.channels[1][x] = g;
    colours.channels[2][x] = r;
    colours.hsv[0][x] = (hsv_hue(colour.angle, colour.spread) + HUE_CIRCLE) % HUE_CIRCLE;
    colours.hsv[1][x] = hsv_saturation(colour.spread, colour.value);
    colours.hsv[2][x] = colour.value;
}

/* Only the bounds of `component` leave anything out. */
static void check_range(int component, int first, int last)
{
    int low[3] = {0, 0, 0}, high[3] = {HUE_CIRCLE - 1, 255, 255};
    Stage stage = {.primitive = PRIMITIVE_HSV_RANGE};
    HsvBounds bounds;
    Image table_image = {.planes = {{.data = (uint8_t *)&bounds, .rows = 1}}};
    Level inside[256];

    low[component] = first;
    high[component] = last;
    Table table = hsv_range_table(low, high, stage.values);
    table.fill(&table, table_image.planes);

    for (int i = 0; i < 256; i++)
        inside[i] = (first <= last ? i >= first && i <= last : i >= first || i <= last) ? 255 : 0;
    for (int x = 0; x < colours.count; x++)
        expected[x] = inside[colours.hsv[component][x]];
    check_row(&(Row){
        .stage = &stage,
        .width = colours.count,
        .input = {{colours.channels[0]}, {colours.channels[1]}, {colours.channels[2]}},
        .output = {result},
        .tables = &table_image,
    });
}

static void test_each_hue_bounds_each_angle_and_spread(_unused_ void **state)
{
    colours.count = 0;
    add_colour(0, 0, 0);
    for (int spread = 1; spread < 256; spread++)
        for (int middle = 0; middle < spread; middle++) {
            add_colour(0, middle, spread);
            add_colour(0, spread, spread - middle);
            add_colour(middle, spread, 0);
            add_colour(spread, spread - middle, 0);
            add_colour(spread, 0, middle);
            add_colour(spread - middle, 0, spread);
        }

    for (int hue = 0; hue < HUE_CIRCLE; hue++)
        check_range(0, hue, hue * 7 % HUE_CIRCLE);
}

static void test_each_saturation_bounds_each_spread_and_value(_unused_ void **state)
{
    colours.count = 0;
    for (int value = 0; value < 256; value++)
        for (int least = 0; least <= value; least++)
            add_colour(least, value, least);

    for (int saturation = 0; saturation < 256; saturation++) {
        check_range(1, saturation, 255);
        check_range(1, 0, saturation);
    }
}

static void check_motion(int level, int threshold, int rate)
{
    static Sum before[255 * 256 + 2], after[ELEMENTSOF(before)];
    static Level levels[ELEMENTSOF(before)];
    int width = ELEMENTSOF(before);
    Stage stage = {.primitive = PRIMITIVE_MOTION, .values = {threshold, rate}};
    Image tables[] = {{.planes = {{.data = (uint8_t *)before}}},
                      {.planes = {{.data = (uint8_t *)after}}}};

    for (int x = 0; x < width; x++) {
        levels[x] = level;
        before[x] = x > 0 ? x - 1 : MOTION_UNSEEN;
        expected[x] = motion_mask(level, motion_background(level, before[x]), stage.values);
    }
    check_row(&(Row){.stage = &stage,
                     .width = width,
                     .input = {{levels}},
                     .output = {result},
                     .tables = tables,
                     .owned = true});
    for (int x = 0; x < width; x++)
        assert_int_equal(after[x],
                         motion_follow(level, motion_background(level, before[x]), stage.values));
}

static void test_motion_follows_from_each_background(_unused_ void **state)
{
    static const int rates[] = {0, 1, 1638, 16384, 32767, 1 << MOTION_RATE_BITS};

    for (int i = 0; i < (int)ELEMENTSOF(rates); i++)
        for (int level = 0; level < 256; level += 85)
            check_motion(level, 51 * i, rates[i]);
}

/* Column x sums to x / size, so the squares' totals rise by 1 a column from black to white. */
static void check_box(int size)
{
    static Level levels[MAX_STENCIL_SIZE][MAX_WIDTH];
    static Sum kept[MAX_WIDTH], scratch[N_SCRATCH_ROWS][2 * (MAX_WIDTH + ROW_MARGIN)];
    int area = size * size, width = 255 * area + size;
    Stage stage = {.primitive = PRIMITIVE_BOX,
                   .size = size,
                   .values = {area / 2, (int32_t)DIV_ROUND_UP(INT64_C(1) << 32, area)}};
    Row row = {.stage = &stage,
               .width = width,
               .n_channels = 1,
               .step = 1,
               .output = {result},
               .kept = kept};

    for (int i = 0; i < N_SCRATCH_ROWS; i++)
        row.scratch[i] = scratch[i] + ROW_MARGIN;
    for (int y = 0; y < size; y++) {
        row.input[0][y] = levels[y];
        for (int x = 0; x < width; x++)
            levels[y][x] = (x / size + y) / size;
    }
    for (int x = 0; x < width; x++)
        expected[x] = box_mean(CLAMP(x - size / 2, 0, 255 * area), stage.values);
    check_row(&row);
}

static void test_a_box_rounds_each_total(_unused_ void **state)
{
    /* Those that sum in 16 bits, and the first that does not. */
    for (int size = 3; size <= 17; size++)
        check_box(size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_hue_bounds_each_angle_and_spread),
        cmocka_unit_test(test_each_saturation_bounds_each_spread_and_value),
        cmocka_unit_test(test_motion_follows_from_each_background),
        cmocka_unit_test(test_a_box_rounds_each_total),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
