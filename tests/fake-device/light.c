#include <math.h>
#include <string.h>

#include "camera.h"

static double applied(const FakeControl *control)
{
    return (double)__atomic_load_n(&control->applied, __ATOMIC_SEQ_CST);
}

static double present_factor(CameraState *state)
{
    const Light *light = &state->light;
    const FakeControl *exposure = find_control(state, light->exposure),
                      *gain = find_control(state, light->gain);
    double factor = 1, row_time = MAX(light->row_time, 1);

    if (exposure)
        factor *= MAX(floor(applied(exposure) / row_time), 1) * row_time;
    if (gain)
        factor *= light->decibels > 0 ? pow(10, applied(gain) * light->decibels / 20)
                                      : applied(gain) / (double)gain->minimum;
    return factor;
}

static double delayed_factor(Camera *camera)
{
    uint32_t frame = (uint32_t)camera->state->captured;

    camera->factors[frame % MAX_DELAY] = present_factor(camera->state);
    return camera->factors[(frame - camera->state->light.delay) % MAX_DELAY]
               ?: camera->factors[frame % MAX_DELAY];
}

void shine(Camera *camera, uint8_t *frame)
{
    const Light *light = &camera->state->light;
    const Mode *mode = &camera->mode;
    size_t sample_bytes = tight_stride(mode->fourcc, 1);

    if (light->scale <= 0)
        return;

    double factor = light->scale * delayed_factor(camera);
    for (size_t y = 0; y < mode->height; y++)
        for (size_t x = 0; x < mode->width; x++) {
            uint8_t *place = frame + y * mode->real_stride + x * sample_bytes;
            uint32_t sample = 0;

            memcpy(&sample, place, sample_bytes);
            sample = (uint32_t)lround(MIN(sample * factor, light->ceiling)) << light->shift;
            memcpy(place, &sample, sample_bytes);
        }
}
