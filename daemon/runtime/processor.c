#include "runtime/processor.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

/* A failed compilation is costly to repeat. */
#define RETRY_MSEC 10000

static void forget_wish(Processor *processor)
{
    free(TAKE_PTR(processor->wanted));
    backend_unref(TAKE_PTR(processor->wanted_backend));
}

/* Gives the pipeline the wanted values, if that is all it lacks. */
static bool grant_wish(Processor *processor, Pipeline *pipeline)
{
    if (!pipeline || !processor->wanted || pipeline->backend != processor->wanted_backend ||
        !pipeline_retune(pipeline, processor->wanted))
        return false;

    forget_wish(processor);
    retry_succeeded(&processor->retry);
    return true;
}

static bool remembers_frames(const Plan *plan)
{
    for (int i = 0; i < plan->n_tables; i++)
        if (plan->tables[i].life == TABLE_MEMORY)
            return true;
    return false;
}

void processor_want(Processor *processor, Backend *backend, Plan *plan)
{
    const Pipeline *pipeline = processor->pipeline;

    if (pipeline &&
        !image_spec_equal(&pipeline->plan->buffers[BUFFER_INPUT], &plan->buffers[BUFFER_INPUT]))
        pipeline_free(TAKE_PTR(processor->pipeline));

    if (processor->refused && processor->pipeline && plan_same_code(plan, processor->refused))
        plan_take_code_versions(plan, processor->pipeline->plan);
    else
        free(TAKE_PTR(processor->refused));

    /* A camera that keeps coming back asks for the same again, which is no reason to hurry. */
    if (!processor->wanted || !plan_same_structure(processor->wanted, plan) ||
        processor->wanted_backend != backend)
        processor->retry.due = 0;

    forget_wish(processor);
    processor->wanted = plan;
    processor->wanted_backend = backend_ref(backend);

    bool forgets = processor->retired && remembers_frames(plan);
    bool granted = !forgets && grant_wish(processor, processor->pipeline);
    if (processor->retired && !granted)
        pipeline_free(TAKE_PTR(processor->pipeline));
    processor->retired = false;
}

void processor_retire(Processor *processor)
{
    processor->retired = true;
}

static int compile(void *userdata, Error *error)
{
    struct Build *build = userdata;

    return pipeline_new(build->backend, build->plan, &build->result, error);
}

static void build_done(struct Build *build)
{
    pipeline_free(build->result);
    backend_unref(build->backend);
    free(build->plan);
    *build = (struct Build){0};
}

static int start_build(Processor *processor, Error *error)
{
    struct Build *build = &processor->build;

    build->started = now_nsec();
    build->backend = backend_ref(processor->wanted_backend);
    build->plan = plan_copy(processor->wanted);

    int r = build->plan ? task_start(&build->task, compile, build, error) : error_oom(error);
    if (r < 0)
        build_done(build);
    return r;
}

/* Views come and go with viewers, which is no news. */
static bool has_same_views(const Pipeline *a, const Pipeline *b)
{
    return memcmp(a->plan->outputs, b->plan->outputs, sizeof(a->plan->outputs)) == 0;
}

/* Returns false where there is no earlier code to stay with. */
static bool keep_running_code(Processor *processor, const Error *error)
{
    if (!processor->pipeline ||
        !plan_take_code_versions(processor->wanted, processor->pipeline->plan))
        return false;

    free(processor->refused);
    processor->refused = TAKE_PTR(processor->build.plan);
    error_set(&processor->refusal, -ENOEXEC, "the old code runs on: %s", error->message);
    log_error("%s", processor->refusal.message);
    grant_wish(processor, processor->pipeline);
    return true;
}

/* What was built may no longer be wanted, and then neither its result nor its failure counts. */
static int finish_build(Processor *processor, Error *error)
{
    struct Build *build = &processor->build;
    bool still_wanted = processor->wanted && processor->wanted_backend == build->backend &&
                        plan_same_structure(processor->wanted, build->plan);

    int r = task_finish(&build->task, error);
    if (r == -ENOEXEC && still_wanted && keep_running_code(processor, error))
        r = 0;
    if (grant_wish(processor, build->result)) {
        if (processor->pipeline && has_same_views(processor->pipeline, build->result))
            log_info("the new chain is running");
        else if (processor->pipeline)
            pipeline_inherit(build->result, processor->pipeline);
        pipeline_free(processor->pipeline);
        processor->pipeline = TAKE_PTR(build->result);
    }
    build_done(build);
    return still_wanted || r == -ENOTRECOVERABLE ? r : 0;
}

int processor_fd(const Processor *processor)
{
    return task_fd(&processor->build.task);
}

int64_t processor_deadline(const Processor *processor)
{
    return processor->wanted_backend && !processor->build.task.running ? processor->retry.due
                                                                       : NEVER;
}

int processor_dispatch(Processor *processor, bool readable, Error *error)
{
    int r = readable ? finish_build(processor, error) : 0;

    if (r >= 0 && now_nsec() >= processor_deadline(processor))
        r = start_build(processor, error);
    if (r >= 0 || r == -ENOTRECOVERABLE)
        return r;

    error_set(error, r, "cannot prepare the chain%s: %s",
              processor->pipeline ? ", so the old one runs on" : "", error->message);
    retry_failed(&processor->retry, error, RETRY_MSEC);
    return 0;
}

const char *processor_problem(const Processor *processor)
{
    return retry_problem(&processor->retry)
               ?: processor->refused ? processor->refusal.message
                                     : NULL;
}

void processor_done(Processor *processor)
{
    Error unwanted;

    task_finish(&processor->build.task, &unwanted);
    build_done(&processor->build);
    forget_wish(processor);
    free(TAKE_PTR(processor->refused));
    pipeline_free(TAKE_PTR(processor->pipeline));
}
