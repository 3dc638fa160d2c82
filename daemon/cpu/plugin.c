#include "cpu/routine.h"
#include "plugin/step.h"

typedef struct CpuPlugin {
    CpuRoutine routine;
    PluginStep *step;
} CpuPlugin;

static int run(CpuRoutine *routine, Pipeline *pipeline, int pass, _unused_ Pool *pool, Error *error)
{
    const CpuPlugin *plugin = CONTAINER_OF(routine, CpuPlugin, routine);
    const Stage *stage = pass_routine(&pipeline->plan->passes[pass]);

    int r = plugin_step_run(plugin->step, pipeline, pass, NULL, error);
    if (r == 0)
        image_copy(&pipeline->buffers[stage->buffer], &pipeline->buffers[stage->result]);
    return MIN(r, 0);
}

static void free_routine(CpuRoutine *routine)
{
    CpuPlugin *plugin = CONTAINER_OF(routine, CpuPlugin, routine);

    plugin_step_release(plugin->step);
    free(plugin);
}

int cpu_plugin_new(const Plan *plan, int pass, _unused_ int n_threads, CpuRoutine **ret,
                   Error *error)
{
    _cleanup_free_ CpuPlugin *plugin = calloc(1, sizeof(CpuPlugin));
    if (!plugin)
        return error_oom(error);

    int r = plugin_step_open(plan, pass, NULL, &plugin->step, error);
    if (r < 0)
        return r;

    plugin->routine = (CpuRoutine){run, free_routine};
    *ret = &TAKE_PTR(plugin)->routine;
    return 0;
}
