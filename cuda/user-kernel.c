/* The routine of a `kernel` step: one thread for each pixel, and a few more. */
#include "cuda/pitched.h"
#include "cuda/routine.h"
#include "cuda/user-module.h"

#define BLOCK_COLUMNS 32
#define BLOCK_ROWS 8

/* PtrStepSz of cuda/device/views.cuh. */
typedef struct View {
    void *data;
    size_t step;
    int cols, rows;
} View;

/* A member of the struct Parameters. */
typedef union Value {
    float real;
    int32_t whole;
} Value;

typedef struct UserKernel {
    CudaRoutine routine;
    UserModule *module;
    Image zeros; /* only with a second camera */
} UserKernel;

/* The widest row, before and after its middle. */
static const ImageSpec zeros_spec = {
    .format = &format_grayf32, .width = 2 * MAX_IMAGE_SIDE, .height = 1};

static View view_of(const Image *image)
{
    return (View){image->planes[0].data, image->planes[0].pitch, image->spec.width,
                  image->spec.height};
}

/* A kernel that does not look at the size reads black from it, and does not take the GPU down. */
static View empty_view(const UserKernel *kernel)
{
    const Plane *zeros = kernel->zeros.planes;

    return (View){.data = zeros->data + zeros->row_bytes / 2};
}

static int launch(const UserKernel *kernel, const Pipeline *pipeline, int pass, CUstream stream,
                  Error *error)
{
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);
    const Code *code = plan_code(pipeline->plan, pass);
    const Parameter *parameters = plan_parameters(pipeline->plan, code);
    View source = view_of(&pipeline->buffers[stage->buffer]);
    View result = view_of(&pipeline->buffers[stage->result]), second;
    Value values[MAX_PARAMETERS] = {0};
    void *arguments[] = {&source, &result, values, values};

    for (int i = 0; i < code->n_parameters; i++)
        values[i] = parameters[i].whole ? (Value){.whole = (int32_t)parameters[i].value}
                                        : (Value){.real = (float)parameters[i].value};
    if (code->with[0]) {
        const Image *with = pipeline_with(pipeline, pass);

        second = with ? view_of(with) : empty_view(kernel);
        arguments[2] = &second;
    }
    return CUDA_CALL(error, cuLaunchKernel, user_module_function(kernel->module),
                     DIV_ROUND_UP(result.cols, BLOCK_COLUMNS),
                     DIV_ROUND_UP(result.rows, BLOCK_ROWS), 1, BLOCK_COLUMNS, BLOCK_ROWS, 1, 0,
                     stream, arguments, NULL);
}

static int run(CudaRoutine *routine, Pipeline *pipeline, int pass, const Queue *queue, Error *error)
{
    UserKernel *kernel = CONTAINER_OF(routine, UserKernel, routine);
    const Code *code = plan_code(pipeline->plan, pass);

    int r = launch(kernel, pipeline, pass, queue->stream, error);
    if (r < 0)
        return error_set(error, r, "cannot launch the kernel %s of %s: %s", code->function,
                         code->file, error->message);

    /* A fault shows only to whoever waits next, and that must be somebody who knows the name. */
    r = queue_finish(queue, error);
    if (r < 0)
        return error_set(error, r, "the GPU faulted while it ran the kernel %s of %s: %s",
                         code->function, code->file, error->message);
    return 0;
}

static void free_routine(CudaRoutine *routine)
{
    UserKernel *kernel = CONTAINER_OF(routine, UserKernel, routine);

    user_module_release(kernel->module);
    pitched_free(&kernel->zeros);
    free(kernel);
}

static int prepare_zeros(Image *zeros, CUstream stream, Error *error)
{
    int r = pitched_allocate(zeros, &zeros_spec, stream, error);

    return r < 0 ? r
                 : CUDA_CALL(error, cuMemsetD8Async, (uintptr_t)zeros->planes[0].data, 0,
                             zeros->planes[0].row_bytes, stream);
}

int cuda_kernel_new(const Gpu *gpu, const Plan *plan, int pass, const Queue *queue,
                    CudaRoutine **ret, Error *error)
{
    const Code *code = plan_code(plan, pass);

    UserKernel *kernel = calloc(1, sizeof(UserKernel));
    if (!kernel)
        return error_oom(error);

    kernel->routine = (CudaRoutine){.run = run, .free = free_routine};
    *ret = &kernel->routine;

    int r = user_module_get(gpu, plan, code, &kernel->module, error);
    return r >= 0 && code->with[0] ? prepare_zeros(&kernel->zeros, queue->stream, error) : r;
}
