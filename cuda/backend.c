#include "cuda/backend.h"

#include <string.h>

#include "base/words.h"
#include "cuda/compiler.h"
#include "cuda/jpeg-decoder.h"
#include "cuda/jpeg-encoder.h"
#include "cuda/pinned.h"
#include "cuda/pipeline.h"
#include "cuda/pitched.h"
#include "cuda/stream.h"
#include "cuda/user-source.h"

typedef struct CudaBackend {
    Backend backend;
    Gpu gpu;
    PinnedMemory pinned;
} CudaBackend;

static int new_pipeline(Backend *backend, const Plan *plan, Pipeline **ret, Error *error)
{
    return cuda_pipeline_new(&CONTAINER_OF(backend, CudaBackend, backend)->pinned, plan, ret,
                             error);
}

static int new_stream(Backend *backend, DeviceStream **ret, Error *error)
{
    return cuda_stream_new(&CONTAINER_OF(backend, CudaBackend, backend)->gpu, ret, error);
}

static int new_encoder(Backend *backend, DeviceEncoder **ret, Error *error)
{
    return cuda_encoder_new(&CONTAINER_OF(backend, CudaBackend, backend)->gpu, ret, error);
}

static int new_decoder(Backend *backend, DeviceDecoder **ret, Error *error)
{
    return cuda_decoder_new(&CONTAINER_OF(backend, CudaBackend, backend)->gpu,
                            backend->output_memory, ret, error);
}

static int allocate_link(ImageMemory *images, const ImageSpec *spec, Image *ret, Error *error)
{
    CudaBackend *cuda = CONTAINER_OF(images, CudaBackend, backend.link_images);
    _cleanup_(queue_done) Queue queue = {0};

    *ret = (Image){0};
    int r = gpu_enter(&cuda->gpu, error);
    if (r >= 0)
        r = queue_init(&queue, true, error);
    if (r >= 0)
        r = pitched_allocate(ret, spec, queue.stream, error);
    if (r >= 0)
        r = queue_finish(&queue, error);
    if (r < 0) {
        queue_drain(&queue);
        pitched_free(ret);
        return r;
    }

    ret->place = PLACE_PITCHED;
    backend_ref(&cuda->backend);
    return 0;
}

static void release_link(ImageMemory *images, Image *image)
{
    CudaBackend *cuda = CONTAINER_OF(images, CudaBackend, backend.link_images);

    gpu_enter_to_release(&cuda->gpu);
    pitched_free(image);
    backend_unref(&cuda->backend);
}

static void cuda_backend_free(CudaBackend *cuda)
{
    gpu_close(&cuda->gpu);
    free(cuda);
}

DEFINE_CLEANUP(CudaBackend *, cuda_backend_free)

static void free_backend(Backend *backend)
{
    cuda_backend_free(CONTAINER_OF(backend, CudaBackend, backend));
}

/* Returns an InPlace. */
static int choose_in_place(const Gpu *gpu, Error *error)
{
    const char *forced = getenv("CAMCHAIN_IN_PLACE");
    Words allowed = {0};

    if (!forced || !forced[0])
        return gpu_is_coherent(gpu) ? IN_PLACE_TIMED : IN_PLACE_NONE;
    for (int i = 0; in_place_names[i]; i++)
        if (strcmp(forced, in_place_names[i]) == 0)
            return i;

    words_add_all(&allowed, in_place_names);
    return error_unknown_word(error, 0, "CAMCHAIN_IN_PLACE", forced, &allowed);
}

int cuda_backend_new(Backend **ret, Error *error)
{
    _cleanup_(cuda_backend_freep) CudaBackend *cuda = calloc(1, sizeof(CudaBackend));
    if (!cuda)
        return error_oom(error);

    const Gpu *gpu = &cuda->gpu;
    int r = gpu_open(&cuda->gpu, error);
    if (r >= 0)
        r = compiler_load(error);
    if (r < 0)
        return r;

    int in_place = choose_in_place(gpu, error);
    if (in_place < 0)
        return in_place;

    pinned_memory_init(&cuda->pinned, gpu);
    cuda->backend = (Backend){
        .name = "cuda",
        .memory = &cuda->pinned.memory,
        .output_memory = cuda->pinned.memory.uncached ? &heap_memory : &cuda->pinned.memory,
        .in_place = in_place,
        .new_pipeline = new_pipeline,
        .new_stream = new_stream,
        .new_encoder = new_encoder,
        .new_decoder = new_decoder,
        .free = free_backend,
    };
    backend_init(&cuda->backend);
    cuda->backend.link_images = (ImageMemory){allocate_link, release_link};
    snprintf(cuda->backend.description, sizeof(cuda->backend.description), "%s, sm_%d, NVRTC %d.%d",
             gpu->name, gpu->architecture, compiler_version() / 1000,
             compiler_version() % 1000 / 10);

    *ret = &TAKE_PTR(cuda)->backend;
    return 0;
}

int cuda_check_kernels(const Plan *plan, Error *error)
{
    int r = compiler_load(error);

    for (int i = 0; r >= 0 && i < plan->n_passes; i++) {
        _cleanup_(binary_done) Binary binary = {0};

        if (plan->passes[i].stages[0].primitive == PRIMITIVE_KERNEL)
            r = user_source_compile(plan, plan_code(plan, i), FALLBACK_ARCHITECTURE, &binary,
                                    error);
    }
    return r;
}
