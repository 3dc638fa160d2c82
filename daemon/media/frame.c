#include "media/frame.h"

#include <pthread.h>

/* A pool frees the frames that come back beyond these. */
#define MIN_SPARE_FRAMES 2
#define MAX_SPARE_BYTES (32 << 20)

typedef struct PooledFrame {
    Frame frame;
    FramePool *pool;
    struct PooledFrame *next;
    ImageMemory *memory; /* of `image`, or NULL */
    Image image;
    size_t most_bytes; /* that `frame.bytes` has held, and so takes up */
} PooledFrame;

struct FramePool {
    pthread_mutex_t lock;
    PooledFrame *spares;
    int n_spares, n_held;
    size_t spare_bytes;
    bool closed;
};

Frame *frame_ref(Frame *frame)
{
    if (frame)
        atomic_fetch_add(&frame->n_refs, 1);
    return frame;
}

void frame_unref(Frame *frame)
{
    if (frame && atomic_fetch_sub(&frame->n_refs, 1) == 1)
        frame->release(frame);
}

static void release_image(PooledFrame *pooled)
{
    if (pooled->memory)
        pooled->memory->release(pooled->memory, &pooled->image);
    pooled->memory = NULL;
    pooled->image = (Image){0};
}

static void destroy_frame(PooledFrame *pooled)
{
    release_image(pooled);
    buffer_done(&pooled->frame.bytes);
    if (pooled->frame.results)
        results_copy_done(pooled->frame.results);
    free(pooled->frame.results);
    free(pooled);
}

static void return_frame(Frame *frame)
{
    PooledFrame *pooled = CONTAINER_OF(frame, PooledFrame, frame);
    FramePool *pool = pooled->pool;

    pooled->most_bytes = MAX(pooled->most_bytes, frame->bytes.size);

    pthread_mutex_lock(&pool->lock);
    bool kept = !pool->closed && (pool->n_spares < MIN_SPARE_FRAMES ||
                                  pool->spare_bytes + pooled->most_bytes <= MAX_SPARE_BYTES);
    if (kept) {
        pooled->next = pool->spares;
        pool->spares = pooled;
        pool->n_spares++;
        pool->spare_bytes += pooled->most_bytes;
    }
    bool is_last = --pool->n_held == 0 && pool->closed;
    pthread_mutex_unlock(&pool->lock);

    if (!kept)
        destroy_frame(pooled);
    if (is_last)
        free(pool);
}

FramePool *frame_pool_new(void)
{
    FramePool *pool = malloc(sizeof(*pool));

    if (pool)
        *pool = (FramePool){.lock = PTHREAD_MUTEX_INITIALIZER};
    return pool;
}

void frame_pool_free(FramePool *pool)
{
    if (!pool)
        return;

    pthread_mutex_lock(&pool->lock);
    PooledFrame *spares = pool->spares;
    bool is_unused = pool->n_held == 0;
    pool->closed = true;
    pthread_mutex_unlock(&pool->lock);

    for (PooledFrame *next; spares; spares = next) {
        next = spares->next;
        destroy_frame(spares);
    }
    if (is_unused)
        free(pool);
}

static PooledFrame *take_frame(FramePool *pool)
{
    pthread_mutex_lock(&pool->lock);
    PooledFrame *pooled = pool->spares ?: calloc(1, sizeof(*pooled));
    if (pool->spares) {
        pool->spares = pooled->next;
        pool->n_spares--;
        pool->spare_bytes -= pooled->most_bytes;
    }
    pool->n_held += pooled != NULL;
    pthread_mutex_unlock(&pool->lock);
    return pooled;
}

int frame_pool_get(FramePool *pool, ImageMemory *memory, const ImageSpec *spec, Frame **ret,
                   Error *error)
{
    PooledFrame *pooled = take_frame(pool);
    if (!pooled)
        return error_oom(error);

    _cleanup_(frame_unrefp) Frame *frame = &pooled->frame;
    pooled->pool = pool;
    frame->release = return_frame;
    frame->stamp = (FrameStamp){0};
    frame->bytes.size = 0;
    atomic_store(&frame->n_refs, 1);

    if (spec && (pooled->memory != memory || !image_spec_equal(&pooled->image.spec, spec))) {
        release_image(pooled);

        int r = memory->allocate(memory, spec, &pooled->image, error);
        if (r < 0)
            return r;
        pooled->memory = memory;
    }
    frame->image = spec ? pooled->image : (Image){0};
    *ret = TAKE_PTR(frame);
    return 0;
}

ImageMemory *frame_memory(const Frame *frame)
{
    return CONTAINER_OF(frame, PooledFrame, frame)->memory;
}

int frame_set_results(Frame *frame, const Results *results, Error *error)
{
    if (!frame->results)
        frame->results = calloc(1, sizeof(*frame->results));
    return frame->results ? results_copy(frame->results, results, error) : error_oom(error);
}
