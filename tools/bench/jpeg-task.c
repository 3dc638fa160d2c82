#include "jpeg-task.h"

#include <err.h>
#include <string.h>

#include "base/clock.h"
#include "codec/jpeg-decode.h"
#include "cuda/pitched.h"
#include "sink/jpeg.h"
#include "stopwatch.h"
#include "workload.h"

#define MAX_CLIP_SIZE (1 << 28)
#define SAMPLING_MSEC 60
/* Another DCT rounds some coefficients the other way. */
#define CLOSE 8
#define SIZE_MARGIN 0.15

typedef struct Timing {
    const JpegTask *task;
    Coder *coder;
    void *context;
    int n_frames;
} Timing;

/* Returns the size of the first JPEG among the bytes, or a negative errno. */
static ssize_t decode_on_host(Bytes bytes, ImageBuffer *pixels, Error *error)
{
    JpegLayout layout;

    int r = jpeg_check(bytes.data, bytes.size, &(JpegRules){0}, &layout, error);
    if (r >= 0)
        r = jpeg_decode(bytes.data, &layout, &heap_memory, pixels, error);
    return r < 0 ? r : (ssize_t)layout.end;
}

/* `expected` comes as the picture to encode. */
static void prepare_encoding(const JpegTask *task, TaskFrame *frame)
{
    _cleanup_(jpeg_encoder_done) JpegEncoder encoder = {0};
    _cleanup_(buffer_done) Buffer jpeg = {0};
    const Image *picture = &frame->expected.image;
    Error error;

    if (picture->spec.format != &format_yu12)
        errx(EXIT_FAILURE, "the frames to encode must be 4:2:0");

    must(pitched_upload(picture, &frame->device, 0, picture->spec.height, task->stream->handle,
                        &error),
         &error);
    must(task->stream->finish(task->stream, &error), &error);
    must(jpeg_encode(&encoder, &(Frame){.image = *picture}, JPEG_TASK_QUALITY, &jpeg, &error),
         &error);
    must((int)decode_on_host((Bytes){jpeg.data, jpeg.size}, &frame->expected, &error), &error);
    frame->expected_size = jpeg.size;
}

void jpeg_task_load(JpegTask *task, const char *path)
{
    ImageMemory *images = &task->backend->link_images;
    Error error;

    int r = bytes_read_path(&task->file, path, MAX_CLIP_SIZE);
    if (r < 0 || task->file.size == 0)
        errx(EXIT_FAILURE, "cannot read %s: %s", path, r < 0 ? strerror(-r) : "it is empty");

    for (size_t at = 0; at < task->file.size && task->n_frames < JPEG_TASK_MAX_FRAMES;) {
        TaskFrame *frame = &task->frames[task->n_frames++];
        Bytes rest = {task->file.data + at, task->file.size - at};

        ssize_t size = decode_on_host(rest, &frame->expected, &error);
        if (size < 0)
            errx(EXIT_FAILURE, "%s: %s", path, error.message);
        at += (size_t)size;

        frame->jpeg = (Bytes){rest.data, (size_t)size};
        must(images->allocate(images, &frame->expected.image.spec, &frame->device, &error), &error);
        if (task->encodes)
            prepare_encoding(task, frame);
    }
}

void jpeg_task_done(JpegTask *task)
{
    ImageMemory *images = &task->backend->link_images;

    while (task->n_frames > 0) {
        TaskFrame *frame = &task->frames[--task->n_frames];

        images->release(images, &frame->device);
        image_buffer_done(&frame->expected);
    }
    bytes_done(&task->file);
}

/* So that no decoder passes on what another left behind. */
static void spoil(const JpegTask *task, const Image *device)
{
    Error error;

    for (int i = 0; i < device->spec.format->n_planes; i++) {
        const Plane *plane = &device->planes[i];

        must(CUDA_CALL(&error, cuMemsetD8Async, (CUdeviceptr)(uintptr_t)plane->data, POISON,
                       plane->pitch * (size_t)plane->rows, task->stream->handle),
             &error);
    }
    must(task->stream->finish(task->stream, &error), &error);
}

static void download(const JpegTask *task, const Image *device, ImageBuffer *ret)
{
    Error error;

    must(image_buffer_ensure(ret, &heap_memory, &device->spec, &error), &error);
    must(
        pitched_download(device, &ret->image, 0, device->spec.height, task->stream->handle, &error),
        &error);
    must(task->stream->finish(task->stream, &error), &error);
}

/* Lowers the trial's verdicts to those of this picture. */
static void compare(const Image *actual, const Image *expected, Trial *trial)
{
    size_t n_samples = 0, n_equal = 0, n_close = 0;

    for (int i = 0; i < expected->spec.format->n_planes; i++)
        for (int y = 0; y < expected->planes[i].rows; y++) {
            const uint8_t *a = plane_row(&actual->planes[i], y);
            const uint8_t *b = plane_row(&expected->planes[i], y);

            for (size_t x = 0; x < expected->planes[i].row_bytes; x++, n_samples++) {
                n_equal += a[x] == b[x];
                n_close += abs(a[x] - b[x]) <= CLOSE;
            }
        }
    trial->exact &= n_equal == n_samples;
    trial->agreement = MIN(trial->agreement, (double)n_close / (double)MAX(n_samples, 1));
}

static bool check_frame(const Timing *timing, const TaskFrame *frame, Trial *trial)
{
    _cleanup_(image_buffer_done) ImageBuffer pixels = {0};
    const JpegTask *task = timing->task;
    Bytes jpeg = frame->jpeg;
    Error error;

    if (!task->encodes)
        spoil(task, &frame->device);
    if (!timing->coder(timing->context, frame, &jpeg))
        return false;

    if (!task->encodes)
        download(task, &frame->device, &pixels);
    else if (decode_on_host(jpeg, &pixels, &error) < 0 ||
             !image_spec_equal(&pixels.image.spec, &frame->expected.image.spec))
        return false;
    else if (fabs((double)jpeg.size / (double)frame->expected_size - 1) > SIZE_MARGIN)
        trial->agreement = 0;

    trial->jpeg_size = jpeg.size;
    compare(&pixels.image, &frame->expected.image, trial);
    return true;
}

static double time_frame(void *context)
{
    Timing *timing = context;
    const JpegTask *task = timing->task;
    const TaskFrame *frame = &task->frames[timing->n_frames++ % task->n_frames];
    int64_t start = now_nsec();

    if (!timing->coder(timing->context, frame, &(Bytes){0}))
        errx(EXIT_FAILURE, "a frame that could be done once cannot be done again");
    return (double)(now_nsec() - start) / NSEC_PER_USEC;
}

/* Of all threads, since the driver has some of its own. */
static double processor_usec(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)(used.tv_sec * NSEC_PER_SEC + used.tv_nsec) / NSEC_PER_USEC;
}

Trial jpeg_task_try(const JpegTask *task, Coder *coder, void *context)
{
    Timing timing = {task, coder, context, 0};
    Trial trial = {.works = true, .exact = true, .agreement = 1};

    for (int i = 0; i < task->n_frames; i++)
        if (!check_frame(&timing, &task->frames[i], &trial))
            return (Trial){0};

    double before = processor_usec();
    trial.usec = median_of(time_frame, &timing, SAMPLING_MSEC);
    trial.processor_usec = (processor_usec() - before) / timing.n_frames;
    return trial;
}

void trial_print(const Trial *trial, const char *name)
{
    printf("%s\t%f\n%s processor\t%f\n", name, trial->usec, name, trial->processor_usec);
}
