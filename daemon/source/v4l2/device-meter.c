#include <math.h>

#include "media/meter.h"
#include "source/v4l2/device.h"

#define FRAMES_PER_INSPECTION 30

void device_start_exposure(Device *device)
{
    Source *source = &device->source;
    const PixelFormat *format = source->spec.format;
    Error error;

    source->problems[PROBLEM_EXPOSURE][0] = '\0';
    if (device->settings->exposure != EXPOSURE_AUTO)
        return;

    int r =
        format_is_raw(format) || format == &format_grey
            ? exposure_start(&device->exposure, source->fd, device->settings, source->fps, &error)
            : error_set(&error, -EINVAL, "it is for raw and grey formats, not %s", format->name);
    if (r < 0)
        source_set_problem(source, PROBLEM_EXPOSURE, "exposure = \"auto\" has no effect: %s",
                           error.message);
}

static void steer_exposure(Device *device, Image image, Develop develop)
{
    Error error;

    /* The meter reads only raw formats, and GREY is one such without its mosaic. */
    if (image.spec.format == &format_grey) {
        image.spec.format = format_from_fourcc(V4L2_PIX_FMT_SRGGB8);
        develop = (Develop){.mono = true};
    }

    double black = develop_black(&develop, &image.spec);
    double white = develop_white(&develop, &image.spec);
    double brightness = (meter_read(&image, &develop).mean - black) / MAX(white - black, 1);
    double level = device->settings->exposure_target ?: DEFAULT_EXPOSURE_TARGET;
    double target = pow(level / UINT8_MAX, develop.gamma ?: 1);

    if (exposure_steer(&device->exposure, brightness, target, &error) < 0)
        source_set_problem(&device->source, PROBLEM_EXPOSURE, "auto exposure has stopped: %s",
                           error.message);
}

/* A dark frame fits with less than the true shift, so the likeliest one is named as well. */
static void warn_of_overflow(Device *device, const Image *image, const Develop *develop)
{
    const PixelFormat *format = image->spec.format;
    int shift = develop_shift(develop, &image->spec), least = shift;
    Develop trial = {.shift = {1, {shift}}};

    while (meter_read(image, &trial).overflows)
        trial.shift.values[0] = ++least;
    if (least == shift)
        return;

    device->overflowing_shift = shift;
    source_set_problem(
        &device->source, PROBLEM_SHIFT,
        "the samples do not fit the %d bits of %s with shift = %d, so the picture is too "
        "bright; they need at least %d: set shift = %d if they fill the top of their words",
        format->bits, format->name, shift, least, WORD_BITS - format->bits);
}

/* A shift that the config sets is left to it. */
static void inspect_samples(Device *device, Image *image, const Develop *develop)
{
    int shift = develop_shift(develop, &image->spec), found = meter_find_shift(image, develop);

    if (found == shift)
        return;

    if (found < 0) {
        warn_of_overflow(device, image, develop);
    } else if (!develop->shift.count) {
        device->source.spec.shift = image->spec.shift = found;
    } else {
        device->overflowing_shift = shift;
        source_set_problem(
            &device->source, PROBLEM_SHIFT,
            "the samples do not fit the %d bits of %s with shift = %d, so the picture is "
            "too %s; set shift = %d, or remove the setting",
            image->spec.format->bits, image->spec.format->name, shift,
            found > shift ? "bright" : "dark", found);
    }
}

void device_meter(Source *source, Frame *frame, const Develop *develop)
{
    Device *device = CONTAINER_OF(source, Device, source);
    Image *image = &frame->image;

    if (develop_shift(develop, &image->spec) != device->overflowing_shift &&
        device->frames_to_inspection-- == 0) {
        device->overflowing_shift = -1;
        source->problems[PROBLEM_SHIFT][0] = '\0';
        device->frames_to_inspection = FRAMES_PER_INSPECTION;
        inspect_samples(device, image, develop);
    }
    if (exposure_is_due(&device->exposure))
        steer_exposure(device, *image, *develop);
}
