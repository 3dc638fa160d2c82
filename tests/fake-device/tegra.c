/* What sets `tegra-video` apart, as its source in L4T 36.4 reads. */
#include <string.h>

#include "camera.h"

enum {
    SENSOR_MODE = 0x009a2008,
    GAIN,
    EXPOSURE,
    FRAME_RATE,
    BYPASS_MODE = 0x009a2064,
    PREFERRED_STRIDE = 0x009a206e,
};

bool is_tegra(const CameraState *state)
{
    return strcmp(state->driver, "tegra-video") == 0;
}

/* The hardware writes rows at multiples of 64, whatever the driver reports. */
void tegra_adjust_mode(CameraState *state, Mode *mode)
{
    if (!is_tegra(state))
        return;

    mode->stride = (uint32_t)control_value(state, PREFERRED_STRIDE) ?: mode->stride;
    mode->real_stride = ROUND_UP(mode->stride, 64);
}

/* Returns the mode that gives the format. `sensor_mode` picks the sensor's mode if it names one.
 * A request for any other size then gets mode 0's, which the sensor does not send. */
uint32_t tegra_try_format(CameraState *state, const struct v4l2_pix_format *wanted,
                          uint32_t nearest)
{
    int64_t chosen = control_value(state, SENSOR_MODE);

    state->sensor_mode = nearest;
    if (!is_tegra(state) || state->ignores_sensor_mode || !find_control(state, SENSOR_MODE) ||
        chosen >= state->n_modes)
        return nearest;

    const Mode *mode = &state->modes[chosen];
    state->sensor_mode = (uint32_t)chosen;
    return mode->width == wanted->width && mode->height == wanted->height ? state->sensor_mode : 0;
}

/* At S_FMT and at STREAMON, but not when `sensor_mode` is set. */
void tegra_load_ranges(CameraState *state)
{
    const Range *ranges = state->modes[state->sensor_mode].ranges;

    for (const Range *range = ranges; range < ranges + MAX_RANGES && range->id; range++) {
        FakeControl *control = find_control(state, (uint32_t)range->id);

        control->minimum = range->minimum;
        control->maximum = range->maximum;
        control->default_value = range->default_value;
        control->value =
            CLAMP(control->value, control->minimum, tegra_advertised_maximum(state, control));
    }
}

static bool has_marker(const CameraState *state, const FakeControl *control)
{
    return is_tegra(state) && !state->lacks_marker &&
           (control->id == GAIN || control->id == EXPOSURE);
}

int64_t tegra_advertised_maximum(const CameraState *state, const FakeControl *control)
{
    return control->maximum + has_marker(state, control);
}

/* The control takes this value, and the sensor is not told. It is mode 0's in every mode. */
bool tegra_is_marker(const CameraState *state, const FakeControl *control, int64_t value)
{
    const Range *ranges = state->modes[0].ranges;

    for (const Range *range = ranges; range < ranges + MAX_RANGES; range++)
        if (range->id == control->id)
            return has_marker(state, control) && value == range->maximum + 1;
    return false;
}

/* Starting a stream overwrites the sensor's registers, while the controls keep their values. */
void tegra_load_mode(CameraState *state)
{
    tegra_load_ranges(state);
    for (uint32_t id = GAIN; is_tegra(state) && id <= FRAME_RATE; id++) {
        FakeControl *control = find_control(state, id);

        if (control)
            control->applied = control->default_value;
    }
}

/* Frames go to the ISP, or have another size than the buffers. */
bool tegra_withholds_frames(CameraState *state)
{
    return is_tegra(state) &&
           (control_value(state, BYPASS_MODE) || state->sensor_mode != state->mode);
}
