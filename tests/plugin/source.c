/* A source that shows the file "frame", in the format and size that the config asks for. With
 * "arrays" in its argument the planes are arrays, and with "pipe" the FIFO "pace" sets its pace. */
#include <fcntl.h>

#include "media/format.h"
#include "mock.h"

typedef struct Mock {
    CUDA_MEMCPY2D uploads[MAX_PLANES];
    int n_planes, fd;
    bool is_lent;
} Mock;

static void allocate(CUDA_MEMCPY2D *upload, bool as_array, int index)
{
    size_t width = upload->WidthInBytes;

    upload->srcMemoryType = CU_MEMORYTYPE_HOST;
    upload->srcPitch = width;
    upload->dstMemoryType = as_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    upload->dstPitch = width + 2 * (size_t)(1 + 20 * index);
    if (as_array)
        MUST(cuArrayCreate, &upload->dstArray,
             &(CUDA_ARRAY_DESCRIPTOR){width, upload->Height, CU_AD_FORMAT_UNSIGNED_INT8, 1});
    else
        MUST(cuMemAlloc, &upload->dstDevice, upload->dstPitch * upload->Height);
}

static int open_pace(void)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/pace", getenv("MOCK_FOLDER"));
    return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

static int mock_open(CamchainSourceSetup *setup, void **state)
{
    if (is_on("fail-open"))
        return camchain_fail(setup->error, "no sensor");

    const PixelFormat *format = format_from_name(setup->format);
    Mock *mock = *state = calloc(1, sizeof(Mock));
    FILE *file = open_file("frame");

    mock->n_planes = format->n_planes;
    for (int i = 0; i < format->n_planes; i++) {
        CUDA_MEMCPY2D *upload = &mock->uploads[i];

        upload->WidthInBytes = format_row_bytes(format, i, setup->width);
        upload->Height = (size_t)format_plane_rows(format, i, setup->height);
        allocate(upload, strstr(setup->argument, "arrays"), i);

        void *rows = malloc(upload->WidthInBytes * upload->Height);
        if (fread(rows, upload->WidthInBytes, upload->Height, file) != upload->Height)
            abort();
        upload->srcHost = rows;
        MUST(cuMemcpy2DAsync, upload, setup->stream);
        MUST(cuStreamSynchronize, setup->stream);
        free(rows);
    }
    fclose(file);

    setup->fd = mock->fd = strstr(setup->argument, "pipe") ? open_pace() : -1;
    setup->height += is_on("too-tall") ? 2 : 0;
    setup->format = is_on("odd-format") ? "RGB9" : setup->format;
    fprintf(stderr, "source opens for %s\n", setup->camera);
    return CAMCHAIN_OK;
}

static int mock_acquire(void *state, CamchainSourceFrame *frame)
{
    Mock *mock = state;
    char token;

    if (mock->is_lent)
        abort();
    if (is_on("fail"))
        return camchain_fail(frame->error, "cable pulled");
    if (is_on("silence") || (mock->fd >= 0 && read(mock->fd, &token, 1) != 1))
        return CAMCHAIN_NO_PICTURE;

    for (int i = 0; i < mock->n_planes; i++) {
        const CUDA_MEMCPY2D *plane = &mock->uploads[i];

        frame->memory = plane->dstArray ? CAMCHAIN_MEMORY_ARRAY : CAMCHAIN_MEMORY_DEVICE;
        frame->planes[i] = plane->dstArray ?: (void *)(uintptr_t)plane->dstDevice;
        frame->pitches[i] = plane->dstPitch / (is_on("short-pitch") ? 2 : 1);
    }
    if (is_on("no-plane"))
        frame->planes[mock->n_planes - 1] = NULL;
    if (is_on("host-memory"))
        frame->memory = CAMCHAIN_MEMORY_HOST;
    mock->is_lent = true;
    return CAMCHAIN_OK;
}

static void mock_release(void *state)
{
    Mock *mock = state;

    if (!mock->is_lent)
        abort();
    mock->is_lent = false;
}

static void mock_close(void *state)
{
    Mock *mock = state;

    if (mock->is_lent)
        abort();
    for (int i = 0; i < mock->n_planes; i++)
        if (mock->uploads[i].dstArray)
            DRIVER(cuArrayDestroy)(mock->uploads[i].dstArray);
        else
            DRIVER(cuMemFree)(mock->uploads[i].dstDevice);
    if (mock->fd >= 0)
        close(mock->fd);
    free(mock);
    fputs("source closes\n", stderr);
}

const CamchainSource *camchain_source(void)
{
    static const CamchainSource source = {sizeof(source), CAMCHAIN_ABI_VERSION, mock_open,
                                          mock_acquire,   mock_release,         mock_close};

    return &source;
}
