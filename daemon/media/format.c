#include "media/format.h"

#include <linux/videodev2.h>
#include <strings.h>

/* Fourccs are spelt out, since the kernel headers of older boards lack the names of some. */
// clang-format off
#define CODE(a, b, c, d) v4l2_fourcc(a, b, c, d)

#define BGR(step, b, g, r) \
    .model = MODEL_BGR, .n_planes = 1, .components = {{0, step, b}, {0, step, g}, {0, step, r}}
#define YUV_PACKED(y, u, v) \
    .model = MODEL_YUV, .n_planes = 1, .components = {{0, 2, y}, {0, 4, u}, {0, 4, v}}
#define YUV_PAIRED(shift, u, v) \
    .model = MODEL_YUV, .chroma_shift = (shift), .n_planes = 2, \
    .components = {{0, 1, 0}, {1, 2, u}, {1, 2, v}}
#define YUV_PLANAR(shift, u, v) \
    .model = MODEL_YUV, .chroma_shift = (shift), .n_planes = 3, \
    .components = {{0, 1, 0}, {u, 1, 0}, {v, 1, 0}}
#define MONO(type, size, n_bits) \
    .model = MODEL_GREY, .n_planes = 1, .components = {{0, size, 0}}, .sample = (type), \
    .bits = (n_bits)
#define BAYER(n_bits, x, y) \
    .model = MODEL_BAYER, .n_planes = 1, .components = {{0, (n_bits) > 8 ? 2 : 1, 0}}, \
    .sample = (n_bits) > 8 ? SAMPLE_WORD : SAMPLE_BYTE, .bits = (n_bits), .red_x = (x), .red_y = (y)

const PixelFormat
    format_grey = {"GREY", {"gray", "gray8", "Y800"}, CODE('G','R','E','Y'), MONO(SAMPLE_BYTE, 1, 0)},
    format_bgr3 = {"BGR3", {"bgr24", "BGR"},          CODE('B','G','R','3'), BGR(3, 0, 1, 2)},
    format_rgb3 = {"RGB3", {"rgb24", "RGB"},          CODE('R','G','B','3'), BGR(3, 2, 1, 0)},
    format_yuyv = {"YUYV", {"yuyv422", "YUY2"},       CODE('Y','U','Y','V'), YUV_PACKED(0, 1, 3)},
    format_uyvy = {"UYVY", {"uyvy422"},               CODE('U','Y','V','Y'), YUV_PACKED(1, 0, 2)},
    format_nv12 = {"NV12", {"NM12"},                    CODE('N','V','1','2'), CODE('N','M','1','2'), YUV_PAIRED(1, 0, 1)},
    format_yu12 = {"YU12", {"yuv420p", "I420", "YM12"}, CODE('Y','U','1','2'), CODE('Y','M','1','2'), YUV_PLANAR(1, 1, 2)},
    format_422p = {"422P", {"yuv422p", "Y42B", "YM16"}, CODE('4','2','2','P'), CODE('Y','M','1','6'), YUV_PLANAR(0, 1, 2)},
    format_y16  = {"Y16",  {"gray16le", "GRAY16_LE", "gray16"}, CODE('Y','1','6',' '), MONO(SAMPLE_WORD, 2, 16)},
    format_grayf32 = {"GRAYF32", {"grayf32le"}, MONO(SAMPLE_FLOAT, 4, 16)},
    format_mjpg = {"MJPG", {"mjpeg", "JPEG"}, CODE('M','J','P','G'), .model = MODEL_JPEG, .n_planes = 1, .components = {{0, 1, 0}}},
    format_planar = {"planar", .model = MODEL_BGR, .n_planes = 3, .components = {{0, 1, 0}, {1, 1, 0}, {2, 1, 0}}};

#define ROW(...) &(const PixelFormat){__VA_ARGS__}

const PixelFormat *const pixel_formats[] = {
    &format_grey, &format_bgr3, &format_rgb3, &format_yuyv, &format_uyvy, &format_nv12, &format_yu12,
    &format_mjpg, &format_422p,
    ROW("YVYU", {"yvyu422"}, CODE('Y','V','Y','U'), YUV_PACKED(0, 3, 1)),
    ROW("VYUY", {NULL},      CODE('V','Y','U','Y'), YUV_PACKED(1, 2, 0)),
    ROW("NV21", {"NM21"},    CODE('N','V','2','1'), CODE('N','M','2','1'), YUV_PAIRED(1, 1, 0)),
    ROW("NV16", {"NM16"},    CODE('N','V','1','6'), CODE('N','M','1','6'), YUV_PAIRED(0, 0, 1)),
    ROW("NV61", {"NM61"},    CODE('N','V','6','1'), CODE('N','M','6','1'), YUV_PAIRED(0, 1, 0)),
    ROW("YV12", {"YM21"},    CODE('Y','V','1','2'), CODE('Y','M','2','1'), YUV_PLANAR(1, 2, 1)),

    /* The fourth byte is ignored, and written as 255. */
    ROW("XR24", {"bgr0", "BGRx"}, CODE('X','R','2','4'), BGR(4, 0, 1, 2)),
    ROW("AR24", {"bgra"},         CODE('A','R','2','4'), BGR(4, 0, 1, 2)),
    ROW("BGR4", {NULL},           CODE('B','G','R','4'), BGR(4, 0, 1, 2)),
    ROW("XB24", {"rgb0", "RGBx"}, CODE('X','B','2','4'), BGR(4, 2, 1, 0)),
    ROW("AB24", {"rgba"},         CODE('A','B','2','4'), BGR(4, 2, 1, 0)),
    ROW("BX24", {"0rgb", "xRGB"}, CODE('B','X','2','4'), BGR(4, 3, 2, 1)),
    ROW("BA24", {"argb"},         CODE('B','A','2','4'), BGR(4, 3, 2, 1)),
    ROW("RGB4", {NULL},           CODE('R','G','B','4'), BGR(4, 3, 2, 1)),
    ROW("RX24", {"0bgr", "xBGR"}, CODE('R','X','2','4'), BGR(4, 1, 2, 3)),
    ROW("RA24", {"abgr"},         CODE('R','A','2','4'), BGR(4, 1, 2, 3)),

    ROW("Y10", {"gray10le"}, CODE('Y','1','0',' '), MONO(SAMPLE_WORD, 2, 10)),
    ROW("Y12", {"gray12le"}, CODE('Y','1','2',' '), MONO(SAMPLE_WORD, 2, 12)),
    ROW("Y14", {"gray14le"}, CODE('Y','1','4',' '), MONO(SAMPLE_WORD, 2, 14)),
    &format_y16,
    ROW("Y16_BE", {"gray16be", "GRAY16_BE"}, v4l2_fourcc_be('Y','1','6',' '), MONO(SAMPLE_WORD_BE, 2, 16)),

    ROW("RGGB", {"bayer_rggb8"},         CODE('R','G','G','B'), BAYER(8, 0, 0)),
    ROW("GRBG", {"bayer_grbg8"},         CODE('G','R','B','G'), BAYER(8, 1, 0)),
    ROW("GBRG", {"bayer_gbrg8"},         CODE('G','B','R','G'), BAYER(8, 0, 1)),
    ROW("BA81", {"bayer_bggr8", "bggr"}, CODE('B','A','8','1'), BAYER(8, 1, 1)),
    ROW("RG10", {"rggb10le"},            CODE('R','G','1','0'), BAYER(10, 0, 0)),
    ROW("BA10", {"grbg10le"},            CODE('B','A','1','0'), BAYER(10, 1, 0)),
    ROW("GB10", {"gbrg10le"},            CODE('G','B','1','0'), BAYER(10, 0, 1)),
    ROW("BG10", {"bggr10le"},            CODE('B','G','1','0'), BAYER(10, 1, 1)),
    ROW("RG12", {"rggb12le"},            CODE('R','G','1','2'), BAYER(12, 0, 0)),
    ROW("BA12", {"grbg12le"},            CODE('B','A','1','2'), BAYER(12, 1, 0)),
    ROW("GB12", {"gbrg12le"},            CODE('G','B','1','2'), BAYER(12, 0, 1)),
    ROW("BG12", {"bggr12le"},            CODE('B','G','1','2'), BAYER(12, 1, 1)),
    ROW("RG16", {"bayer_rggb16le"},      CODE('R','G','1','6'), BAYER(16, 0, 0)),
    ROW("GR16", {"bayer_grbg16le"},      CODE('G','R','1','6'), BAYER(16, 1, 0)),
    ROW("GB16", {"bayer_gbrg16le"},      CODE('G','B','1','6'), BAYER(16, 0, 1)),
    ROW("BYR2", {"bayer_bggr16le"},      CODE('B','Y','R','2'), BAYER(16, 1, 1)),

    &format_grayf32,
    ROW("RGBF16_PLANAR", .model = MODEL_BGR, .n_planes = 3, .components = {{2, 2, 0}, {1, 2, 0}, {0, 2, 0}},
        .sample = SAMPLE_HALF, .bits = 16),
    NULL,
};
// clang-format on

static bool answers_to(const PixelFormat *format, const char *name)
{
    for (const char *const *alias = format->aliases; *alias; alias++)
        if (strcasecmp(*alias, name) == 0)
            return true;
    return strcasecmp(format->name, name) == 0;
}

const PixelFormat *format_from_name(const char *name)
{
    const PixelFormat *const *format = pixel_formats;

    while (*format && !answers_to(*format, name))
        format++;
    return *format;
}

const PixelFormat *format_from_fourcc(uint32_t fourcc)
{
    const PixelFormat *const *format = pixel_formats;

    while (*format && (*format)->fourcc != fourcc && (*format)->fourcc_apart != fourcc)
        format++;
    return fourcc ? *format : NULL;
}

size_t format_row_bytes(const PixelFormat *format, int plane, int width)
{
    int first = 0;

    while (format->components[first].plane != plane)
        first++;

    bool subsampled = format->model == MODEL_YUV && first > 0;
    return (size_t)format->components[first].step * (size_t)(subsampled ? width / 2 : width);
}

int format_plane_rows(const PixelFormat *format, int plane, int height)
{
    return plane > 0 ? height >> format->chroma_shift : height;
}
