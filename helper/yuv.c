#include "helper/yuv.h"

#define N_COMPONENTS 4 /* alpha, Y, U and V */
/* Some formats are unpacked in groups of pixels. */
#define SPARE_PIXELS 16
#define FRACTION_BITS 20

typedef struct Matrix {
    int offsets[GST_VIDEO_MAX_COMPONENTS];
    int luma, blue_u, green_u, green_v, red_v;
} Matrix;

static Matrix make_matrix(const GstVideoColorimetry *colours, const GstVideoFormatInfo *unpacked)
{
    int scales[GST_VIDEO_MAX_COMPONENTS];
    double kr = 0, kb = 0;
    Matrix matrix;

    gst_video_color_matrix_get_Kr_Kb(colours->matrix, &kr, &kb);
    gst_video_color_range_offsets(colours->range, unpacked, matrix.offsets, scales);

    double white = 255 << FRACTION_BITS, chroma = 2 * white / scales[1], kg = 1 - kr - kb;
    matrix.luma = (int)(white / scales[0]);
    matrix.blue_u = (int)(chroma * (1 - kb));
    matrix.green_u = (int)(chroma * (1 - kb) * kb / kg);
    matrix.green_v = (int)(chroma * (1 - kr) * kr / kg);
    matrix.red_v = (int)(chroma * (1 - kr));
    return matrix;
}

static uint8_t to_level(int value)
{
    return (uint8_t)(CLAMP(value + (1 << (FRACTION_BITS - 1)), 0, 255 << FRACTION_BITS) >>
                     FRACTION_BITS);
}

static inline void convert_pixel(const Matrix *matrix, int y, int u, int v, uint8_t bgr[static 3])
{
    y = (y - matrix->offsets[0]) * matrix->luma;
    u -= matrix->offsets[1];
    v -= matrix->offsets[2];
    bgr[0] = to_level(y + matrix->blue_u * u);
    bgr[1] = to_level(y - matrix->green_u * u - matrix->green_v * v);
    bgr[2] = to_level(y + matrix->red_v * v);
}

size_t yuv_row_size(const GstVideoInfo *layout)
{
    return (size_t)(layout->width + SPARE_PIXELS) * N_COMPONENTS * sizeof(uint16_t);
}

void yuv_to_bgr(const GstVideoFrame *frame, const GstVideoInfo *layout, void *row, const Plane *to)
{
    const GstVideoFormatInfo *format = layout->finfo;
    const Matrix matrix =
        make_matrix(&layout->colorimetry, gst_video_format_get_info(format->unpack_format));
    GstVideoPackFlags flags = layout->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255
                                  ? GST_VIDEO_PACK_FLAG_NONE
                                  : GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE;

    for (int y = 0; y < layout->height; y++) {
        const uint16_t *words = row;
        const uint8_t *bytes = row;
        uint8_t *bgr = plane_row(to, y), *end = bgr + to->row_bytes;

        format->unpack_func(format, flags, row, frame->data, frame->info.stride, 0, y,
                            layout->width);
        if (format->unpack_format == GST_VIDEO_FORMAT_AYUV64)
            for (; bgr < end; bgr += 3, words += N_COMPONENTS)
                convert_pixel(&matrix, words[1], words[2], words[3], bgr);
        else
            for (; bgr < end; bgr += 3, bytes += N_COMPONENTS)
                convert_pixel(&matrix, bytes[1], bytes[2], bytes[3], bgr);
    }
}
