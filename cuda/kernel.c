#include "cuda/kernel.h"

#include <string.h>

#include "cuda/pitched.h"

/* Longer strips repeat fewer warm-up rows, but past this there is little left to gain. */
#define MAX_STRIP_ROWS 128

int kernel_load(Kernel *kernel, const Gpu *gpu, const Plan *plan, int pass, Error *error)
{
    int per_multiprocessor = 0;

    *kernel = (Kernel){.pass = &plan->passes[pass], .shape = kernel_shape(&plan->passes[pass])};

    _cleanup_free_ char *source = kernel_generate(plan, kernel->pass);
    if (!source)
        return error_oom(error);

    int r = shared_module_acquire(gpu, source, &kernel->module, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuModuleGetFunction, &kernel->function,
                      shared_module_handle(kernel->module), KERNEL_NAME);
    if (r >= 0)
        r = CUDA_CALL(error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &per_multiprocessor,
                      kernel->function, kernel->shape.warps * WARP_SIZE, 0);

    kernel->resident_blocks = per_multiprocessor * gpu->n_multiprocessors;
    return r;
}

void kernel_unload(Kernel *kernel)
{
    shared_module_release(TAKE_PTR(kernel->module));
}

/* A pass with a stencil gets as many strips as fill the GPU a whole number of times, unless those
 * would be mostly warm-up. Returns their number. */
static int divide_into_strips(const Kernel *kernel, int n_columns, Area *area)
{
    const KernelShape *shape = &kernel->shape;
    int n_rows = area->end - area->begin;
    int unit = ROUND_UP(MAX(shape->min_rows, 1), MAX(shape->batch, 2));
    int n_units = DIV_ROUND_UP(n_rows, unit), n_strips = n_units;

    if (shape->halo) {
        int at_once = MAX(kernel->resident_blocks / n_columns, 1);
        int fewest_units = MAX(DIV_ROUND_UP(shape->warm_up * 3 / 2, unit), 1);

        n_strips = ROUND_UP(DIV_ROUND_UP(n_rows, MAX_STRIP_ROWS), at_once);
        n_strips = MIN(n_strips, DIV_ROUND_UP(n_units, fewest_units));
    }

    area->strip_rows = n_units / n_strips * unit;
    area->n_longer = n_units % n_strips;
    area->extra_rows = unit;
    return n_strips;
}

static void gather_arguments(const Pass *pass, const Image *buffers, DeviceImage *images,
                             int32_t *values)
{
    for (const Stage *stage = pass->stages; stage < pass->stages + pass->n_stages; stage++) {
        if (stage_has_buffer(stage))
            *images++ = device_image(&buffers[stage->buffer]);
        for (int i = 0; i < stage->n_tables; i++)
            *images++ = device_image(&buffers[stage->table + i]);
        values = mempcpy(values, stage->values, (size_t)stage->n_values * sizeof(*values));
    }
}

int kernel_launch(const Kernel *kernel, const Image *buffers, int begin, int end, CUstream stream,
                  Error *error)
{
    const KernelShape *shape = &kernel->shape;
    const Pass *pass = kernel->pass;
    int block_width = shape->warps * (WARP_SIZE - 2 * shape->halo) * shape->span;
    int n_columns = DIV_ROUND_UP(pass->width, block_width);
    Area area = {.width = pass->width, .height = pass->height, .begin = begin, .end = end};
    int n_strips = divide_into_strips(kernel, n_columns, &area);

    DeviceImage images[2 * MAX_PASS_STAGES];
    int32_t values[MAX_PASS_STAGES * MAX_STAGE_VALUES];
    void *arguments[] = {&area, images, values};

    gather_arguments(pass, buffers, images, values);
    return CUDA_CALL(error, cuLaunchKernel, kernel->function, n_columns, n_strips, 1,
                     shape->warps * WARP_SIZE, 1, 1, 0, stream, arguments, NULL);
}
