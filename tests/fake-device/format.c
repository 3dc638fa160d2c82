/* The fake camera's format, through the single-planar API or the multi-planar one. */
#include <errno.h>

#include "camera.h"

#define JPEG_HEADROOM 65536

static Mode complete_mode(CameraState *state, uint32_t index, uint32_t wanted_stride)
{
    Mode mode = state->modes[index];

    mode.stride = mode.stride ?: tight_stride(mode.fourcc, mode.width);
    if (state->takes_stride)
        mode.stride = MAX(mode.stride, wanted_stride);
    tegra_adjust_mode(state, &mode);
    mode.real_stride = mode.real_stride ?: mode.stride;
    if (is_jpeg(mode.fourcc))
        mode.stride = 0;
    return mode;
}

static uint32_t part_size(const CameraState *state, const Mode *mode, uint32_t part)
{
    uint32_t size = count_parts(mode->fourcc) > 1
                        ? plane_stride(mode, mode->real_stride, part) * plane_rows(mode, part)
                        : frame_size(mode->fourcc, mode->real_stride, mode->height);

    return state->data_offset + size + (is_jpeg(mode->fourcc) ? JPEG_HEADROOM : 0);
}

void select_mode(Camera *camera, uint32_t index, uint32_t wanted_stride)
{
    camera->state->mode = index;
    camera->mode = complete_mode(camera->state, index, wanted_stride);
    camera->n_parts = count_parts(camera->mode.fourcc);
    for (uint32_t i = 0; i < camera->n_parts; i++)
        camera->sizes[i] = part_size(camera->state, &camera->mode, i);
}

static struct v4l2_pix_format single_planar(const CameraState *state, const Mode *mode)
{
    return (struct v4l2_pix_format){
        .width = mode->width,
        .height = mode->height,
        .pixelformat = mode->fourcc,
        .field = mode->field ?: V4L2_FIELD_NONE,
        .bytesperline = mode->stride,
        .sizeimage = part_size(state, mode, 0),
        .colorspace = state->colorspace,
        .priv = V4L2_PIX_FMT_PRIV_MAGIC,
        .ycbcr_enc = state->ycbcr_enc,
        .quantization = state->quantization,
    };
}

static struct v4l2_pix_format_mplane multi_planar(const CameraState *state, const Mode *mode)
{
    struct v4l2_pix_format_mplane format = {
        .width = mode->width,
        .height = mode->height,
        .pixelformat = mode->fourcc,
        .field = mode->field ?: V4L2_FIELD_NONE,
        .colorspace = state->colorspace,
        .ycbcr_enc = (uint8_t)state->ycbcr_enc,
        .quantization = (uint8_t)state->quantization,
        .num_planes = (uint8_t)count_parts(mode->fourcc),
    };

    for (uint32_t i = 0; i < format.num_planes; i++) {
        format.plane_fmt[i].bytesperline = plane_stride(mode, mode->stride, i);
        format.plane_fmt[i].sizeimage = part_size(state, mode, i);
    }
    return format;
}

static int likeness(const Mode *mode, const struct v4l2_pix_format *wanted)
{
    return 4 * (mode->fourcc == wanted->pixelformat) +
           2 * (mode->width == wanted->width && mode->height == wanted->height) +
           (mode->field == wanted->field);
}

/* Both APIs start with the size, the fourcc and the field order. */
static uint32_t nearest_mode(const CameraState *state, const struct v4l2_pix_format *wanted)
{
    uint32_t best = 0;

    for (uint32_t i = 1; i < state->n_modes; i++)
        if (likeness(&state->modes[i], wanted) > likeness(&state->modes[best], wanted))
            best = i;
    return best;
}

/* As drivers do, gives the nearest mode and calls that success. */
int format_ioctl(Camera *camera, uint32_t request, struct v4l2_format *format)
{
    CameraState *state = camera->state;
    bool single = format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE;
    uint32_t nearest = state->has_timings ? state->mode : nearest_mode(state, &format->fmt.pix);
    uint32_t stride =
        single ? format->fmt.pix.bytesperline : format->fmt.pix_mp.plane_fmt[0].bytesperline;

    if (format->type != capture_type(state))
        return -EINVAL;

    if (request != VIDIOC_G_FMT)
        nearest = tegra_try_format(state, &format->fmt.pix, nearest);
    if (request == VIDIOC_S_FMT) {
        /* A mapping keeps the buffers of a closed descriptor alive. */
        if (camera->n_buffers || __atomic_load_n(&state->mappings, __ATOMIC_SEQ_CST))
            return -EBUSY;
        select_mode(camera, nearest, stride);
        tegra_load_ranges(state);
    }

    Mode mode = request == VIDIOC_TRY_FMT ? complete_mode(state, nearest, stride) : camera->mode;
    if (single)
        format->fmt.pix = single_planar(state, &mode);
    else
        format->fmt.pix_mp = multi_planar(state, &mode);
    return 0;
}
