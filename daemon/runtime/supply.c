#include "runtime/supply.h"

#include "compiler/privacy.h"

typedef struct Outlet Outlet;

static const PixelFormat *const formats[N_SUPPLY_FORMATS] = {&format_grey, &format_bgr3,
                                                             &format_grayf32};

void supply_reconfigure(Supply *supply)
{
    for (int i = 0; i < N_SUPPLY_FORMATS; i++)
        supply->outlets[i].planned = false;
}

void supply_discard(Supply *supply)
{
    for (Outlet *outlet = supply->outlets; outlet < supply->outlets + N_SUPPLY_FORMATS; outlet++)
        if (outlet->tap) {
            tap_flush(outlet->tap);
            processor_retire(&outlet->processor);
        }
}

static void outlet_done(Outlet *outlet)
{
    tap_close(outlet->tap);
    processor_done(&outlet->processor);
    *outlet = (Outlet){0};
}

/* The camera's own frames go on. */
static int survive(Outlet *outlet, int code, Error *error)
{
    if (code >= 0 || code == -ENOTRECOVERABLE)
        return code;

    error_set(error, code, "cannot hand frames to another camera: %s", error->message);
    retry_failed(&outlet->processor.retry, error, 0);
    return 0;
}

static int plan_outlet(Outlet *outlet, const Chain *chain, const ImageSpec *input,
                       const PixelFormat *format, Backend *backend, Error *error)
{
    Chain patched;
    Plan *plan;

    if (outlet->planned && image_spec_equal(&outlet->input, input))
        return 0;

    outlet->planned = false;
    int r = privacy_source_chain(chain, (Size){input->width, input->height}, &patched, error);
    if (r >= 0)
        r = plan_build(&patched, input, format, &plan, error);
    if (r < 0)
        return r;

    processor_want(&outlet->processor, backend, plan);
    outlet->planned = true;
    outlet->input = *input;
    return 0;
}

int supply_tend(Supply *supply, const Chain *chain, const ImageSpec *input, Backend *backend,
                Error *error)
{
    int r = 0;

    for (int i = 0; r >= 0 && i < N_SUPPLY_FORMATS; i++) {
        Outlet *outlet = &supply->outlets[i];
        const Task *build = &outlet->processor.build.task;
        bool wanted = tap_is_wanted(chain->camera, formats[i]);

        if (wanted && !outlet->tap)
            outlet->tap = tap_open(chain->camera, formats[i]);
        if (!wanted && outlet->tap && !build->running)
            outlet_done(outlet);
        if (outlet->tap && input)
            r = survive(outlet, plan_outlet(outlet, chain, input, formats[i], backend, error),
                        error);
        if (outlet->tap && r >= 0)
            r = processor_dispatch(&outlet->processor, build->running && task_wait(build, 0),
                                   error);
    }
    return r;
}

static int fill(TapFrame *frame, Pipeline *pipeline, const Image *image, Error *error)
{
    Backend *backend = pipeline->backend;

    if (frame->backend != backend) {
        image_buffer_done(&frame->frame);
        backend_unref(frame->backend);
        frame->backend = backend_ref(backend);
    }

    int r = image_buffer_ensure(&frame->frame, backend->output_memory, pipeline_output(pipeline),
                                error);
    return r < 0 ? r : pipeline_run(pipeline, image, &frame->frame.image, error);
}

static int outlet_offer(Outlet *outlet, const Image *image, int64_t captured, Error *error)
{
    Pipeline *pipeline = outlet->processor.pipeline;

    if (!pipeline || !outlet->planned || !image_spec_equal(&outlet->input, &image->spec))
        return 0;

    TapFrame *frame = tap_claim(outlet->tap);
    if (!frame)
        return 0;

    int r = fill(frame, pipeline, image, error);
    tap_publish(outlet->tap, frame, r < 0 ? 0 : captured);
    return survive(outlet, r, error);
}

int supply_offer(Supply *supply, const Image *image, int64_t captured, Error *error)
{
    int r = 0;

    for (int i = 0; r >= 0 && i < N_SUPPLY_FORMATS; i++)
        r = outlet_offer(&supply->outlets[i], image, captured, error);
    return r;
}

void supply_done(Supply *supply)
{
    for (int i = 0; i < N_SUPPLY_FORMATS; i++)
        outlet_done(&supply->outlets[i]);
}
