/* The GPU counts, and the host decides: in OpenCV's order of operations, which no warp could share
 * out. */
#include "compiler/otsu.h"

#include "cuda/generate.h"
#include "cuda/linear.h"
#include "cuda/module.h"
#include "cuda/pitched.h"
#include "cuda/routine.h"

#define BLOCKS_PER_MULTIPROCESSOR 4
#define COUNTS_SIZE (256 * sizeof(uint32_t))

typedef struct CudaOtsu {
    CudaRoutine routine;
    CUmodule module;
    CUfunction function;
    int n_blocks;
    CUdeviceptr counts;
    Mapped fetched;
} CudaOtsu;

static int queue_count(const CudaOtsu *otsu, const Image *picture, CUstream stream, Error *error)
{
    DeviceImage image = device_image(picture);
    ImageSpec spec = picture->spec;
    CUdeviceptr counts = otsu->counts;
    void *arguments[] = {&image, &spec.width, &spec.height, &counts};

    int r = CUDA_CALL(error, cuMemsetD8Async, counts, 0, COUNTS_SIZE, stream);
    if (r < 0)
        return r;
    return CUDA_CALL(error, cuLaunchKernel, otsu->function, MIN(otsu->n_blocks, spec.height), 1, 1,
                     HISTOGRAM_THREADS, 1, 1, 0, stream, arguments, NULL);
}

static int run(CudaRoutine *routine, Pipeline *pipeline, int pass, const Queue *queue, Error *error)
{
    const CudaOtsu *otsu = CONTAINER_OF(routine, CudaOtsu, routine);
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);

    int r = queue_count(otsu, &pipeline->buffers[stage->buffer], queue->stream, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuMemcpyDtoHAsync, otsu->fetched.host, otsu->counts, COUNTS_SIZE,
                      queue->stream);
    if (r >= 0)
        r = queue_finish(queue, error);
    if (r >= 0)
        otsu_apply(pipeline->plan, pass, otsu->fetched.host);
    return r;
}

static void free_routine(CudaRoutine *routine)
{
    CudaOtsu *otsu = CONTAINER_OF(routine, CudaOtsu, routine);

    module_unload(otsu->module);
    linear_free(otsu->counts);
    mapped_free(&otsu->fetched);
    free(otsu);
}

int cuda_otsu_new(const Gpu *gpu, _unused_ const Plan *plan, _unused_ int pass, const Queue *queue,
                  CudaRoutine **ret, Error *error)
{
    CudaOtsu *otsu = calloc(1, sizeof(CudaOtsu));
    if (!otsu)
        return error_oom(error);

    otsu->routine = (CudaRoutine){.run = run, .free = free_routine};
    otsu->n_blocks = BLOCKS_PER_MULTIPROCESSOR * gpu->n_multiprocessors;
    *ret = &otsu->routine;

    int r = module_load(gpu, ROUTINE_SOURCE("otsu"), &otsu->module, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuModuleGetFunction, &otsu->function, otsu->module, KERNEL_NAME);
    if (r >= 0)
        r = linear_allocate(&otsu->counts, COUNTS_SIZE, queue->stream, error);
    return r < 0 ? r : mapped_allocate(&otsu->fetched, COUNTS_SIZE, error);
}
