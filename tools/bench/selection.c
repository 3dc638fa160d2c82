#include "selection.h"

#include "compiler/select.h"
#include "cuda/pipeline.h"
#include "thrust-select.h"

#define MAX_SETS 64

/* Waits as Thrust does, by spinning. */
static bool launch_and_wait(void *context, int set, CUstream stream)
{
    Pipeline **pipelines = context;
    Error error;

    must(cuda_pipeline_launch(pipelines[set], stream, &error), &error);
    must(CUDA_CALL(&error, cuStreamSynchronize, stream), &error);
    return true;
}

static void report_thrust(Pipeline *const *pipelines, int n_sets, const Results *results)
{
    const Pass *pass = &pipelines[0]->plan->passes[0];
    const uint8_t *pictures[MAX_SETS];

    for (int set = 0; set < n_sets; set++)
        pictures[set] = pipelines[set]->buffers[BUFFER_INPUT].planes[0].data;

    ThrustResult thrust = thrust_measure(&(ThrustTask){
        .pictures = pictures,
        .n_sets = n_sets,
        .pitch = (unsigned)pipelines[0]->buffers[BUFFER_INPUT].planes[0].pitch,
        .width = (unsigned)pass->width,
        .height = (unsigned)pass->height,
        .low = (unsigned)pass_selection(pass).low,
        .high = (unsigned)pass_selection(pass).high,
        .expected = results->points,
        .n_expected = (size_t)list_length_count(results->n_points),
    });
    printf("thrust\t%f\nthrust on device\t%f\n", thrust.to_host, thrust.on_device);
    printf("thrust calls\t%s\nversion\t%d.%d\n", thrust.calls, thrust.version / 100000,
           thrust.version / 100 % 1000);
    printf("agreement\t%d\nmin agreement\t1\n", thrust.agrees);
}

void report_selection(const Workload *workload)
{
    const Results *results = &workload->pipeline->results;
    int n_sets = CLAMP(device_sets_needed(workload->noise.size), 1, MAX_SETS);
    Pipeline *pipelines[MAX_SETS] = {0};
    Error error;

    must(pipeline_run(workload->pipeline, &workload->noise.image, &(Image){0}, &error), &error);
    printf("hardware\t%s\npoints\t%d\n", workload->backend->description, results->n_points.total);

    for (int set = 0; set < n_sets; set++) {
        pipelines[set] = workload_new_pipeline(workload);
        must(cuda_pipeline_upload(pipelines[set], &workload->noise.image, &error), &error);
    }
    printf("to host\t%f\n", device_time(launch_and_wait, pipelines, n_sets, true).usec);
    report_thrust(pipelines, n_sets, results);
    for (int set = 0; set < n_sets; set++)
        pipeline_free(pipelines[set]);
}
