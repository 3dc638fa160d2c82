/* A frame is one upload, three kernels and one wait. The bytes have to be copied to pinned memory
 * anyway, so the host removes the stuffing on the way, which spares the GPU two more kernels. */
#include "cuda/jpeg-decoder.h"

#include <string.h>

#include "cuda/jpeg-lookup.h"
#include "cuda/linear.h"
#include "cuda/routine.h"
#include "cuda/shared-module.h"

/* Codes fall into step within a few MCUs. A shorter piece is read more often, and a longer one
 * leaves fewer threads with more to do. */
#define PIECE_MCUS 3
#define MIN_PIECE_SHIFT 8
#define MAX_PIECE_SHIFT 12
/* Each block of `index` adds up the counts of the pieces before it. */
#define MAX_PIECES (1U << 18)

#define ALIGNMENT 128

enum {
    SYNCHRONISE,
    INDEX,
    PIXELS,
    N_KERNELS
};

static const struct {
    const char *name;
    unsigned n_threads;
} kernels[N_KERNELS] = {
    [SYNCHRONISE] = {"camchain_jpeg_synchronise", PIECE_THREADS},
    [INDEX] = {"camchain_jpeg_index", PIECE_THREADS},
    [PIXELS] = {"camchain_jpeg_pixels", PIXEL_THREADS},
};

typedef struct CudaDecoder {
    DeviceDecoder decoder;
    const Gpu *gpu;
    HostMemory *memory;
    Queue queue;
    SharedModule *module;
    CUfunction functions[N_KERNELS];
    Mapped verdict;

    /* The GPU's memory starts with a copy of the staging memory, and the kernels' own follows. */
    void *staging;
    CUdeviceptr device;
    size_t staging_size, device_size;
    JpegLookup lookup;
} CudaDecoder;

/* One frame's. */
typedef struct Work {
    DecodeJob job;
    unsigned n_blocks[N_KERNELS];
    size_t ends_at, words_at, upload_size; /* in both memories */
} Work;

/* Returns the offset of so many more bytes. */
static size_t append(size_t *size, size_t more)
{
    size_t offset = ROUND_UP(*size, ALIGNMENT);

    *size = offset + more;
    return offset;
}

/* Both take more than is asked, so that sizes which vary soon stop allocating. */
static int reserve_staging(CudaDecoder *self, size_t size, Error *error)
{
    if (size <= self->staging_size)
        return 0;

    if (self->staging)
        self->memory->release(self->memory, TAKE_PTR(self->staging));
    int r = self->memory->allocate(self->memory, 2 * size, &self->staging, error);
    self->staging_size = r < 0 ? 0 : 2 * size;
    return r;
}

static int reserve_device(CudaDecoder *self, size_t size, Error *error)
{
    if (size <= self->device_size)
        return 0;

    linear_free(self->device);
    self->device = 0;
    self->lookup.is_uploaded = false;
    int r = linear_allocate(&self->device, 2 * size, self->queue.stream, error);
    self->device_size = r < 0 ? 0 : 2 * size;
    return r;
}

static unsigned choose_piece_shift(const JpegBaseline *jpeg)
{
    size_t bits = jpeg->scan_size * 8;
    size_t wanted = MAX(bits * PIECE_MCUS / jpeg->n_mcus, 2 * bits / MAX_PIECES);
    unsigned shift = MIN_PIECE_SHIFT;

    while (shift < MAX_PIECE_SHIFT && (size_t)1 << shift < wanted)
        shift++;
    return shift;
}

static unsigned count_blocks(const JpegComponent *component)
{
    return (unsigned)(component->across * component->down);
}

static unsigned make_chroma_ring(unsigned n_luma, unsigned n_phases)
{
    unsigned ring = 0;

    for (unsigned i = 0; i < RING_BITS; i++)
        ring |= (unsigned)(i % n_phases >= n_luma) << (RING_BITS + RING_START - i) % RING_BITS;
    return ring;
}

static DecodeJob describe_scan(const JpegBaseline *jpeg)
{
    unsigned n_luma = count_blocks(&jpeg->components[0]);
    unsigned n_chroma = count_blocks(&jpeg->components[1]);

    return (DecodeJob){
        .piece_shift = choose_piece_shift(jpeg),
        .n_intervals = jpeg->n_intervals,
        .interval_mcus = jpeg->interval_mcus,
        .n_mcus = jpeg->n_mcus,
        .mcu_columns = jpeg->mcu_columns,
        .n_phases = n_luma + 2 * n_chroma,
        .first_u = n_luma,
        .first_v = n_luma + n_chroma,
        .chroma_ring = make_chroma_ring(n_luma, n_luma + 2 * n_chroma),
    };
}

/* The zigzag goes along the diagonals, up the even ones and down the odd ones. */
static void list_positions(const uint8_t *quantisers, uint16_t positions[static N_POSITIONS])
{
    int count = 0;

    for (int diagonal = 0; diagonal < 15; diagonal++)
        for (int i = MAX(diagonal - 7, 0); i <= MIN(diagonal, 7); i++, count++) {
            int y = diagonal % 2 ? i : diagonal - i;

            positions[count] = (uint16_t)(quantisers[count] << 8 | (y * 8 + diagonal - y));
        }
    for (; count < N_POSITIONS; count++)
        positions[count] = positions[63];
}

static void describe_planes(const JpegBaseline *jpeg, const Image *image, DecodeHeader *header,
                            Work *work)
{
    unsigned group_ends[MAX_PLANES], n_groups = 0, phase = 0;

    for (int i = 0; i < MAX_PLANES; i++) {
        const JpegComponent *component = &jpeg->components[i];
        const Plane *plane = &image->planes[i];
        unsigned columns = (unsigned)DIV_ROUND_UP(plane->row_bytes, 8);
        unsigned rows = (unsigned)plane->rows;

        if (i < jpeg->n_components) {
            header->planes[i] = (DecodePlane){.data = plane->data,
                                              .pitch = (unsigned)plane->pitch,
                                              .rows = rows,
                                              .columns = columns,
                                              .wide = component->across > 1,
                                              .tall = component->down > 1,
                                              .first_phase = phase};
            list_positions(component->quantisers, header->positions[i]);
            n_groups += DIV_ROUND_UP(columns * DIV_ROUND_UP(rows, 8), PIXEL_THREADS);
            phase += count_blocks(component);
        }
        group_ends[i] = n_groups;
    }
    work->job.first_u_group = group_ends[0];
    work->job.first_v_group = group_ends[1];
    work->n_blocks[PIXELS] = n_groups;
}

static size_t sums_size(size_t count)
{
    return count * MAX_PLANES * sizeof(unsigned);
}

/* Fills the staging memory as far as the coded data. Returns 0 for a frame that is refused. */
static int stage(CudaDecoder *self, const JpegBaseline *jpeg, Work *work, Error *error)
{
    DecodeJob *job = &work->job;
    size_t unit = (size_t)1 << job->piece_shift >> 3, room = jpeg_baseline_room(jpeg, unit);
    size_t size = sizeof(DecodeHeader);

    if (room + TAIL_BYTES >= MAX_CODED_BYTES || room / unit > MAX_PIECES ||
        !jpeg_lookup_update(&self->lookup, jpeg, job->first_u, job->n_phases))
        return 0;

    work->ends_at = append(&size, jpeg->n_intervals * sizeof(uint32_t));
    work->words_at = append(&size, room + TAIL_BYTES);
    append(&size, sums_size(MAX_PIECES / PIECE_THREADS));
    int r = reserve_staging(self, size, error);
    if (r < 0)
        return r;

    uint8_t *staging = self->staging;
    uint32_t *ends = (uint32_t *)(staging + work->ends_at);
    if (!jpeg_baseline_unstuff(jpeg, unit, staging + work->words_at, ends))
        return 0;

    DecodeHeader *header = self->staging;
    header->n_synchronised = header->refused = 0;
    job->n_long_tables = self->lookup.n_long_tables;
    job->n_flat_patterns = self->lookup.n_flat_patterns;
    job->n_pieces = (unsigned)DIV_ROUND_UP(ends[jpeg->n_intervals - 1], unit);
    work->upload_size = work->words_at + job->n_pieces * unit + TAIL_BYTES;

    /* `synchronise` also sets a place after the last piece. */
    work->n_blocks[SYNCHRONISE] =
        job->n_pieces < PIECE_THREADS ? 1 : (job->n_pieces - LEAD_PIECES) / OWN_PIECES + 1;
    work->n_blocks[INDEX] = DIV_ROUND_UP(job->n_pieces, PIECE_THREADS);
    return 1;
}

static void *on_device(const CudaDecoder *self, size_t offset)
{
    return (void *)(uintptr_t)(self->device + offset);
}

static int place_buffers(CudaDecoder *self, Work *work, Error *error)
{
    DecodeJob *job = &work->job;
    size_t group_sums = append(&work->upload_size, sums_size(work->n_blocks[INDEX]));
    size_t size = work->upload_size;
    size_t places = append(&size, (job->n_pieces + 1) * sizeof(unsigned));
    size_t counts = append(&size, (job->n_pieces + 1) * sizeof(unsigned));
    size_t exits = append(&size, work->n_blocks[SYNCHRONISE] * sizeof(unsigned));
    size_t piece_sums = append(&size, sums_size(job->n_pieces));
    size_t blocks = append(&size, (size_t)job->n_mcus * job->n_phases * sizeof(BlockEntry));

    int r = reserve_device(self, size, error);
    if (r < 0)
        return r;

    memset((uint8_t *)self->staging + group_sums, 0, work->upload_size - group_sums);
    job->header = on_device(self, 0);
    job->interval_ends = on_device(self, work->ends_at);
    job->words = on_device(self, work->words_at);
    job->group_sums = on_device(self, group_sums);
    job->places = on_device(self, places);
    job->counts = on_device(self, counts);
    job->exits = on_device(self, exits);
    job->piece_sums = on_device(self, piece_sums);
    job->blocks = on_device(self, blocks);
    job->verdict = (void *)(uintptr_t)self->verdict.device;
    return 0;
}

static int upload(CudaDecoder *self, size_t end, Error *error)
{
    DecodeHeader *header = self->staging;
    size_t start = self->lookup.is_uploaded ? sizeof(header->tables) : 0;
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = (uint8_t *)self->staging + start,
        .srcPitch = end - start,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = self->device + start,
        .dstPitch = end - start,
        .WidthInBytes = end - start,
        .Height = 1,
    };

    if (!self->lookup.is_uploaded)
        header->tables = self->lookup.tables;
    return CUDA_CALL(error, cuMemcpy2DAsync, &copy, self->queue.stream);
}

static int run(CudaDecoder *self, Work *work, Error *error)
{
    void *arguments[] = {&work->job};

    int r = upload(self, work->upload_size, error);
    for (int i = 0; r >= 0 && i < N_KERNELS && work->n_blocks[i] > 0; i++)
        r = CUDA_CALL(error, cuLaunchKernel, self->functions[i], work->n_blocks[i], 1, 1,
                      kernels[i].n_threads, 1, 1, 0, self->queue.stream, arguments, NULL);
    return r < 0 ? r : queue_finish(&self->queue, error);
}

static int decode(DeviceDecoder *decoder, const uint8_t *data, const JpegLayout *layout,
                  const Image *image, Error *error)
{
    CudaDecoder *self = CONTAINER_OF(decoder, CudaDecoder, decoder);
    DecodeVerdict *verdict = self->verdict.host;
    JpegBaseline jpeg;

    if (!jpeg_baseline_parse(data, layout, &jpeg))
        return DECODE_REFUSED;

    Work work = {.job = describe_scan(&jpeg)};
    int r = gpu_enter(self->gpu, error);
    if (r >= 0)
        r = stage(self, &jpeg, &work, error);
    if (r <= 0)
        return r;

    if (image)
        describe_planes(&jpeg, image, self->staging, &work);
    *verdict = (DecodeVerdict){0};
    r = place_buffers(self, &work, error);
    if (r >= 0)
        r = run(self, &work, error);
    if (r < 0) {
        queue_drain(&self->queue);
        return r;
    }

    self->lookup.is_uploaded = true;
    return verdict->refused ? DECODE_REFUSED : verdict->has_filler ? DECODE_FILLER : DECODE_DONE;
}

static void free_decoder(DeviceDecoder *decoder)
{
    CudaDecoder *self = CONTAINER_OF(decoder, CudaDecoder, decoder);

    gpu_enter_to_release(self->gpu);
    queue_done(&self->queue);
    shared_module_release(self->module);
    mapped_free(&self->verdict);
    linear_free(self->device);
    if (self->staging)
        self->memory->release(self->memory, self->staging);
    free(self);
}

int cuda_decoder_new(const Gpu *gpu, HostMemory *memory, DeviceDecoder **ret, Error *error)
{
    CudaDecoder *self = calloc(1, sizeof(*self));
    if (!self)
        return error_oom(error);

    self->decoder = (DeviceDecoder){decode, free_decoder};
    self->gpu = gpu;
    self->memory = memory;

    int r = gpu_enter(gpu, error);
    if (r >= 0)
        r = shared_module_acquire(gpu, ROUTINE_SOURCE("jpeg-decode"), &self->module, error);
    for (int i = 0; r >= 0 && i < N_KERNELS; i++)
        r = CUDA_CALL(error, cuModuleGetFunction, &self->functions[i],
                      shared_module_handle(self->module), kernels[i].name);
    if (r >= 0)
        r = queue_init(&self->queue, true, error);
    if (r >= 0)
        r = mapped_allocate(&self->verdict, sizeof(DecodeVerdict), error);
    if (r < 0)
        free_decoder(&self->decoder);
    else
        *ret = &self->decoder;
    return r;
}
