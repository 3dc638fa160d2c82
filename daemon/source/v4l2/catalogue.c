#include "source/v4l2/catalogue.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/macro.h"

FourccText fourcc_text(uint32_t fourcc)
{
    FourccText name = {{0}};

    for (int i = 0; i < 4; i++) {
        int letter = (int)(fourcc >> 8 * i) & 0x7f;

        name.text[i] = (char)(isgraph(letter) ? letter : 0);
    }
    if (fourcc >> 31)
        memcpy(strchr(name.text, '\0'), "_BE", sizeof("_BE"));
    return name;
}

const PixelFormat *fourcc_format(uint32_t fourcc)
{
    return fourcc == V4L2_PIX_FMT_JPEG ? &format_mjpg : format_from_fourcc(fourcc);
}

Catalogue catalogue_of(int fd, uint32_t capabilities)
{
    return (Catalogue){fd, capabilities & V4L2_CAP_VIDEO_CAPTURE
                               ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                               : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE};
}

bool catalogue_format(const Catalogue *catalogue, uint32_t index, uint32_t *ret)
{
    struct v4l2_fmtdesc entry = {.index = index, .type = catalogue->type};
    bool found =
        index < VIDEO_MAX_ENTRIES && video_ioctl(catalogue->fd, VIDIOC_ENUM_FMT, &entry) == 0;

    /* They follow the native ones, where a preloaded libv4l2 adds them. */
    *ret = entry.pixelformat;
    return found && !(entry.flags & V4L2_FMT_FLAG_EMULATED);
}

bool catalogue_size(const Catalogue *catalogue, uint32_t fourcc, uint32_t index,
                    struct v4l2_frmsizeenum *ret)
{
    *ret = (struct v4l2_frmsizeenum){.index = index, .pixel_format = fourcc};
    return index < VIDEO_MAX_ENTRIES &&
           video_ioctl(catalogue->fd, VIDIOC_ENUM_FRAMESIZES, ret) == 0;
}

bool catalogue_rate(const Catalogue *catalogue, uint32_t fourcc, FrameSize size, uint32_t index,
                    struct v4l2_frmivalenum *ret)
{
    *ret = (struct v4l2_frmivalenum){
        .index = index, .pixel_format = fourcc, .width = size.width, .height = size.height};
    return index < VIDEO_MAX_ENTRIES &&
           video_ioctl(catalogue->fd, VIDIOC_ENUM_FRAMEINTERVALS, ret) == 0;
}

bool catalogue_is_exotic(const Catalogue *catalogue)
{
    uint32_t fourcc, i = 0;

    for (; catalogue_format(catalogue, i, &fourcc); i++)
        if (fourcc_format(fourcc))
            return false;
    return i > 0;
}

static uint32_t nearest_side(uint32_t wanted, uint32_t low, uint32_t high, uint32_t step)
{
    uint32_t side = CLAMP(wanted, low, high);

    return side - (side - low) % MAX(step, 1);
}

FrameSize frame_size_within(const struct v4l2_frmsizeenum *entry, FrameSize wanted)
{
    const struct v4l2_frmsize_stepwise *range = &entry->stepwise;

    if (entry->type == V4L2_FRMSIZE_TYPE_DISCRETE)
        return entry->discrete;
    return (FrameSize){
        nearest_side(wanted.width, range->min_width, range->max_width, range->step_width),
        nearest_side(wanted.height, range->min_height, range->max_height, range->step_height),
    };
}

double frame_size_overlap(FrameSize a, FrameSize b)
{
    return (double)MIN(a.width, b.width) * MIN(a.height, b.height);
}

FrameSize catalogue_nearest_size(const Catalogue *catalogue, uint32_t fourcc, FrameSize wanted)
{
    struct v4l2_frmsizeenum entry;
    FrameSize nearest = wanted;
    double least = INFINITY;

    for (uint32_t i = 0; catalogue_size(catalogue, fourcc, i, &entry); i++) {
        FrameSize size = frame_size_within(&entry, wanted);
        double distance = (double)size.width * size.height - 2 * frame_size_overlap(size, wanted);

        if (distance < least) {
            least = distance;
            nearest = size;
        }
    }
    return nearest;
}

double catalogue_top_rate(const Catalogue *catalogue, uint32_t fourcc, FrameSize size)
{
    struct v4l2_frmivalenum entry;
    double top = 0;

    for (uint32_t i = 0; catalogue_rate(catalogue, fourcc, size, i, &entry); i++) {
        bool discrete = entry.type == V4L2_FRMIVAL_TYPE_DISCRETE;

        top = fmax(top, period_to_fps(discrete ? entry.discrete : entry.stepwise.min));
    }
    return top;
}
