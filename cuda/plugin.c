#include "cuda/pitched.h"
#include "cuda/routine.h"
#include "cuda/stream.h"
#include "plugin/step.h"

typedef struct CudaPlugin {
    CudaRoutine routine;
    const Gpu *gpu;
    PluginStep *step;
} CudaPlugin;

static int run(CudaRoutine *routine, Pipeline *pipeline, int pass, const Queue *queue, Error *error)
{
    CudaPlugin *plugin = CONTAINER_OF(routine, CudaPlugin, routine);
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);
    CudaStream lent = cuda_stream_borrow(plugin->gpu, queue);

    int r = plugin_step_run(plugin->step, pipeline, pass, &lent.stream, error);
    if (r != 0)
        return MIN(r, 0);

    Image input = pipeline->buffers[stage->buffer];
    input.place = PLACE_DEVICE;
    return pitched_upload(&input, &pipeline->buffers[stage->result], 0, input.spec.height,
                          queue->stream, error);
}

static void free_routine(CudaRoutine *routine)
{
    CudaPlugin *plugin = CONTAINER_OF(routine, CudaPlugin, routine);

    plugin_step_release(plugin->step);
    free(plugin);
}

int cuda_plugin_new(const Gpu *gpu, const Plan *plan, int pass, const Queue *queue,
                    CudaRoutine **ret, Error *error)
{
    CudaStream lent = cuda_stream_borrow(gpu, queue);

    CudaPlugin *plugin = calloc(1, sizeof(CudaPlugin));
    if (!plugin)
        return error_oom(error);

    plugin->routine = (CudaRoutine){.run = run, .free = free_routine};
    plugin->gpu = gpu;
    *ret = &plugin->routine;
    return plugin_step_open(plan, pass, &lent.stream, &plugin->step, error);
}
