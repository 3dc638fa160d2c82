/* A step and a source that are built against the released header, and use all of its structs. */
#include <camchain/plugin.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* From the driver that camchain has loaded, so that building needs no CUDA toolkit. */
static void *driver(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

static int set_on_device(void *data, int level, size_t size, CamchainStream stream)
{
    int (*set)(void *, uint8_t, size_t, CamchainStream) = driver("cuMemsetD8Async");

    return set(data, (uint8_t)level, size, stream);
}

static uint8_t *row(const CamchainImage *image, int y)
{
    return (uint8_t *)image->data + (size_t)y * image->pitch;
}

static int step_open(const CamchainStepCall *call, void **state)
{
    if (strcmp(call->argument, "refuse") == 0)
        return camchain_fail(call->error, "refused as asked");
    fprintf(stderr, "step opens for %s with %s, %s to %s\n", call->camera, call->argument,
            call->input->format, call->output->format);
    *state = calloc(1, sizeof(int));
    return CAMCHAIN_OK;
}

/* On the host, a pixel is the sum of the input, `add` and the other camera's first pixel. On the
 * GPU it is `add` plus its row. */
static int step_process(void *state, const CamchainStepCall *call)
{
    const CamchainImage *input = call->input;
    int add = (int)camchain_parameter(call->parameters, "add", 0);
    int *frames = state;

    for (int y = 0; y < input->height; y++) {
        uint8_t *to = row(call->output, y);

        if (call->memory == CAMCHAIN_MEMORY_HOST)
            for (int x = 0; x < input->width; x++)
                to[x] =
                    (uint8_t)(row(input, y)[x] + add + (call->other ? *row(call->other, 0) : 0));
        else if (set_on_device(to, add + y, (size_t)input->width, call->stream) != 0)
            return camchain_fail(call->error, "cannot write a row");
    }

    double shape[] = {input->width, input->height, input->pixel_size};

    if (call->publish_number(call, "frames", ++*frames) != CAMCHAIN_OK)
        return CAMCHAIN_FAILED;
    return call->publish_list(call, "shape", shape, 3);
}

static void step_close(void *state)
{
    free(state);
    fputs("step closes\n", stderr);
}

const CamchainStep *camchain_step(void)
{
    static const CamchainStep step = {
        .struct_size = sizeof(step),
        .abi_version = CAMCHAIN_ABI_VERSION,
        .memories = CAMCHAIN_MEMORY_HOST | CAMCHAIN_MEMORY_DEVICE,
        .open = step_open,
        .process = step_process,
        .close = step_close,
    };

    return &step;
}

#define PITCH 256

/* Grey frames whose level is the row times the argument. */
static int source_open(CamchainSourceSetup *setup, void **state)
{
    int (*allocate)(void **, size_t) = driver("cuMemAlloc_v2");
    int slope = (int)strtol(setup->argument, NULL, 10);

    if (setup->width > PITCH || allocate(state, (size_t)PITCH * (size_t)setup->height) != 0)
        return camchain_fail(setup->error, "cannot allocate a frame");
    for (int y = 0; y < setup->height; y++)
        set_on_device((uint8_t *)*state + (size_t)y * PITCH, y * slope, PITCH, setup->stream);
    fprintf(stderr, "source opens for %s at %g fps\n", setup->camera, setup->fps);
    setup->format = "GREY";
    setup->fd = -1;
    return CAMCHAIN_OK;
}

static int source_acquire(void *state, CamchainSourceFrame *frame)
{
    frame->memory = CAMCHAIN_MEMORY_DEVICE;
    frame->planes[0] = state;
    frame->pitches[0] = PITCH;
    return CAMCHAIN_OK;
}

static void source_release(void *state)
{
    (void)state;
    fputs("source gets its frame back\n", stderr);
}

static void source_close(void *state)
{
    int (*release)(void *) = driver("cuMemFree_v2");

    release(state);
}

const CamchainSource *camchain_source(void)
{
    static const CamchainSource source = {
        .struct_size = sizeof(source),
        .abi_version = CAMCHAIN_ABI_VERSION,
        .open = source_open,
        .acquire = source_acquire,
        .release = source_release,
        .close = source_close,
    };

    return &source;
}
