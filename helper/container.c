#include "helper/container.h"

#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/macro.h"

#define HEADER_SIZE 16

/* Each gives the size of a top-level part with its header, or 0 where that does not say. */
typedef uint64_t PartSize(const uint8_t header[static HEADER_SIZE]);

static uint64_t big_endian(const uint8_t *bytes, int size)
{
    uint64_t number = 0;

    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* What some phones append is no box. */
static uint64_t mp4_box_size(const uint8_t header[static HEADER_SIZE])
{
    uint64_t size = big_endian(header, 4);

    for (int i = 4; i < 8; i++)
        if (header[i] < 'a' || header[i] > 'z')
            return 0;
    return size == 1 ? big_endian(header + 8, 8) : size;
}

static uint64_t riff_chunk_size(const uint8_t header[static HEADER_SIZE])
{
    uint32_t size;

    memcpy(&size, header + 4, sizeof(size));
    size = le32toh(size);
    return memcmp(header, "RIFF", 4) == 0 && size != UINT32_MAX ? 8 + (uint64_t)size : 0;
}

/* The leading zeros of a size count its further bytes, and all ones stand for "unknown". */
static uint64_t ebml_element_size(const uint8_t header[static HEADER_SIZE])
{
    if (header[0] >> 4 != 1 || header[4] == 0)
        return 0;

    int length = __builtin_clz(header[4]) - 23;
    uint64_t unknown = (UINT64_C(1) << 7 * length) - 1;
    uint64_t size = big_endian(header + 4, length) & unknown;
    return size == unknown ? 0 : 4 + (uint64_t)length + size;
}

static PartSize *identify(const uint8_t header[static HEADER_SIZE])
{
    if (memcmp(header + 4, "ftyp", 4) == 0)
        return mp4_box_size;
    return memcmp(header, "\x1a\x45\xdf\xa3", 4) == 0 ? ebml_element_size : riff_chunk_size;
}

bool container_is_cut(const char *path)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    uint8_t header[HEADER_SIZE];
    PartSize *part_size = NULL;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return false;

    for (off_t at = 0; pread(fd, header, sizeof(header), at) == sizeof(header);) {
        part_size = part_size ?: identify(header);

        uint64_t size = part_size(header);
        if (size == 0 || size > (uint64_t)(status.st_size - at))
            return size > 0;
        at += (off_t)size;
    }
    return false;
}
