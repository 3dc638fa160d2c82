#include "media/shared-image.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* In a private page just before the picture. */
typedef struct Sharing {
    int fd;
    uint64_t id;
    size_t size;
    HostMemory *pinned_by;
} Sharing;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static Sharing *sharing_of(const Image *image)
{
    return (Sharing *)(image->planes[0].data - page_size());
}

static size_t stride_of(const ImageSpec *spec)
{
    return ROUND_UP(format_row_bytes(spec->format, 0, spec->width), 4);
}

static size_t size_of(const ImageSpec *spec)
{
    return ROUND_UP(image_size(spec, stride_of(spec)), page_size());
}

int shared_image_map(HostMemory *pins, const ImageSpec *spec, int memfd, Image *ret, Error *error)
{
    static _Atomic uint64_t n_mapped;
    size_t size = size_of(spec);
    int access = PROT_READ | PROT_WRITE;
    Error unpinned;

    _cleanup_close_ int fd = fcntl(memfd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || ftruncate(fd, (off_t)size) < 0)
        return error_set_errno(error, -errno, "cannot use shared memory");

    Sharing *sharing = mmap(NULL, page_size() + size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sharing == MAP_FAILED)
        return error_oom(error);

    uint8_t *data = (uint8_t *)sharing + page_size();
    if (mmap(data, size, access, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        munmap(sharing, page_size() + size);
        return error_oom(error);
    }

    *sharing = (Sharing){take_fd(&fd), ++n_mapped, size, NULL};
    if (pins && pins->pin && pins->pin(pins, data, size, &unpinned) >= 0)
        sharing->pinned_by = pins;
    *ret = image_view(spec, data, stride_of(spec));
    return 0;
}

int shared_image_allocate(HostMemory *pins, const ImageSpec *spec, Image *ret, Error *error)
{
    _cleanup_close_ int fd = memfd_create("camchain-frame", MFD_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, -errno, "cannot make shared memory");
    return shared_image_map(pins, spec, fd, ret, error);
}

void shared_image_free(Image *image)
{
    Sharing *sharing = sharing_of(image);

    if (sharing->pinned_by)
        sharing->pinned_by->unpin(sharing->pinned_by, image->planes[0].data);
    close(sharing->fd);
    munmap(sharing, page_size() + sharing->size);
}

int shared_image_fd(const Image *image)
{
    return sharing_of(image)->fd;
}

uint64_t shared_image_id(const Image *image)
{
    return sharing_of(image)->id;
}

static int allocate(_unused_ ImageMemory *memory, const ImageSpec *spec, Image *ret, Error *error)
{
    return shared_image_allocate(NULL, spec, ret, error);
}

static void release(_unused_ ImageMemory *memory, Image *image)
{
    shared_image_free(image);
}

ImageMemory shared_images = {allocate, release};
