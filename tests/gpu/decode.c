/* decode: gives each frame on standard input, after its size in 4 little-endian bytes, to the GPU's
 * decoder and to libjpeg-turbo. Prints a line for each, of these words:
 *
 *   libjpeg-turbo's verdict      sound, filler or damaged
 *   the GPU's                    sound, filler or refused
 *   the GPU's, without pixels    the same
 *   the planes                   same, different, or - unless both have made some
 *   the GPU's milliseconds
 *
 * A frame that fails jpeg_check() reaches neither, and is damaged and refused. */
#include <endian.h>
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "codec/jpeg-decode.h"
#include "cuda/backend.h"
#include "media/frame.h"

static const char *const gpu_verdicts[] = {
    [DECODE_REFUSED] = "refused", [DECODE_DONE] = "sound", [DECODE_FILLER] = "filler"};

typedef struct Decoders {
    Backend *backend;
    Pipeline *pipeline; /* only to fetch with */
    DeviceDecoder *gpu;
    Buffer frame, jpeg;
} Decoders;

typedef struct Outcome {
    int cpu, gpu, gpu_without_pixels;
    const char *planes;
    int64_t nsec;
} Outcome;

static void decoders_done(Decoders *decoders)
{
    buffer_done(&decoders->frame);
    buffer_done(&decoders->jpeg);
    device_decoder_free(decoders->gpu);
    pipeline_free(decoders->pipeline);
    backend_unref(decoders->backend);
}

static int decoders_init(Decoders *decoders, Error *error)
{
    ImageSpec spec = {.format = &format_grey, .width = 16, .height = 16};

    int r = cuda_backend_new(&decoders->backend, error);
    if (r >= 0)
        r = pipeline_from_chain(decoders->backend, &(Chain){0}, &spec, &format_grey,
                                &decoders->pipeline, error);
    return r < 0 ? r : decoders->backend->new_decoder(decoders->backend, &decoders->gpu, error);
}

static bool same_pixels(const Image *a, const Image *b)
{
    if (!image_spec_equal(&a->spec, &b->spec))
        return false;

    for (int i = 0; i < a->spec.format->n_planes; i++)
        for (int y = 0; y < a->planes[i].rows; y++)
            if (memcmp(plane_row(&a->planes[i], y), plane_row(&b->planes[i], y),
                       a->planes[i].row_bytes) != 0)
                return false;
    return true;
}

/* Each frame gets fresh memory, where no earlier picture can stand in for it. */
static int decode_both(Decoders *decoders, const JpegLayout *layout, Outcome *outcome, Error *error)
{
    _cleanup_(image_buffer_done) ImageBuffer expected = {0}, fetched = {0};
    _cleanup_(frame_pool_freep) FramePool *pool = frame_pool_new();
    _cleanup_(frame_unrefp) Frame *frame = NULL;
    const uint8_t *data = decoders->jpeg.data;
    DeviceDecoder *gpu = decoders->gpu;

    outcome->cpu = jpeg_decode(data, layout, &heap_memory, &expected, error);
    if (outcome->cpu < 0 && outcome->cpu != -EBADMSG)
        return outcome->cpu;
    if (!pool)
        return error_oom(error);

    int r = frame_pool_get(pool, &decoders->backend->link_images, &layout->spec, &frame, error);
    if (r >= 0)
        r = outcome->gpu_without_pixels = gpu->decode(gpu, data, layout, NULL, error);

    int64_t began = now_nsec();
    if (r >= 0)
        r = outcome->gpu = gpu->decode(gpu, data, layout, &frame->image, error);
    outcome->nsec = now_nsec() - began;
    if (r < 0 || r == DECODE_REFUSED || outcome->cpu < 0)
        return r;

    r = image_buffer_init(&fetched, &heap_memory, &layout->spec, 0, error);
    if (r >= 0)
        r = decoders->pipeline->fetch(decoders->pipeline, &frame->image, &fetched.image, error);
    if (r >= 0)
        outcome->planes = same_pixels(&fetched.image, &expected.image) ? "same" : "different";
    return r;
}

static int report_frame(Decoders *decoders, size_t size, Error *error)
{
    Outcome outcome = {.cpu = -EBADMSG, .planes = "-"};
    JpegRules rules = {.allow_missing_eoi = true};
    JpegLayout layout;

    int r = buffer_reserve(&decoders->frame, size + 1, error);
    if (r >= 0)
        r = buffer_reserve(&decoders->jpeg, size + JPEG_COMPLETION_SIZE, error);
    if (r < 0)
        return r;
    if (fread(decoders->frame.data, 1, size, stdin) != size)
        return error_set(error, -ENODATA, "the input ends within a frame");

    if (jpeg_check(decoders->frame.data, size, &rules, &layout, error) >= 0) {
        size = jpeg_complete(decoders->frame.data, &layout, decoders->jpeg.data);
        r = decode_both(decoders, &(JpegLayout){.end = size, .spec = layout.spec}, &outcome, error);
        if (r < 0)
            return r;
    }

    const char *verdict = outcome.cpu > 0 ? "filler" : "sound";
    printf("%s %s %s %s %.3f\n", outcome.cpu < 0 ? "damaged" : verdict, gpu_verdicts[outcome.gpu],
           gpu_verdicts[outcome.gpu_without_pixels], outcome.planes,
           (double)outcome.nsec / NSEC_PER_MSEC);
    return 0;
}

int main(void)
{
    _cleanup_(decoders_done) Decoders decoders = {0};
    uint32_t size;
    Error error;

    int r = decoders_init(&decoders, &error);
    while (r >= 0 && fread(&size, sizeof(size), 1, stdin) == 1)
        r = report_frame(&decoders, le32toh(size), &error);
    if (r < 0)
        fprintf(stderr, "%s\n", error.message);
    return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
