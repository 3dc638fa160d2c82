#include "helper/y4m.h"

#include <string.h>
#include <sys/stat.h>

#include "media/image.h"

#define MAX_LINE_SIZE 1024
#define FRAME_LINE "FRAME\n"

static const struct {
    const char *name;
    GstVideoFormat format;
} formats[] = {
    {"420", GST_VIDEO_FORMAT_I420},         {"420jpeg", GST_VIDEO_FORMAT_I420},
    {"420mpeg2", GST_VIDEO_FORMAT_I420},    {"420paldv", GST_VIDEO_FORMAT_I420},
    {"422", GST_VIDEO_FORMAT_Y42B},         {"444", GST_VIDEO_FORMAT_Y444},
    {"411", GST_VIDEO_FORMAT_Y41B},         {"mono", GST_VIDEO_FORMAT_GRAY8},
    {"mono16", GST_VIDEO_FORMAT_GRAY16_LE}, {"420p10", GST_VIDEO_FORMAT_I420_10LE},
    {"422p10", GST_VIDEO_FORMAT_I422_10LE}, {"444p10", GST_VIDEO_FORMAT_Y444_10LE},
    {"420p12", GST_VIDEO_FORMAT_I420_12LE}, {"422p12", GST_VIDEO_FORMAT_I422_12LE},
    {"444p12", GST_VIDEO_FORMAT_Y444_12LE},
};

/* What follows " KEY" in the header. */
static const char *field(const char *header, const char *key, const char *otherwise)
{
    const char *found = strstr(header, key);

    return found ? found + strlen(key) : otherwise;
}

static int number(const char *text, int max)
{
    long value = strtol(text, NULL, 10);

    return value > 0 && value <= max ? (int)value : 0;
}

static GstVideoFormat find_format(const char *text)
{
    for (size_t i = 0; i < ELEMENTSOF(formats); i++)
        if (g_str_has_prefix(text, formats[i].name) && strchr(" \n", text[strlen(formats[i].name)]))
            return formats[i].format;
    return GST_VIDEO_FORMAT_UNKNOWN;
}

static void make_rows_tight(GstVideoInfo *layout)
{
    layout->size = 0;
    for (int i = 0; i < (int)GST_VIDEO_INFO_N_PLANES(layout); i++) {
        layout->offset[i] = layout->size;
        layout->stride[i] =
            GST_VIDEO_INFO_COMP_WIDTH(layout, i) * GST_VIDEO_INFO_COMP_PSTRIDE(layout, i);
        layout->size += (size_t)layout->stride[i] * (size_t)GST_VIDEO_INFO_COMP_HEIGHT(layout, i);
    }
}

static int parse_header(const char *header, GstVideoInfo *layout, Error *error)
{
    int width = number(field(header, " W", ""), MAX_IMAGE_SIDE);
    int height = number(field(header, " H", ""), MAX_IMAGE_SIDE);
    const char *rate = field(header, " F", ""), *colours = field(header, " C", "420");
    GstVideoFormat format = find_format(colours);

    if (!g_str_has_prefix(header, "YUV4MPEG2 ") || !strchr(header, '\n'))
        return error_set(error, -EMEDIUMTYPE, "it does not start with a Y4M header");
    if (!width || !height)
        return error_set(error, -EINVAL, "its size is out of range; a side is 1..%d pixels",
                         MAX_IMAGE_SIDE);
    if (format == GST_VIDEO_FORMAT_UNKNOWN)
        return error_set(error, -EINVAL, "camchain does not read its format, C%.*s",
                         (int)strspn(colours, G_CSET_DIGITS G_CSET_a_2_z), colours);

    gst_video_info_set_format(layout, format, (guint)width, (guint)height);
    layout->fps_d = number(field(rate, ":", ""), G_MAXINT);
    layout->fps_n = layout->fps_d ? number(rate, G_MAXINT) : 0;
    layout->fps_d = layout->fps_d ?: 1;
    if (GST_VIDEO_INFO_IS_YUV(layout))
        layout->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    if (strstr(header, " XCOLORRANGE=FULL"))
        layout->colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    make_rows_tight(layout);
    return 0;
}

int y4m_open(Y4mFile *y4m, const char *path, Error *error)
{
    const GstVideoInfo *layout = &y4m->layout;
    char header[MAX_LINE_SIZE];
    struct stat status;

    y4m->file = fopen(path, "re");
    if (!y4m->file || fstat(fileno(y4m->file), &status) < 0)
        return error_set_errno(error, -errno, "cannot open it");

    int r = parse_header(fgets(header, sizeof(header), y4m->file) ?: "", &y4m->layout, error);
    if (r < 0)
        return r;

    uint64_t n_frames = (uint64_t)status.st_size / (layout->size + strlen(FRAME_LINE));
    if (layout->fps_n)
        y4m->duration =
            (int64_t)gst_util_uint64_scale_int(n_frames * GST_SECOND, layout->fps_d, layout->fps_n);
    y4m->caps = gst_video_info_to_caps(&y4m->layout);
    return 0;
}

void y4m_close(Y4mFile *y4m)
{
    fclosep(&y4m->file);
    gst_caps_replace(&y4m->caps, NULL);
    *y4m = (Y4mFile){0};
}

int y4m_read(Y4mFile *y4m, GstSample **ret, Error *error)
{
    GstVideoInfo *layout = &y4m->layout;
    g_autofree void *pixels = g_malloc(layout->size);
    char line[MAX_LINE_SIZE];

    if (!fgets(line, sizeof(line), y4m->file) && !ferror(y4m->file))
        return error_set(error, -ENODATA, "the stream has ended");

    size_t size = fread(pixels, 1, layout->size, y4m->file);
    if (ferror(y4m->file))
        return error_set_errno(error, -errno, "cannot read it");
    if (size < layout->size)
        return error_set(error, -EBADMSG, "the file is cut short");
    if (!g_str_has_prefix(line, "FRAME"))
        return error_set(error, -EBADMSG, "its frames have another size than its header says");

    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(g_steal_pointer(&pixels), size);
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(layout),
                                   (guint)layout->width, (guint)layout->height,
                                   GST_VIDEO_INFO_N_PLANES(layout), layout->offset, layout->stride);
    *ret = gst_sample_new(buffer, y4m->caps, NULL, NULL);
    return 1;
}
