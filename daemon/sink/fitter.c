#include "sink/fitter.h"

#include <string.h>

#include "cpu/cpu.h"

struct Fitter {
    Pipeline *unpack, *pack;
    ImageBuffer unpacked, scaled, packed;
};

static void scale_bgr(const Image *from, const Image *to)
{
    int from_width = from->spec.width, from_height = from->spec.height;
    int width = CLAMP(from_width * to->spec.height / from_height, 1, to->spec.width);
    int height = CLAMP(from_height * to->spec.width / from_width, 1, to->spec.height);
    size_t left = (size_t)(to->spec.width - width) / 2;
    size_t step = ((size_t)from_width << 16) / (size_t)width;

    for (int y = 0; y < height; y++) {
        const uint8_t *in = plane_row(&from->planes[0], (2 * y + 1) * from_height / (2 * height));
        uint8_t *out = plane_row(&to->planes[0], (to->spec.height - height) / 2 + y) + 3 * left;

        for (size_t x = 0; x < (size_t)width; x++)
            memcpy(out + 3 * x, in + 3 * ((x * step + step / 2) >> 16), 3);
    }
}

int fitter_new(const ImageSpec *from, const ImageSpec *to, Fitter **ret, Error *error)
{
    ImageSpec unpacked = {.format = &format_bgr3, .width = from->width, .height = from->height};
    ImageSpec scaled = {.format = &format_bgr3, .width = to->width, .height = to->height};

    _cleanup_(fitter_freep) Fitter *fitter = calloc(1, sizeof(*fitter));
    if (!fitter)
        return error_oom(error);

    int r = cpu_converter_new(from, &format_bgr3, &fitter->unpack, error);
    if (r >= 0)
        r = cpu_converter_new(&scaled, to->format, &fitter->pack, error);
    if (r >= 0)
        r = image_buffer_init(&fitter->unpacked, &heap_memory, &unpacked, 0, error);
    if (r >= 0)
        r = image_buffer_init(&fitter->scaled, &heap_memory, &scaled, 0, error);
    if (r >= 0)
        r = image_buffer_init(&fitter->packed, &heap_memory, to, 0, error);
    if (r < 0)
        return r;

    memset(fitter->scaled.image.planes[0].data, 0, fitter->scaled.size);
    *ret = TAKE_PTR(fitter);
    return 0;
}

void fitter_free(Fitter *fitter)
{
    if (!fitter)
        return;

    pipeline_free(fitter->unpack);
    pipeline_free(fitter->pack);
    image_buffer_done(&fitter->unpacked);
    image_buffer_done(&fitter->scaled);
    image_buffer_done(&fitter->packed);
    free(fitter);
}

int fitter_run(Fitter *fitter, const Image *image, const ImageBuffer **ret, Error *error)
{
    int r = pipeline_run(fitter->unpack, image, &fitter->unpacked.image, error);
    if (r < 0)
        return r;

    scale_bgr(&fitter->unpacked.image, &fitter->scaled.image);
    *ret = &fitter->packed;
    return pipeline_run(fitter->pack, &fitter->scaled.image, &fitter->packed.image, error);
}
