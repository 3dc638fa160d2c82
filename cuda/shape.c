#include "cuda/shape.h"

/* Channels, summed over the stages, up to which two copies of a pass fit the instruction cache. */
#define MAX_LIGHT_WEIGHT 8
/* Each takes 1.5 kB of shared memory in every block. */
#define MAX_SHARED_RANGES 8
/* The rows of a turn are the columns of its source, of which memory gives 32 bytes at a time. */
#define TURN_ROWS 32

typedef struct Traits {
    int weight, warm_up, n_hsv_ranges;
    bool is_wide, turns, samples, has_tables, stores_colour;
} Traits;

static Traits pass_traits(const Pass *pass)
{
    Traits traits = {0};

    for (const Stage *stage = pass->stages; stage < pass->stages + pass->n_stages; stage++) {
        traits.weight += stage_channels(stage);
        traits.warm_up += stage_window(stage);
        traits.n_hsv_ranges += stage->primitive == PRIMITIVE_HSV_RANGE;
        traits.is_wide |= stage_is_wide(stage);
        traits.turns |= stage->primitive == PRIMITIVE_TURN;
        traits.samples |= stage_shape(stage) == SHAPE_SAMPLE;
        traits.has_tables |= stage->n_tables > 0;
        traits.stores_colour |= stage_shape(stage) == SHAPE_STORE && stage_channels(stage) == 3;
    }
    return traits;
}

static KernelShape stencil_shape(const Pass *pass, const Traits *traits)
{
    bool is_light = traits->weight <= MAX_LIGHT_WEIGHT;
    /* Look-ups there take fewer instructions, and those of several ranges are more than the L1
     * cache keeps up with. For a single range, a block of one warp does not repay the copy. */
    bool shares_bounds =
        traits->n_hsv_ranges > (is_light ? 1 : 0) && traits->n_hsv_ranges <= MAX_SHARED_RANGES;

    return (KernelShape){
        .span = 4,
        .halo = DIV_ROUND_UP(pass->above, 4),
        /* Only blocks that touch an edge take the slower loop, so small ones leave it least. */
        .warps = is_light ? 1 : 4,
        .batch = traits->is_wide ? 1 : 4,
        .warm_up = traits->warm_up,
        .two_loops = traits->weight <= MAX_LIGHT_WEIGHT + shares_bounds,
        .shares_bounds = shares_bounds,
    };
}

/* Memory is the limit here, and is kept busiest by about 24 bytes in flight for each thread. */
static KernelShape point_shape(const Pass *pass, const Traits *traits)
{
    return (KernelShape){
        .span = traits->weight == pass->n_stages && !traits->samples ? 8 : 4,
        .warps = 4,
        .batch = traits->stores_colour && !traits->turns ? 2 : 4,
        /* Loads that depend on loads need many warps. Other passes do better with the loop, which
         * makes the compiler start all their loads first. */
        .one_batch = (traits->samples || traits->has_tables) && !traits->turns,
    };
}

KernelShape kernel_shape(const Pass *pass)
{
    Traits traits = pass_traits(pass);
    KernelShape shape = pass->above ? stencil_shape(pass, &traits) : point_shape(pass, &traits);

    shape.min_rows = traits.turns ? TURN_ROWS : 0;
    return shape;
}
