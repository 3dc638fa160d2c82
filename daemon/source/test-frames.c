#include "source/test-frames.h"

#include "cpu/cpu.h"
#include "source/scene.h"

#define SECONDS_APART 0.25

/* Changes the low four bits, by a linear congruential generator. */
static void add_noise(const ImageBuffer *frame, uint32_t state)
{
    uint8_t *bytes = frame->image.planes[0].data;

    for (size_t i = 0; i < frame->size; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] ^= (uint8_t)(state >> 28);
    }
}

int test_frame_draw(const Image *image, int number, Error *error)
{
    const Scene *scene = &scenes[PATTERN_BALLS];
    ImageSpec drawn = {
        .format = &format_bgr3, .width = image->spec.width, .height = image->spec.height};
    _cleanup_(pipeline_freep) Pipeline *converter = NULL;
    _cleanup_(image_buffer_done) ImageBuffer canvas = {0};

    int r = image_buffer_init(&canvas, &heap_memory, &drawn, 0, error);
    if (r >= 0)
        r = cpu_converter_new(&drawn, image->spec.format, &converter, error);
    if (r < 0)
        return r;

    scene->draw_backdrop(&canvas.image);
    scene->draw_actors(&canvas.image, number * SECONDS_APART);
    add_noise(&canvas, (uint32_t)number);
    return pipeline_run(converter, &canvas.image, image, error);
}
