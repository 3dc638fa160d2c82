/* The driver of an HDMI or SDI input never changes its timings by itself. It reports those of the
 * signal, and its user has to set them. */
#include "source/v4l2/device.h"

static bool same_timings(const struct v4l2_bt_timings *a, const struct v4l2_bt_timings *b)
{
    /* The clock is measured, so it wavers. */
    return a->width == b->width && a->height == b->height && a->interlaced == b->interlaced &&
           MAX(a->pixelclock, b->pixelclock) - MIN(a->pixelclock, b->pixelclock) <=
               a->pixelclock / 100;
}

/* False also while there is no signal. */
static bool find_new_timings(const Device *device, struct v4l2_dv_timings *ret)
{
    *ret = (struct v4l2_dv_timings){0};
    return device_ioctl(device, VIDIOC_QUERY_DV_TIMINGS, ret) >= 0 &&
           !same_timings(&ret->bt, &device->timings.bt);
}

int device_follow_signal(Device *device, Error *error)
{
    struct v4l2_event_subscription changes = {.type = V4L2_EVENT_SOURCE_CHANGE};
    struct v4l2_dv_timings found;

    if (device_ioctl(device, VIDIOC_G_DV_TIMINGS, &device->timings) < 0)
        return 0;

    /* Events go by the number of the input, which is 0 for a driver that does not say. */
    device_ioctl(device, VIDIOC_G_INPUT, &changes.id);
    device->source.has_events = device_ioctl(device, VIDIOC_SUBSCRIBE_EVENT, &changes) >= 0;
    if (!find_new_timings(device, &found))
        return 0;

    device->timings = found;
    int r = device_ioctl(device, VIDIOC_S_DV_TIMINGS, &found);
    if (r == -EBUSY)
        return device_error(device, r, "set the timings of", error);
    if (r < 0)
        source_warn(&device->source, "the driver does not take the timings of its %ux%u signal: %s",
                    device->timings.bt.width, device->timings.bt.height, strerror(-r));
    return 0;
}

int device_check_signal(const Device *device, Error *error)
{
    struct v4l2_event event = {0};
    struct v4l2_dv_timings found;

    if (!device->source.has_events || device_ioctl(device, VIDIOC_DQEVENT, &event) < 0 ||
        !find_new_timings(device, &found))
        return 0;
    return error_set(error, -ESTALE, "the signal at %s has changed to %ux%u", device->source.name,
                     found.bt.width, found.bt.height);
}
