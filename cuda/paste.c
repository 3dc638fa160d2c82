#include "cuda/generate.h"
#include "cuda/pitched.h"
#include "cuda/routine.h"
#include "cuda/shared-module.h"

typedef struct CudaPaste {
    CudaRoutine routine;
    SharedModule *module;
    CUfunction function;
} CudaPaste;

static Paste describe(const Stage *stage, const Image *picture)
{
    const PixelFormat *format = picture->spec.format;
    const int32_t *k = stage->values;
    Paste paste = {
        .step = format->components[0].step,
        .channels = stage_channels(stage),
        .x = k[PASTE_X],
        .y = k[PASTE_Y],
        .width = picture->spec.width,
        .height = picture->spec.height,
        .left = k[PASTE_CELL_LEFT],
        .top = k[PASTE_CELL_TOP],
        .right = k[PASTE_CELL_RIGHT],
        .bottom = k[PASTE_CELL_BOTTOM],
    };

    for (int c = 0; c < paste.channels; c++) {
        const Component *component = &format->components[c % format_components(format)];

        paste.picture.data[c] = picture->planes[component->plane].data + component->offset;
        paste.picture.pitch[c] = (unsigned)picture->planes[component->plane].pitch;
    }
    return paste;
}

static int run(CudaRoutine *routine, Pipeline *pipeline, int pass, const Queue *queue, Error *error)
{
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);
    Paste paste = describe(stage, &pipeline->buffers[stage->buffer]);
    DeviceImage canvas = device_image(&pipeline->buffers[stage->result]);
    int n_words = DIV_ROUND_UP(paste.right, PASTE_SPAN) - paste.left / PASTE_SPAN;
    void *arguments[] = {&paste, &canvas};

    return CUDA_CALL(error, cuLaunchKernel, CONTAINER_OF(routine, CudaPaste, routine)->function,
                     DIV_ROUND_UP(n_words, PASTE_THREADS), paste.bottom - paste.top, 1,
                     PASTE_THREADS, 1, 1, 0, queue->stream, arguments, NULL);
}

static void free_routine(CudaRoutine *routine)
{
    CudaPaste *paste = CONTAINER_OF(routine, CudaPaste, routine);

    shared_module_release(paste->module);
    free(paste);
}

int cuda_paste_new(const Gpu *gpu, _unused_ const Plan *plan, _unused_ int pass,
                   _unused_ const Queue *queue, CudaRoutine **ret, Error *error)
{
    CudaPaste *paste = calloc(1, sizeof(CudaPaste));
    if (!paste)
        return error_oom(error);

    paste->routine = (CudaRoutine){.run = run, .free = free_routine};
    *ret = &paste->routine;

    int r = shared_module_acquire(gpu, ROUTINE_SOURCE("paste"), &paste->module, error);
    return r < 0 ? r
                 : CUDA_CALL(error, cuModuleGetFunction, &paste->function,
                             shared_module_handle(paste->module), KERNEL_NAME);
}
