/* This uses libjpeg-turbo's libjpeg calls. Its TurboJPEG calls tell only the first warning, so that
 * harmless filler would hide a missing piece, and version 1.5 has one message for all threads. */
#include "codec/jpeg-decode.h"

#include <jpeglib.h>
#include <setjmp.h>

/* Only after jpeglib.h: its codes depend on the ABI, which differs between Debian and Ubuntu. */
#include <jerror.h>

/* The library writes whole blocks, of chroma too. */
#define ROW_UNIT (2 * DCTSIZE)

typedef struct Decoder {
    struct jpeg_decompress_struct info;
    struct jpeg_error_mgr errors;
    jmp_buf failure;
    bool has_filler, has_pixels;
    JSAMPLE spare_row[MAX_IMAGE_SIDE]; /* takes what nobody wants */
} Decoder;

static void fail(j_common_ptr info)
{
    longjmp(CONTAINER_OF(info->err, Decoder, errors)->failure, 1);
}

/* The end of the data is a matter for the walk. Where pixels are missing, another warning comes. */
static bool is_harmless(int code)
{
    return code == JWRN_EXTRANEOUS_DATA || code == JWRN_JPEG_EOF || code == JWRN_JFIF_MAJOR ||
           code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
}

static void judge_message(j_common_ptr info, int level)
{
    if (info->err->msg_code == JWRN_EXTRANEOUS_DATA)
        CONTAINER_OF(info->err, Decoder, errors)->has_filler = true;
    if (level < 0 && !is_harmless(info->err->msg_code))
        fail(info);
}

static void read_planes(Decoder *decoder, const Image *image)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    JSAMPROW rows[MAX_PLANES][MAX_SAMP_FACTOR * DCTSIZE];
    JSAMPARRAY planes[MAX_PLANES] = {rows[0], rows[1], rows[2]};

    info->raw_data_out = TRUE;
    jpeg_start_decompress(info);
    for (int band = 0; info->output_scanline < info->output_height; band++) {
        for (int i = 0; i < MAX_PLANES; i++) {
            const Plane *plane = &image->planes[i];
            int n_rows = info->comp_info[i].v_samp_factor * DCTSIZE;

            for (int row = 0, y = band * n_rows; row < n_rows; row++, y++)
                rows[i][row] = y < plane->rows ? plane_row(plane, y) : decoder->spare_row;
        }
        jpeg_read_raw_data(info, planes, (JDIMENSION)(info->max_v_samp_factor * DCTSIZE));
    }
}

static void read_rows(Decoder *decoder, const Plane *plane, J_COLOR_SPACE space)
{
    struct jpeg_decompress_struct *info = &decoder->info;

    info->out_color_space = space;
    jpeg_start_decompress(info);
    while (info->output_scanline < info->output_height) {
        JSAMPROW row = plane_row(plane, (int)info->output_scanline);

        jpeg_read_scanlines(info, &row, 1);
    }
}

static int ensure_frame(ImageBuffer *frame, HostMemory *memory, const ImageSpec *spec, Error *error)
{
    size_t stride = spec->format->model == MODEL_YUV ? ROUND_UP((size_t)spec->width, ROW_UNIT) : 0;

    if (frame->memory == memory && image_spec_equal(&frame->image.spec, spec))
        return 0;

    image_buffer_done(frame);
    return image_buffer_init(frame, memory, spec, stride, error);
}

static int read_pixels(Decoder *decoder, ImageSpec spec, HostMemory *memory, ImageBuffer *frame,
                       Error *error)
{
    if (decoder->info.jpeg_color_space == JCS_RGB)
        spec.format = &format_bgr3;

    int r = ensure_frame(frame, memory, &spec, error);
    if (r < 0)
        return r;

    if (spec.format->model == MODEL_YUV)
        read_planes(decoder, &frame->image);
    else
        read_rows(decoder, &frame->image.planes[0],
                  spec.format == &format_grey ? JCS_GRAYSCALE : JCS_EXT_BGR);
    return 0;
}

/* At an eighth of the size and in grey, all codes are read but no block is transformed. */
static void skim(Decoder *decoder)
{
    decoder->info.scale_denom = DCTSIZE;
    read_rows(decoder, &(Plane){.data = decoder->spare_row}, JCS_GRAYSCALE);
}

static int read_header(Decoder *decoder, const uint8_t *data, const JpegLayout *layout,
                       Error *error)
{
    struct jpeg_decompress_struct *info = &decoder->info;

    jpeg_create_decompress(info);
    jpeg_mem_src(info, data + layout->start, layout->end - layout->start);
    jpeg_read_header(info, TRUE);

    if (info->jpeg_color_space == JCS_CMYK || info->jpeg_color_space == JCS_YCCK)
        return error_set(error, -EBADMSG, "the JPEG is in CMYK; convert it to RGB or grey");
    if ((int)info->image_width != layout->spec.width ||
        (int)info->image_height != layout->spec.height)
        return error_set(error, -EBADMSG, "cannot decode the JPEG: it has two sizes");
    return 0;
}

static int report(Decoder *decoder, Error *error)
{
    char text[JMSG_LENGTH_MAX];

    if (decoder->errors.msg_code == JERR_OUT_OF_MEMORY)
        return error_oom(error);

    decoder->errors.format_message((j_common_ptr)&decoder->info, text);
    return error_set(error, -EBADMSG, "cannot decode the JPEG: %s", text);
}

/* The library leaves by longjmp(), so nothing below here may own anything. */
static int run(Decoder *decoder, const uint8_t *data, const JpegLayout *layout, HostMemory *memory,
               ImageBuffer *frame, Error *error)
{
    if (setjmp(decoder->failure))
        return decoder->has_pixels ? 0 : report(decoder, error);

    int r = read_header(decoder, data, layout, error);
    if (r < 0)
        return r;
    if (frame)
        r = read_pixels(decoder, layout->spec, memory, frame, error);
    else
        skim(decoder);
    if (r < 0)
        return r;

    /* Only to find filler before the end marker. Nothing there can harm the picture. */
    decoder->has_pixels = true;
    jpeg_finish_decompress(&decoder->info);
    return 0;
}

int jpeg_decode(const uint8_t *data, const JpegLayout *layout, HostMemory *memory,
                ImageBuffer *frame, Error *error)
{
    Decoder decoder = {0};

    decoder.info.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = fail;
    decoder.errors.emit_message = judge_message;

    int r = run(&decoder, data, layout, memory, frame, error);
    jpeg_destroy_decompress(&decoder.info);
    return r < 0 ? r : decoder.has_filler;
}

int jpeg_verify(const uint8_t *data, const JpegLayout *layout, Error *error)
{
    return jpeg_decode(data, layout, NULL, NULL, error);
}
