/* The kernel leaves the restart intervals in the host's memory, in any order. The host joins them
 * as it copies them to the file. */
#include "cuda/jpeg-encoder.h"

#include <string.h>

#include "codec/jpeg-header.h"
#include "codec/jpeg-tables.h"
#include "cuda/device/jpeg-encode.h"
#include "cuda/linear.h"
#include "cuda/pitched.h"
#include "cuda/routine.h"
#include "cuda/shared-module.h"

/* An interval takes the room that it would need if every byte had to be stuffed, so this is enough
 * for 2 bits a pixel. */
#define PIXELS_PER_BYTE_OF_ROOM 2
#define MARKER_RST0 0xd0
#define MARKER_EOI 0xd9

typedef struct EncoderState {
    EncodeTable tables[2];
    unsigned taken[2]; /* frames use them in turn */
} EncoderState;

typedef struct CudaEncoder {
    DeviceEncoder encoder;
    const Gpu *gpu;
    SharedModule *module;
    CUfunction function;
    Queue queue;

    int quality; /* 0 where the GPU does not have `state` */
    JpegQuantisers quantisers;
    EncoderState state;
    CUdeviceptr device_state;
    unsigned turn;

    Mapped output; /* the list of intervals, and then their bytes */
    size_t output_size;
} CudaEncoder;

/* Takes one table of a DHT segment, and returns the next. */
static const uint8_t *derive_codes(const uint8_t *table, EncodeTable tables[static 2])
{
    unsigned *codes = table[0] >> 4 ? tables[table[0] & 1].ac : tables[table[0] & 1].dc;
    const uint8_t *symbol = table + 17;

    for (unsigned length = 1, code = 0; length <= 16; length++, code *= 2)
        for (int i = 0; i < table[length]; i++, symbol++, code++) {
            unsigned size = *symbol % 16;

            codes[*symbol] = code << size << CODE_LENGTH_BITS | (length + size);
        }
    return symbol;
}

static int send_state(CudaEncoder *cuda, int quality, Error *error)
{
    const uint8_t *end = jpeg_standard_tables + sizeof(jpeg_standard_tables);
    EncodeTable *tables = cuda->state.tables;

    cuda->quality = quality;
    cuda->quantisers = jpeg_quantisers(quality);
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 64; k++)
            tables[i].reciprocals[k] = (1 << 29) / cuda->quantisers.tables[i][k] + 1;
    for (const uint8_t *table = jpeg_standard_tables + 4; table < end;)
        table = derive_codes(table, tables);

    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = &cuda->state,
        .srcPitch = sizeof(cuda->state),
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = cuda->device_state,
        .dstPitch = sizeof(cuda->state),
        .WidthInBytes = sizeof(cuda->state),
        .Height = 1,
    };
    return CUDA_CALL(error, cuMemcpy2DAsync, &copy, cuda->queue.stream);
}

static EncodeJob describe_picture(const Image *image)
{
    const ImageSpec *spec = &image->spec;
    int shift = spec->format->chroma_shift, mcu_side = 8 << shift;
    int across = DIV_ROUND_UP(spec->width, mcu_side);

    return (EncodeJob){
        .image = device_image(image),
        .width = spec->width,
        .height = spec->height,
        .n_components = spec->format->n_planes,
        .chroma_shift = shift,
        .mcus_across = (unsigned)across,
        .n_mcus = (unsigned)(across * DIV_ROUND_UP(spec->height, mcu_side)),
        .interval_mcus = ENCODE_THREADS / ((1U << 2 * shift) + spec->format->n_planes - 1),
    };
}

static unsigned count_intervals(const EncodeJob *job)
{
    return DIV_ROUND_UP(job->n_mcus, job->interval_mcus);
}

static size_t list_size(const EncodeJob *job)
{
    return ROUND_UP(count_intervals(job) * sizeof(EncodedInterval), 128);
}

static int reserve_output(CudaEncoder *cuda, size_t size, Error *error)
{
    if (size <= cuda->output_size)
        return 0;

    cuda->output_size = 0;
    mapped_free(&cuda->output);
    int r = mapped_allocate(&cuda->output, size, error);
    if (r >= 0)
        cuda->output_size = size;
    return r;
}

/* Gives the intervals at least `room` bytes. */
static int run_kernel(CudaEncoder *cuda, EncodeJob *job, size_t room, Error *error)
{
    int r = reserve_output(cuda, list_size(job) + room, error);
    if (r < 0)
        return r;

    EncoderState *state = (EncoderState *)(uintptr_t)cuda->device_state;
    void *arguments[] = {job};

    job->tables = state->tables;
    job->taken = &state->taken[cuda->turn];
    cuda->turn ^= 1;
    job->next_taken = &state->taken[cuda->turn];
    job->room = (unsigned)(cuda->output_size - list_size(job));
    job->intervals = (EncodedInterval *)(uintptr_t)cuda->output.device;
    job->bytes = (uint8_t *)job->intervals + list_size(job);

    r = CUDA_CALL(error, cuLaunchKernel, cuda->function, count_intervals(job), 1, 1, ENCODE_THREADS,
                  1, 1, 0, cuda->queue.stream, arguments, NULL);
    return r < 0 ? r : queue_finish(&cuda->queue, error);
}

/* The room that all intervals need, or 0 where they had it. */
static size_t missing_room(const CudaEncoder *cuda, const EncodeJob *job)
{
    const EncodedInterval *intervals = cuda->output.host;
    size_t room = 0;

    for (unsigned i = 0; i < count_intervals(job); i++)
        if (intervals[i].size == 0)
            room = MAX(room, intervals[i].offset);
    return room;
}

static int write_file(const CudaEncoder *cuda, const EncodeJob *job, const ImageSpec *spec,
                      Buffer *jpeg, Error *error)
{
    const EncodedInterval *intervals = cuda->output.host;
    const uint8_t *bytes = (const uint8_t *)cuda->output.host + list_size(job);
    unsigned n_intervals = count_intervals(job);
    size_t size = JPEG_MAX_HEADER_SIZE;

    for (unsigned i = 0; i < n_intervals; i++)
        size += intervals[i].size + 2;

    int r = buffer_reserve(jpeg, size, error);
    if (r < 0)
        return r;

    uint8_t *to = jpeg->data;
    to += jpeg_write_header(to, spec, &cuda->quantisers, (int)job->interval_mcus);
    for (unsigned i = 0; i < n_intervals; i++) {
        to = mempcpy(to, bytes + intervals[i].offset, intervals[i].size);
        *to++ = 0xff;
        *to++ = i + 1 < n_intervals ? MARKER_RST0 + i % 8 : MARKER_EOI;
    }
    jpeg->size = (size_t)(to - jpeg->data);
    return 0;
}

static int encode(DeviceEncoder *encoder, const Image *image, int quality, Buffer *jpeg,
                  Error *error)
{
    CudaEncoder *cuda = CONTAINER_OF(encoder, CudaEncoder, encoder);
    EncodeJob job = describe_picture(image);
    size_t room = (size_t)job.width * (size_t)job.height / PIXELS_PER_BYTE_OF_ROOM;

    int r = gpu_enter(cuda->gpu, error);
    if (r >= 0 && quality != cuda->quality)
        r = send_state(cuda, quality, error);
    if (r >= 0)
        r = run_kernel(cuda, &job, room, error);
    if (r >= 0 && (room = missing_room(cuda, &job)) > 0)
        r = run_kernel(cuda, &job, room + room / 2, error);
    if (r < 0) {
        queue_drain(&cuda->queue);
        cuda->quality = 0;
        return r;
    }
    return write_file(cuda, &job, &image->spec, jpeg, error);
}

static void free_encoder(DeviceEncoder *encoder)
{
    CudaEncoder *cuda = CONTAINER_OF(encoder, CudaEncoder, encoder);

    gpu_enter_to_release(cuda->gpu);
    queue_drain(&cuda->queue);
    mapped_free(&cuda->output);
    linear_free(cuda->device_state);
    queue_done(&cuda->queue);
    shared_module_release(cuda->module);
    free(cuda);
}

int cuda_encoder_new(const Gpu *gpu, DeviceEncoder **ret, Error *error)
{
    CudaEncoder *cuda = malloc(sizeof(*cuda));
    if (!cuda)
        return error_oom(error);

    *cuda = (CudaEncoder){.encoder = {encode, free_encoder}, .gpu = gpu};
    _cleanup_(device_encoder_freep) DeviceEncoder *encoder = &cuda->encoder;

    int r = gpu_enter(gpu, error);
    if (r >= 0)
        r = shared_module_acquire(gpu, ROUTINE_SOURCE("jpeg-encode"), &cuda->module, error);
    if (r >= 0)
        r = CUDA_CALL(error, cuModuleGetFunction, &cuda->function,
                      shared_module_handle(cuda->module), "camchain_encode");
    if (r >= 0)
        r = queue_init(&cuda->queue, true, error);
    if (r >= 0)
        r = linear_allocate(&cuda->device_state, sizeof(cuda->state), cuda->queue.stream, error);
    if (r < 0)
        return r;

    *ret = TAKE_PTR(encoder);
    return 0;
}
