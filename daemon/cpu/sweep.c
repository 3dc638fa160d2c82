#include "cpu/sweep.h"

static size_t scratch_size(const Sweep *sweep, const Plan *plan)
{
    const Pass *pass = sweep->pass;
    size_t size = sweep->row_size * sizeof(uint16_t);

    for (const Stage *stage = pass->stages; stage < pass->stages + pass->n_stages; stage++) {
        const ImageSpec *spec = &plan->buffers[stage->buffer];

        if (stage_shape(stage) == SHAPE_SAMPLE)
            size = MAX(size, format_row_bytes(spec->format, 0, spec->width) * sizeof(uint32_t));
    }
    return ROUND_UP(size + 2 * sizeof(uint16_t) * ROW_MARGIN, WORKSPACE_ALIGNMENT);
}

static void note_use(Sweep *sweep, int stage, int user)
{
    if (stage == NO_STAGE)
        return;

    const Stage *reader = &sweep->pass->stages[user];
    Tape *tape = &sweep->tapes[stage];
    int age = reader->lag - sweep->pass->stages[stage].lag;
    /* Two rows can share their chroma, so a store also sees the row above. */
    int look_back = stage_shape(reader) == SHAPE_STORE ? 1 : stage_before(reader);

    tape->depth = MAX(tape->depth, age + look_back + 1);
    tape->above = MAX(tape->above, sweep->tapes[user].above + stage_before(reader));
    tape->below = MAX(tape->below, sweep->tapes[user].below + stage_after(reader));
}

/* Lets the rows of a planar buffer serve as a stage's results, which saves copying them. */
static void alias_buffer(Sweep *sweep, const Plan *plan, int index)
{
    const Stage *stage = &sweep->pass->stages[index];
    const PixelFormat *format = plan->buffers[stage->buffer].format;
    bool is_load = stage_shape(stage) == SHAPE_LOAD;

    if ((!is_load && stage->primitive != PRIMITIVE_STORE) || !format_is_planar(format))
        return;

    /* Rows beyond the strip belong to another thread. */
    Tape *tape = &sweep->tapes[is_load ? index : stage->input];
    if (!is_load && (tape->above || tape->below || tape->buffer != NO_BUFFER))
        return;

    tape->buffer = stage->buffer;
    sweep->tapes[index].idle = true;
}

static bool has_memory(const Plan *plan, const Stage *stage)
{
    return stage->n_tables > 0 &&
           plan->tables[stage->table - plan_first_table(plan)].life == TABLE_MEMORY;
}

void sweep_init(Sweep *sweep, const Plan *plan, int pass, RowKernel *const *kernels)
{
    const Stage *stages = plan->passes[pass].stages;
    int n_stages = plan->passes[pass].n_stages;

    *sweep = (Sweep){
        .pass = &plan->passes[pass],
        .kernels = kernels,
        .width = plan->passes[pass].width,
        .height = plan->passes[pass].height,
        .row_size = ROUND_UP((size_t)plan->passes[pass].width, WORKSPACE_ALIGNMENT),
    };

    for (int i = n_stages - 1; i >= 0; i--) {
        sweep->tapes[i].buffer = NO_BUFFER;
        sweep->tapes[i].remembers = has_memory(plan, &stages[i]);
        /* It runs even where nothing reads its result. */
        sweep->tapes[i].depth = MAX(sweep->tapes[i].depth, sweep->tapes[i].remembers);
        note_use(sweep, stages[i].input, i);
        note_use(sweep, stages[i].base, i);
    }
    for (int i = 0; i < n_stages; i++)
        alias_buffer(sweep, plan, i);

    sweep->scratch_size = scratch_size(sweep, plan);
    sweep->workspace_size = N_SCRATCH_ROWS * sweep->scratch_size;
    for (int i = 0; i < n_stages; i++) {
        Tape *tape = &sweep->tapes[i];

        tape->offset = sweep->workspace_size;
        sweep->workspace_size += sweep->row_size * tape->depth * stage_channels(&stages[i]);
    }

    sweep->tile_offset = sweep->workspace_size;
    for (int i = 0; i < n_stages; i++)
        if (stages[i].primitive == PRIMITIVE_TURN)
            sweep->workspace_size +=
                tile_pitch(sweep->width) * TILE_ROWS * stage_channels(&stages[i]);
}

typedef struct Strip {
    const Sweep *sweep;
    const Image *buffers;
    uint8_t *workspace;
    int begin, end;
} Strip;

/* Rows outside the picture are those at its edge, and grey stands in for every channel. */
static uint8_t *result_row(const Strip *strip, int stage, int channel, int y)
{
    const Sweep *sweep = strip->sweep;
    const Tape *tape = &sweep->tapes[stage];

    y = CLAMP(y, 0, sweep->height - 1);
    if (stage_channels(&sweep->pass->stages[stage]) == 1)
        channel = 0;

    if (tape->buffer != NO_BUFFER && image_exists(&strip->buffers[tape->buffer]))
        return plane_row(&strip->buffers[tape->buffer].planes[channel], y);
    return strip->workspace + tape->offset +
           sweep->row_size * (size_t)(channel * tape->depth + y % tape->depth);
}

static void connect_channel(const Strip *strip, int index, int channel, Row *row)
{
    const Stage *stage = row->stage;

    if (stage->input != NO_STAGE)
        for (int i = 0; i < MAX(stage->size, 1); i++)
            row->input[channel][i] =
                result_row(strip, stage->input, channel, row->y - stage_before(stage) + i);
    if (stage->base != NO_STAGE)
        row->base[channel] = result_row(strip, stage->base, channel, row->y);

    if (stage_shape(stage) == SHAPE_STORE)
        row->input[channel][1] = result_row(strip, stage->input, channel, row->y - 1);
    else
        row->output[channel] = result_row(strip, index, channel, row->y);
}

static void run_stage(const Strip *strip, int index, int y, Row *row)
{
    const Stage *stage = &strip->sweep->pass->stages[index];
    int n_channels = stage_shape(stage) == SHAPE_STENCIL ? stage_channels(stage) : 3;

    row->stage = stage;
    row->y = y;
    row->owned = y >= strip->begin && y < strip->end;
    row->image = &strip->buffers[stage->buffer];
    row->tables = &strip->buffers[stage->table];
    for (int channel = 0; channel < n_channels; channel++)
        connect_channel(strip, index, channel, row);
    strip->sweep->kernels[stage->primitive](row);
}

/* A stage is left out if it only serves outputs that nobody wants of this frame. */
static void find_busy(const Sweep *sweep, const Image *buffers, bool busy[static MAX_PASS_STAGES])
{
    for (int i = sweep->pass->n_stages - 1; i >= 0; i--) {
        const Stage *stage = &sweep->pass->stages[i];

        if (stage_shape(stage) == SHAPE_STORE)
            busy[i] = image_exists(&buffers[stage->buffer]);
        busy[i] |= sweep->tapes[i].remembers;

        if (stage->input != NO_STAGE)
            busy[stage->input] |= busy[i];
        if (stage->base != NO_STAGE)
            busy[stage->base] |= busy[i];
        busy[i] &= !sweep->tapes[i].idle;
    }
}

void sweep_run(const Sweep *sweep, const Image *buffers, int begin, int end, uint8_t *workspace)
{
    const Pass *pass = sweep->pass;
    Strip strip = {sweep, buffers, workspace, begin, end};
    Tile tile = {.data = workspace + sweep->tile_offset};
    Row row = {.width = sweep->width, .height = sweep->height, .tile = &tile};
    bool busy[MAX_PASS_STAGES] = {false};

    find_busy(sweep, buffers, busy);
    for (size_t i = 0; i < N_SCRATCH_ROWS; i++)
        row.scratch[i] = workspace + i * sweep->scratch_size + ROW_MARGIN * sizeof(uint16_t);

    for (int lead = begin - pass->above; lead < end + pass->lag; lead++)
        for (int i = 0; i < pass->n_stages; i++) {
            const Tape *tape = &sweep->tapes[i];
            int y = lead - pass->stages[i].lag;

            if (busy[i] && y >= MAX(begin - tape->above, 0) &&
                y < MIN(end + tape->below, sweep->height))
                run_stage(&strip, i, y, &row);
        }
}
