#include "cpu/routine.h"

typedef struct CpuPaste {
    CpuRoutine routine;
    const Image *picture, *canvas;
    const int32_t *values;
    int n_strips;
} CpuPaste;

static void paste_row(const CpuPaste *paste, int channel, int y)
{
    const int32_t *k = paste->values;
    const ImageSpec *spec = &paste->picture->spec;
    const Component *from = &spec->format->components[channel % format_components(spec->format)];
    uint8_t *row = plane_row(&paste->canvas->planes[channel], y), *out = row + k[PASTE_X];

    if (y < k[PASTE_Y] || y >= k[PASTE_Y] + spec->height) {
        memset(row + k[PASTE_CELL_LEFT], 0, (size_t)(k[PASTE_CELL_RIGHT] - k[PASTE_CELL_LEFT]));
        return;
    }

    const uint8_t *in =
        plane_row(&paste->picture->planes[from->plane], y - k[PASTE_Y]) + from->offset;
    ptrdiff_t width = spec->width, step = from->step;

    memset(row + k[PASTE_CELL_LEFT], 0, (size_t)(k[PASTE_X] - k[PASTE_CELL_LEFT]));
    if (step == 1)
        memcpy(out, in, (size_t)width);
    else
        for (ptrdiff_t x = 0; x < width; x++)
            out[x] = in[x * step];
    memset(out + width, 0, (size_t)(k[PASTE_CELL_RIGHT] - k[PASTE_X] - width));
}

static void paste_strip(void *userdata, int strip, _unused_ int thread)
{
    const CpuPaste *paste = userdata;
    int top = paste->values[PASTE_CELL_TOP], rows = paste->values[PASTE_CELL_BOTTOM] - top;

    for (int y = rows * strip / paste->n_strips; y < rows * (strip + 1) / paste->n_strips; y++)
        for (int channel = 0; channel < paste->canvas->spec.format->n_planes; channel++)
            paste_row(paste, channel, top + y);
}

static int run(CpuRoutine *routine, Pipeline *pipeline, int pass, Pool *pool, _unused_ Error *error)
{
    CpuPaste *paste = CONTAINER_OF(routine, CpuPaste, routine);
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);

    paste->picture = &pipeline->buffers[stage->buffer];
    paste->canvas = &pipeline->buffers[stage->result];
    paste->values = stage->values;
    pool_run(pool, paste_strip, paste, paste->n_strips);
    return 0;
}

static void free_routine(CpuRoutine *routine)
{
    free(CONTAINER_OF(routine, CpuPaste, routine));
}

int cpu_paste_new(_unused_ const Plan *plan, _unused_ int pass, int n_threads, CpuRoutine **ret,
                  Error *error)
{
    CpuPaste *paste = malloc(sizeof(CpuPaste));
    if (!paste)
        return error_oom(error);

    *paste = (CpuPaste){{run, free_routine}, .n_strips = n_threads};
    *ret = &paste->routine;
    return 0;
}
