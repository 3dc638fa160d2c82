/* nvJPEG, one frame at a time. Its states and buffers are made before the first frame, and have
 * grown to their size before one is timed. */
#include "nvjpeg-peer.h"

#include <err.h>
#include <nvjpeg.h>

#include "workload.h"

#define MIN_AGREEMENT 0.99

typedef struct Way Way;

/* What a way does not use stays zeroed. */
typedef struct Peer {
    const JpegTask *task;
    const Way *way;
    nvjpegHandle_t library;
    cudaStream_t stream;
    nvjpegStatus_t status; /* of the latest call */

    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t encoder_params;
    void *file; /* pinned */
    size_t capacity, length;

    nvjpegJpegState_t state;
    nvjpegJpegDecoder_t decoder;
    nvjpegDecodeParams_t decoder_params;
    nvjpegJpegStream_t parsed;
    nvjpegBufferPinned_t pinned;
    nvjpegBufferDevice_t device;
} Peer;

struct Way {
    const char *name;
    bool (*open)(Peer *peer);
    Coder *coder;
    nvjpegBackend_t backend;
};

/* These expect a Peer named `peer`. */
#define OK(call) ((peer->status = (call)) == NVJPEG_STATUS_SUCCESS)
#define DESTROY(function, field) (peer->field ? (void)function(peer->field) : (void)0)

/* The wait that camchain's own encoder and decoder use. */
static bool finish(const Peer *peer)
{
    Error error;

    must(peer->task->stream->finish(peer->task->stream, &error), &error);
    return true;
}

static const ImageSpec *spec_of(const Peer *peer)
{
    return &peer->task->frames[0].device.spec;
}

static nvjpegImage_t planes_of(const TaskFrame *frame)
{
    nvjpegImage_t image = {0};

    for (int i = 0; i < MAX_PLANES; i++) {
        image.channel[i] = frame->device.planes[i].data;
        image.pitch[i] = frame->device.planes[i].pitch;
    }
    return image;
}

/* Making one takes long, so each lasts to the end. */
static bool open_library(Peer *peer)
{
    static nvjpegHandle_t libraries[2];
    bool hardware = !peer->task->encodes && peer->way->backend == NVJPEG_BACKEND_HARDWARE;

    peer->library = libraries[hardware];
    if (!peer->library &&
        !OK(nvjpegCreateEx(hardware ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_DEFAULT, NULL, NULL,
                           0, &peer->library)))
        return false;

    libraries[hardware] = peer->library;
    return true;
}

static bool create_encoder(Peer *peer)
{
#if NVJPEG_VER_MAJOR >= 13
    unsigned n_engines = 0;

    if (peer->way->backend == NVJPEG_BACKEND_HARDWARE)
        return OK(nvjpegGetHardwareEncoderInfo(peer->library, &n_engines)) && n_engines > 0 &&
               OK(nvjpegEncoderStateCreateWithBackend(peer->library, &peer->encoder,
                                                      NVJPEG_ENC_BACKEND_HARDWARE, peer->stream));
#endif
    return OK(nvjpegEncoderStateCreate(peer->library, &peer->encoder, peer->stream));
}

static bool open_encoder(Peer *peer)
{
    HostMemory *memory = peer->task->backend->memory;
    Error error;

    peer->capacity = image_size(spec_of(peer), 0);
    must(memory->allocate(memory, peer->capacity, &peer->file, &error), &error);

    return create_encoder(peer) &&
           OK(nvjpegEncoderParamsCreate(peer->library, &peer->encoder_params, peer->stream)) &&
           OK(nvjpegEncoderParamsSetQuality(peer->encoder_params, JPEG_TASK_QUALITY,
                                            peer->stream)) &&
           OK(nvjpegEncoderParamsSetOptimizedHuffman(peer->encoder_params, 0, peer->stream)) &&
           OK(nvjpegEncoderParamsSetSamplingFactors(peer->encoder_params, NVJPEG_CSS_420,
                                                    peer->stream));
}

static bool start_encoding(Peer *peer, const TaskFrame *frame)
{
    nvjpegImage_t planes = planes_of(frame);

    peer->length = peer->capacity;
    return OK(nvjpegEncodeYUV(peer->library, peer->encoder, peer->encoder_params, &planes,
                              NVJPEG_CSS_420, spec_of(peer)->width, spec_of(peer)->height,
                              peer->stream));
}

/* Without a `file`, only its length. */
static bool retrieve(Peer *peer, void *file, Bytes *ret)
{
    bool done = OK(nvjpegEncodeRetrieveBitstream(peer->library, peer->encoder, file, &peer->length,
                                                 peer->stream)) &&
                finish(peer);

    *ret = (Bytes){file, peer->length};
    return done && peer->length <= peer->capacity;
}

static bool encode_at_once(void *context, const TaskFrame *frame, Bytes *ret)
{
    Peer *peer = context;

    return start_encoding(peer, frame) && retrieve(peer, peer->file, ret);
}

static bool encode_length_first(void *context, const TaskFrame *frame, Bytes *ret)
{
    Peer *peer = context;

    return start_encoding(peer, frame) && retrieve(peer, NULL, ret) &&
           retrieve(peer, peer->file, ret);
}

static bool open_simple(Peer *peer)
{
    return OK(nvjpegJpegStateCreate(peer->library, &peer->state));
}

static bool decode_simple(void *context, const TaskFrame *frame, _unused_ Bytes *ret)
{
    nvjpegImage_t planes = planes_of(frame);
    Peer *peer = context;

    return OK(nvjpegDecode(peer->library, peer->state, frame->jpeg.data, frame->jpeg.size,
                           NVJPEG_OUTPUT_YUV, &planes, peer->stream)) &&
           finish(peer);
}

static bool open_phases(Peer *peer)
{
    return OK(nvjpegDecoderCreate(peer->library, peer->way->backend, &peer->decoder)) &&
           OK(nvjpegDecoderStateCreate(peer->library, peer->decoder, &peer->state)) &&
           OK(nvjpegBufferPinnedCreate(peer->library, NULL, &peer->pinned)) &&
           OK(nvjpegBufferDeviceCreate(peer->library, NULL, &peer->device)) &&
           OK(nvjpegStateAttachPinnedBuffer(peer->state, peer->pinned)) &&
           OK(nvjpegStateAttachDeviceBuffer(peer->state, peer->device)) &&
           OK(nvjpegJpegStreamCreate(peer->library, &peer->parsed)) &&
           OK(nvjpegDecodeParamsCreate(peer->library, &peer->decoder_params)) &&
           OK(nvjpegDecodeParamsSetOutputFormat(peer->decoder_params, NVJPEG_OUTPUT_YUV));
}

static bool decode_in_phases(void *context, const TaskFrame *frame, _unused_ Bytes *ret)
{
    nvjpegImage_t planes = planes_of(frame);
    Peer *peer = context;

    return OK(nvjpegJpegStreamParse(peer->library, frame->jpeg.data, frame->jpeg.size, 0, 0,
                                    peer->parsed)) &&
           OK(nvjpegDecodeJpegHost(peer->library, peer->decoder, peer->state, peer->decoder_params,
                                   peer->parsed)) &&
           OK(nvjpegDecodeJpegTransferToDevice(peer->library, peer->decoder, peer->state,
                                               peer->parsed, peer->stream)) &&
           OK(nvjpegDecodeJpegDevice(peer->library, peer->decoder, peer->state, &planes,
                                     peer->stream)) &&
           finish(peer);
}

static bool open_batch(Peer *peer)
{
    return open_simple(peer) &&
           OK(nvjpegDecodeBatchedInitialize(peer->library, peer->state, 1, 1, NVJPEG_OUTPUT_YUV));
}

static bool decode_batch_of_one(void *context, const TaskFrame *frame, _unused_ Bytes *ret)
{
    const uint8_t *data = frame->jpeg.data;
    nvjpegImage_t planes = planes_of(frame);
    Peer *peer = context;

    return OK(nvjpegDecodeBatched(peer->library, peer->state, &data, &frame->jpeg.size, &planes,
                                  peer->stream)) &&
           finish(peer);
}

static const Way encoding_ways[] = {
    {"retrieved at once", open_encoder, encode_at_once, NVJPEG_BACKEND_DEFAULT},
    {"length first", open_encoder, encode_length_first, NVJPEG_BACKEND_DEFAULT},
#if NVJPEG_VER_MAJOR >= 13
    {"HARDWARE", open_encoder, encode_at_once, NVJPEG_BACKEND_HARDWARE},
#endif
    {0},
};

static const Way decoding_ways[] = {
    {"nvjpegDecode", open_simple, decode_simple, NVJPEG_BACKEND_DEFAULT},
    {"HYBRID", open_phases, decode_in_phases, NVJPEG_BACKEND_HYBRID},
    {"GPU_HYBRID", open_phases, decode_in_phases, NVJPEG_BACKEND_GPU_HYBRID},
    {"HARDWARE", open_batch, decode_batch_of_one, NVJPEG_BACKEND_HARDWARE},
    {0},
};

static void peer_done(Peer *peer)
{
    HostMemory *memory = peer->task->backend->memory;

    finish(peer);
    DESTROY(nvjpegEncoderParamsDestroy, encoder_params);
    DESTROY(nvjpegEncoderStateDestroy, encoder);
    DESTROY(nvjpegDecodeParamsDestroy, decoder_params);
    DESTROY(nvjpegJpegStreamDestroy, parsed);
    DESTROY(nvjpegJpegStateDestroy, state);
    DESTROY(nvjpegBufferPinnedDestroy, pinned);
    DESTROY(nvjpegBufferDeviceDestroy, device);
    DESTROY(nvjpegDecoderDestroy, decoder);
    if (peer->file)
        memory->release(memory, peer->file);
}

static Trial try_way(const JpegTask *task, const Way *way)
{
    _cleanup_(peer_done) Peer peer = {.task = task, .way = way, .stream = task->stream->handle};

    if (!open_library(&peer) || !way->open(&peer)) {
        printf("way %s\tnot available\n", way->name);
        return (Trial){0};
    }

    Trial trial = jpeg_task_try(task, way->coder, &peer);
    if (!trial.works)
        printf("way %s\tfails with status %d\n", way->name, (int)peer.status);
    else
        printf("way %s\t%.0f%s\n", way->name, trial.usec,
               trial.agreement < MIN_AGREEMENT ? " but wrong" : "");
    return trial;
}

static bool beats(const Trial *trial, const Trial *other)
{
    if (trial->agreement < MIN_AGREEMENT || other->agreement < MIN_AGREEMENT)
        return trial->agreement >= other->agreement;
    return trial->usec < other->usec;
}

void report_nvjpeg(const JpegTask *task)
{
    const Way *fastest = NULL;
    Trial best = {0};

    for (const Way *way = task->encodes ? encoding_ways : decoding_ways; way->name; way++) {
        Trial trial = try_way(task, way);

        if (trial.works && beats(&trial, &best)) {
            best = trial;
            fastest = way;
        }
    }
    if (!fastest)
        errx(EXIT_FAILURE, "none of nvJPEG's ways works");

    trial_print(&best, "nvjpeg");
    printf("nvjpeg bytes\t%zu\nnvjpeg way\t%s\n", best.jpeg_size, fastest->name);
    printf("agreement\t%f\nmin agreement\t%f\n", best.agreement, MIN_AGREEMENT);
    printf("version\t%d.%d\n", NVJPEG_VER_MAJOR, NVJPEG_VER_MINOR);
}
