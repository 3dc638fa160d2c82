/* The kernels store the list in the host's memory themselves, since only they know its length. */
#include "compiler/select.h"

#include "cuda/device/select.h"
#include "cuda/linear.h"
#include "cuda/module.h"
#include "cuda/routine.h"

#define DELIVERY_BLOCKS_PER_MULTIPROCESSOR 2

enum {
    COUNT,
    LIST,
    DELIVER,
    N_KERNELS
};

static const char *const kernel_names[N_KERNELS] = {
    [COUNT] = "camchain_select_count",
    [LIST] = "camchain_select_list",
    [DELIVER] = "camchain_select_deliver",
};

typedef struct CudaSelect {
    CudaRoutine routine;
    CUmodule module;
    CUfunction functions[N_KERNELS];
    int n_blocks[N_KERNELS];
    CUdeviceptr counts, points;
    Mapped delivered, total;
} CudaSelect;

static void *pointer_to(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

static int run(CudaRoutine *routine, Pipeline *pipeline, int index, const Queue *queue,
               Error *error)
{
    const CudaSelect *select = CONTAINER_OF(routine, CudaSelect, routine);
    const Pass *pass = &pipeline->plan->passes[index];
    const Plane *plane = pipeline->buffers[pass_routine(pass)->buffer].planes;
    Selection selection = pass_selection(pass);
    SelectJob job = {
        .data = plane->data,
        .pitch = (unsigned)plane->pitch,
        .width = pass->width,
        .height = pass->height,
        .low = (unsigned)selection.low,
        .high = (unsigned)selection.high,
        .max_count = (unsigned)selection.max_count,
        .counts = pointer_to(select->counts),
        .points = pointer_to(select->points),
        .delivered = pointer_to(select->delivered.device),
        .total = pointer_to(select->total.device),
    };
    void *arguments[] = {&job};
    int r = 0;

    for (int i = 0; r >= 0 && i < N_KERNELS; i++)
        r = CUDA_CALL(error, cuLaunchKernel, select->functions[i], select->n_blocks[i], 1, 1,
                      SELECT_THREADS, 1, 1, 0, queue->stream, arguments, NULL);
    return r;
}

static int finish(CudaRoutine *routine, Pipeline *pipeline, int index, _unused_ Error *error)
{
    const CudaSelect *select = CONTAINER_OF(routine, CudaSelect, routine);

    pipeline->results.points = select->delivered.host;
    pipeline->results.n_points = (ListLength){
        .max_count = pass_selection(&pipeline->plan->passes[index]).max_count,
        .total = *(const int *)select->total.host,
    };
    return 0;
}

static void free_routine(CudaRoutine *routine)
{
    CudaSelect *select = CONTAINER_OF(routine, CudaSelect, routine);

    module_unload(select->module);
    linear_free(select->counts);
    linear_free(select->points);
    mapped_free(&select->delivered);
    mapped_free(&select->total);
    free(select);
}

static int allocate(CudaSelect *select, int height, size_t list_size, CUstream stream, Error *error)
{
    int r =
        linear_allocate(&select->counts, (size_t)(height + 1) * sizeof(unsigned), stream, error);
    if (r >= 0)
        r = linear_allocate(&select->points, list_size, stream, error);
    if (r >= 0)
        r = mapped_allocate(&select->delivered, list_size, error);
    return r < 0 ? r : mapped_allocate(&select->total, sizeof(unsigned), error);
}

int cuda_select_new(const Gpu *gpu, const Plan *plan, int index, const Queue *queue,
                    CudaRoutine **ret, Error *error)
{
    const Pass *pass = &plan->passes[index];
    int n_units = DIV_ROUND_UP(pass_selection(pass).max_count * (int)sizeof(Point), SELECT_UNIT);

    CudaSelect *select = calloc(1, sizeof(CudaSelect));
    if (!select)
        return error_oom(error);

    select->routine = (CudaRoutine){.run = run, .free = free_routine, .finish = finish};
    select->n_blocks[COUNT] = select->n_blocks[LIST] =
        DIV_ROUND_UP(pass->height, SELECT_BLOCK_ROWS);
    select->n_blocks[DELIVER] = MIN(DIV_ROUND_UP(n_units, SELECT_THREADS),
                                    DELIVERY_BLOCKS_PER_MULTIPROCESSOR * gpu->n_multiprocessors);
    *ret = &select->routine;

    int r = module_load(gpu, ROUTINE_SOURCE("select"), &select->module, error);
    for (int i = 0; r >= 0 && i < N_KERNELS; i++)
        r = CUDA_CALL(error, cuModuleGetFunction, &select->functions[i], select->module,
                      kernel_names[i]);
    return r < 0 ? r
                 : allocate(select, pass->height, (size_t)n_units * SELECT_UNIT, queue->stream,
                            error);
}
