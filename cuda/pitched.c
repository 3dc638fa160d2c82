#include "cuda/pitched.h"

static CUdeviceptr device_address(const uint8_t *data)
{
    return (CUdeviceptr)(uintptr_t)data;
}

int pitched_allocate(Image *image, const ImageSpec *spec, CUstream stream, Error *error)
{
    int padded_width = ROUND_UP(spec->width, DEVICE_WIDTH_UNIT);

    *image = (Image){.spec = *spec};
    for (int i = 0; i < spec->format->n_planes; i++) {
        Plane *plane = &image->planes[i];
        CUdeviceptr address;

        plane->row_bytes = format_row_bytes(spec->format, i, spec->width);
        plane->rows = format_plane_rows(spec->format, i, spec->height);

        int r = CUDA_CALL(error, cuMemAllocPitch, &address, &plane->pitch,
                          format_row_bytes(spec->format, i, padded_width), (size_t)plane->rows,
                          WIDEST_ACCESS);
        if (r < 0)
            return r;
        plane->data = (uint8_t *)(uintptr_t)address;

        r = CUDA_CALL(error, cuMemsetD8Async, address, POISON, plane->pitch * (size_t)plane->rows,
                      stream);
        if (r < 0)
            return r;
    }
    return 0;
}

void pitched_free(Image *image)
{
    for (int i = 0; i < MAX_PLANES; i++)
        if (image->planes[i].data)
            CUDA_RELEASE(cuMemFree, device_address(image->planes[i].data));
    *image = (Image){0};
}

static CUmemorytype source_type(const Image *from, bool upload)
{
    if (from->place == PLACE_ARRAYS)
        return CU_MEMORYTYPE_ARRAY;
    return upload && from->place == PLACE_HOST ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

/* Within the GPU, the driver may refuse a pitch that it did not choose. A single row needs none. */
static int queue_copy(CUDA_MEMCPY2D copy, CUstream stream, Error *error)
{
    size_t n_rows = copy.Height, pitch = copy.srcPitch;

    int r = CUDA_CALL(error, cuMemcpy2DAsync, &copy, stream);
    if (r != -EIO || copy.srcMemoryType != CU_MEMORYTYPE_DEVICE ||
        copy.dstMemoryType != CU_MEMORYTYPE_DEVICE || pitch == copy.dstPitch)
        return r;

    copy.Height = 1;
    copy.srcPitch = copy.dstPitch;
    for (r = 0; r >= 0 && n_rows > 0; n_rows--) {
        r = CUDA_CALL(error, cuMemcpy2DAsync, &copy, stream);
        copy.srcDevice += pitch;
        copy.dstDevice += copy.dstPitch;
    }
    return r;
}

static int copy_rows(const Image *from, const Image *to, bool upload, int begin, int end,
                     CUstream stream, Error *error)
{
    const PixelFormat *format = from->spec.format;

    for (int i = 0; i < format->n_planes; i++) {
        int first = format_plane_rows(format, i, begin);
        uint8_t *source = plane_row(&from->planes[i], first);
        uint8_t *destination = plane_row(&to->planes[i], first);
        /* The memory types say which of the addresses of a side counts. */
        CUDA_MEMCPY2D copy = {
            .srcMemoryType = source_type(from, upload),
            .srcArray = (CUarray)from->planes[i].data,
            .srcY = from->place == PLACE_ARRAYS ? (size_t)first : 0,
            .srcHost = source,
            .srcDevice = device_address(source),
            .srcPitch = from->planes[i].pitch,
            .dstMemoryType = upload ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
            .dstHost = destination,
            .dstDevice = device_address(destination),
            .dstPitch = to->planes[i].pitch,
            .WidthInBytes = from->planes[i].row_bytes,
            .Height = (size_t)(format_plane_rows(format, i, end) - first),
        };

        int r = queue_copy(copy, stream, error);
        if (r == -EIO && from->place != PLACE_HOST)
            return error_set(error, r,
                             "cannot read plane %d of a plug-in's frame as %d rows of %zu "
                             "bytes on the GPU: %s",
                             i, from->planes[i].rows, copy.WidthInBytes, error->message);
        if (r < 0)
            return r;
    }
    return 0;
}

int pitched_upload(const Image *host, const Image *device, int begin, int end, CUstream stream,
                   Error *error)
{
    return copy_rows(host, device, true, begin, end, stream, error);
}

int pitched_download(const Image *device, const Image *host, int begin, int end, CUstream stream,
                     Error *error)
{
    return copy_rows(device, host, false, begin, end, stream, error);
}

DeviceImage device_image(const Image *image)
{
    DeviceImage view;

    for (int i = 0; i < MAX_PLANES; i++) {
        view.data[i] = image->planes[i].data;
        view.pitch[i] = (unsigned)image->planes[i].pitch;
    }
    return view;
}
