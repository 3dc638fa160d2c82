#include "media/image-buffer.h"

static int heap_allocate(HostMemory *memory, size_t size, void **ret, Error *error)
{
    (void)memory;
    return posix_memalign(ret, (size_t)sysconf(_SC_PAGESIZE), size) == 0 ? 0 : error_oom(error);
}

static void heap_release(HostMemory *memory, void *data)
{
    (void)memory;
    free(data);
}

HostMemory heap_memory = {.allocate = heap_allocate, .release = heap_release};

int image_buffer_init(ImageBuffer *frame, HostMemory *memory, const ImageSpec *spec, size_t stride,
                      Error *error)
{
    void *data;

    int r = image_spec_check(spec, stride, error);
    if (r < 0)
        return r;

    size_t size = image_size(spec, stride);
    r = memory->allocate(memory, size, &data, error);
    if (r < 0)
        return r;

    *frame = (ImageBuffer){.image = image_view(spec, data, stride), .size = size, .memory = memory};
    return 0;
}

int image_buffer_ensure(ImageBuffer *frame, HostMemory *memory, const ImageSpec *spec, Error *error)
{
    ImageBuffer replacement;

    if (frame->memory == memory && image_spec_equal(&frame->image.spec, spec))
        return 0;

    int r = image_buffer_init(&replacement, memory, spec, 0, error);
    if (r < 0)
        return r;

    image_buffer_done(frame);
    *frame = replacement;
    return 0;
}

void image_buffer_done(ImageBuffer *frame)
{
    if (frame->memory)
        frame->memory->release(frame->memory, frame->image.planes[0].data);
    *frame = (ImageBuffer){0};
}

int host_image_allocate(HostMemory *memory, const ImageSpec *spec, Image *ret, Error *error)
{
    ImageBuffer buffer;

    int r = image_buffer_init(&buffer, memory, spec, 0, error);
    if (r >= 0)
        *ret = buffer.image;
    return r;
}

static int allocate_heap_image(_unused_ ImageMemory *memory, const ImageSpec *spec, Image *ret,
                               Error *error)
{
    return host_image_allocate(&heap_memory, spec, ret, error);
}

static void release_heap_image(_unused_ ImageMemory *memory, Image *image)
{
    free(image->planes[0].data);
}

ImageMemory heap_images = {allocate_heap_image, release_heap_image};
