#include "source/v4l2/device-tegra.h"

#include <math.h>
#include <string.h>

#define USUAL_RATE_UNIT 1e6

bool tegra_drives(const struct v4l2_capability *node)
{
    return video_has_driver(node, "tegra-video");
}

/* The bus names the capture unit itself, also in a container that hides the device tree. */
int tegra_shift(const struct v4l2_capability *node, const PixelFormat *format)
{
    static const struct {
        const char *bus;
        int bits; /* that samples are widened to */
    } older_units[] = {
        {"platform:54080000.vi", 0},  /* Nano, TX1 */
        {"platform:15700000.vi", 14}, /* TX2 */
    };
    int bits = WORD_BITS;

    for (size_t i = 0; i < ELEMENTSOF(older_units); i++)
        if (!strncmp((const char *)node->bus_info, older_units[i].bus, strlen(older_units[i].bus)))
            bits = older_units[i].bits;
    return format->sample == SAMPLE_WORD ? MAX(bits - format->bits, 0) : 0;
}

static bool is_configured(const Device *device, const Control *control)
{
    return source_settings_find_control(device->settings, control->name);
}

/* Finds a control that the driver has and the config leaves alone. */
static bool find_free(const Device *device, uint32_t id, Control *ret, int64_t *ret_value)
{
    return control_find(device->source.fd, id, ret) >= 0 && !is_configured(device, ret) &&
           control_get(device->source.fd, ret, ret_value) >= 0;
}

/* In bypass mode the frames go to the ISP, and queued buffers stay empty. */
static void leave_bypass_mode(Device *device)
{
    Control control;
    int64_t value, off = 0;

    if (!find_free(device, TEGRA_CID_BYPASS_MODE, &control, &value) || value == off)
        return;

    int r = control_set(device->source.fd, &control, &off);
    if (r < 0)
        source_warn(&device->source, "cannot turn bypass_mode off, so no frames may come: %s",
                    strerror(-r));
}

/* The modes are numbered as their sizes are listed. */
static bool find_mode_size(const Device *device, uint32_t fourcc, int64_t mode, FrameSize *ret)
{
    struct v4l2_frmsizeenum entry;

    if (!catalogue_size(&device->catalogue, fourcc, (uint32_t)mode, &entry) ||
        entry.type != V4L2_FRMSIZE_TYPE_DISCRETE)
        return false;

    *ret = entry.discrete;
    return true;
}

static bool mode_has_size(const Device *device, uint32_t fourcc, int64_t mode, FrameSize wanted)
{
    FrameSize size;

    return find_mode_size(device, fourcc, mode, &size) && frame_size_equal(size, wanted);
}

void tegra_find_present_size(const Device *device, uint32_t fourcc, FrameSize *size)
{
    Control control;
    int64_t mode;

    if (control_find(device->source.fd, TEGRA_CID_SENSOR_MODE, &control) >= 0 &&
        control_get(device->source.fd, &control, &mode) >= 0)
        find_mode_size(device, fourcc, mode, size);
}

/* For most sensors, `sensor_mode` alone picks the mode. S_FMT answers a request for any other size
 * with mode 0's, whatever the sensor then sends, so the two must agree beforehand. */
FrameSize tegra_select_mode(Device *device, uint32_t fourcc, FrameSize wanted)
{
    FrameSize size = catalogue_nearest_size(&device->catalogue, fourcc, wanted);
    int fd = device->source.fd;
    Control control;
    int64_t mode;

    if (control_find(fd, TEGRA_CID_SENSOR_MODE, &control) < 0 ||
        control_get(fd, &control, &mode) < 0 || mode_has_size(device, fourcc, mode, size))
        return size;
    if (is_configured(device, &control)) {
        find_mode_size(device, fourcc, mode, &size);
        return size;
    }

    /* A failure shows as another size than was asked for. */
    for (mode = 0; mode <= control_last_entry(&control); mode++)
        if (mode_has_size(device, fourcc, mode, size)) {
            control_set(fd, &control, &mode);
            break;
        }
    return size;
}

/* The hardware writes rows at multiples of 64 bytes, whatever the driver reports. The control
 * outlives its user, so a narrower mode may have left too small a stride. */
static bool align_stride(const Device *device, const DriverFormat *given)
{
    const PixelFormat *format = fourcc_format(given->pixelformat);
    int64_t stride = device->settings->stride, reported = given->plane_fmt[0].bytesperline, old;
    Control control;

    if (!format || !find_free(device, TEGRA_CID_PREFERRED_STRIDE, &control, &old))
        return false;

    int64_t tight = (int64_t)format_row_bytes(format, 0, (int)given->width);
    stride = stride ?: ROUND_UP(MAX(tight, reported), TEGRA_ROW_UNIT);
    return stride != reported && control_set(device->source.fd, &control, &stride) >= 0;
}

bool tegra_prepare(Device *device, const DriverFormat *given)
{
    leave_bypass_mode(device);
    return align_stride(device, given);
}

static double listed_rate(const Device *device)
{
    const ImageSpec *spec = &device->source.spec;

    return catalogue_top_rate(&device->catalogue, device->fourcc,
                              (FrameSize){(uint32_t)spec->width, (uint32_t)spec->height});
}

double tegra_expected_rate(const Device *device)
{
    Control control;

    if (control_find(device->source.fd, TEGRA_CID_FRAME_RATE, &control) < 0)
        return 0;

    double wanted = device->settings->fps, top = listed_rate(device) ?: wanted ?: DEFAULT_FPS;
    return MIN(wanted ?: top, top);
}

/* The control's value for 1 fps is a power of ten that the sensor's device tree sets. */
static double rate_unit(const Device *device, const Control *rate)
{
    double top = listed_rate(device), maximum = (double)rate->query.maximum;

    return top > 0 && maximum > 0 ? pow(10, round(log10(maximum / top))) : USUAL_RATE_UNIT;
}

static void set_rate(Device *device)
{
    Source *source = &device->source;
    Control rate;
    int64_t value;

    if (control_find(source->fd, TEGRA_CID_FRAME_RATE, &rate) < 0 ||
        control_get(source->fd, &rate, &value) < 0)
        return;

    double unit = rate_unit(device, &rate);
    if (!is_configured(device, &rate))
        value = llround(device->settings->fps * unit) ?: rate.query.default_value;

    int r = control_rewrite(source->fd, &rate, &value);
    if (r < 0) {
        source_warn(source, "cannot set the control %s: %s", rate.name, strerror(-r));
        return;
    }
    source->fps = (double)value / unit;
    device_check_rate(device);
}

/* STREAMON loads the mode's own rate, exposure and gain into the sensor without a word to the
 * controls, so a value that a control holds already must be written too. The rate limits the
 * exposure, and so comes first. */
void tegra_set_rate(Device *device)
{
    static const uint32_t overwritten[] = {TEGRA_CID_EXPOSURE, TEGRA_CID_GAIN};
    int fd = device->source.fd;

    set_rate(device);
    for (size_t i = 0; i < ELEMENTSOF(overwritten); i++) {
        Control control;
        int64_t value;

        if (control_find(fd, overwritten[i], &control) >= 0 && is_configured(device, &control) &&
            control_get(fd, &control, &value) >= 0)
            control_rewrite(fd, &control, &value);
    }
}

void tegra_start(Device *device)
{
    device_set_values(device);
    tegra_set_rate(device);
}
