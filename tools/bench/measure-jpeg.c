/* measure-jpeg [-m MULTIPROCESSORS] sleep|spin {encode|decode FILE}...
 *
 * Times the CUDA back end's JPEG encoder and decoder beside nvJPEG, on the JPEGs of each file, and
 * closes each one's figures with an empty line. Both sides wait for the GPU in the given way. */
#include <err.h>
#include <string.h>
#include <sysexits.h>

#include "cuda/backend.h"
#include "cuda/library.h"
#include "nvjpeg-peer.h"
#include "partition.h"
#include "workload.h"

#define USAGE "takes [-m MULTIPROCESSORS] sleep|spin {encode|decode FILE}..."

typedef struct OwnEncoder {
    DeviceEncoder *encoder;
    Buffer jpeg;
} OwnEncoder;

static __typeof__(cuEventCreate) *create_event;

static CUresult create_spinning_event(CUevent *ret, unsigned flags)
{
    return create_event(ret, flags & ~(unsigned)CU_EVENT_BLOCKING_SYNC);
}

/* nvJPEG spins as it is. */
static void make_waits_spin(void)
{
    create_event = driver.cuEventCreate;
    driver.cuEventCreate = create_spinning_event;
}

/* camchain sleeps as it is. The waits inside nvJPEG's calls follow the context. */
static void make_waits_sleep(void)
{
    static const char *const paths[] = {"libcuda.so.1", NULL};
    __typeof__(cuDevicePrimaryCtxSetFlags) *set_flags;
    const Symbol symbols[] = {{SYMBOL_NAME(cuDevicePrimaryCtxSetFlags), &set_flags, true}, {0}};
    CUdevice device;
    Error error;

    must(library_load(paths, symbols, &error), &error);
    must(CUDA_CALL(&error, cuInit, 0), &error);
    must(CUDA_CALL(&error, cuDeviceGet, &device, 0), &error);
    if (set_flags)
        must(driver_check(set_flags(device, CU_CTX_SCHED_BLOCKING_SYNC), symbols->name, &error),
             &error);
}

static bool encode(void *context, const TaskFrame *frame, Bytes *ret)
{
    OwnEncoder *own = context;
    Error error;

    must(own->encoder->encode(own->encoder, &frame->device, JPEG_TASK_QUALITY, &own->jpeg, &error),
         &error);
    *ret = (Bytes){own->jpeg.data, own->jpeg.size};
    return true;
}

/* The walk along the markers counts, as nvJPEG's parsing does. */
static bool decode(void *context, const TaskFrame *frame, _unused_ Bytes *ret)
{
    DeviceDecoder *decoder = context;
    JpegLayout layout;
    Error error;

    must(jpeg_check(frame->jpeg.data, frame->jpeg.size, &(JpegRules){0}, &layout, &error), &error);

    int r = decoder->decode(decoder, frame->jpeg.data, &layout, &frame->device, &error);
    must(r, &error);
    if (r == DECODE_REFUSED)
        errx(EXIT_FAILURE, "camchain's decoder leaves a frame to the CPU");
    return true;
}

static Trial try_encoder(const JpegTask *task)
{
    OwnEncoder own = {0};
    Error error;

    must(task->backend->new_encoder(task->backend, &own.encoder, &error), &error);
    Trial trial = jpeg_task_try(task, encode, &own);
    device_encoder_free(own.encoder);
    buffer_done(&own.jpeg);
    return trial;
}

static Trial try_decoder(const JpegTask *task)
{
    _cleanup_(device_decoder_freep) DeviceDecoder *decoder = NULL;
    Error error;

    must(task->backend->new_decoder(task->backend, &decoder, &error), &error);
    return jpeg_task_try(task, decode, decoder);
}

static void report(JpegTask *task, const char *path)
{
    printf("hardware\t%s\n", task->backend->description);
    jpeg_task_load(task, path);

    Trial own = task->encodes ? try_encoder(task) : try_decoder(task);
    if (!own.exact)
        errx(EXIT_FAILURE, "camchain's pixels for %s are not libjpeg-turbo's", path);
    trial_print(&own, "camchain");
    printf("bytes\t%zu\n", own.jpeg_size);

    report_nvjpeg(task);
    jpeg_task_done(task);
    putchar('\n');
}

/* Whether the word is the first of the two. */
static bool choose(const char *word, const char *first, const char *second)
{
    if (strcmp(word, first) != 0 && strcmp(word, second) != 0)
        errx(EX_USAGE, USAGE);
    return strcmp(word, first) == 0;
}

int main(int argc, char **argv)
{
    _cleanup_(backend_unrefp) Backend *backend = NULL;
    int n_multiprocessors = partition_take_option(&argc, &argv);
    DeviceStream *stream;
    Error error;

    if (argc < 4 || argc % 2 != 0)
        errx(EX_USAGE, USAGE);

    setvbuf(stdout, NULL, _IOLBF, 0);
    must(driver_load(&error), &error);
    if (choose(argv[1], "sleep", "spin"))
        make_waits_sleep();
    else
        make_waits_spin();
    if (n_multiprocessors && !partition_enter(n_multiprocessors, argc / 2 - 1))
        return EXIT_SUCCESS;

    must(cuda_backend_new(&backend, &error), &error);
    must(backend->new_stream(backend, &stream, &error), &error);
    if (n_multiprocessors) {
        partition_probe(NULL, 0, stream->handle);
        must(stream->finish(stream, &error), &error);
        partition_check_probes();
    }

    for (int i = 2; i < argc; i += 2)
        report(&(JpegTask){.backend = backend,
                           .stream = stream,
                           .encodes = choose(argv[i], "encode", "decode")},
               argv[i + 1]);
    stream->free(stream);
    return EXIT_SUCCESS;
}
