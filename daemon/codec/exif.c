#include "codec/exif.h"

#include <string.h>

#define HEADER_SIZE 8
#define ENTRY_SIZE 12
#define TAG_ORIENTATION 0x0112
#define TYPE_LONG 4

/* The stored picture is mirrored first, and then transposed. */
static const struct {
    bool mirror_x, mirror_y, transpose;
} turns[] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

static uint32_t read_number(const uint8_t *data, int size, bool big_endian)
{
    uint32_t number = 0;

    for (int i = 0; i < size; i++)
        number = number << 8 | data[big_endian ? i : size - 1 - i];
    return number;
}

int exif_orientation(const uint8_t *data, size_t size)
{
    if (size < HEADER_SIZE || (memcmp(data, "II*\0", 4) != 0 && memcmp(data, "MM\0*", 4) != 0))
        return EXIF_UPRIGHT;

    /* The first directory describes the picture, and any second one its thumbnail. */
    bool big = data[0] == 'M';
    size_t at = read_number(data + 4, 4, big);
    if (at > size - 2)
        return EXIF_UPRIGHT;

    size_t count = MIN(read_number(data + at, 2, big), (size - at - 2) / ENTRY_SIZE);
    for (const uint8_t *entry = data + at + 2; count > 0; count--, entry += ENTRY_SIZE)
        if (read_number(entry, 2, big) == TAG_ORIENTATION) {
            int value_size = read_number(entry + 2, 2, big) == TYPE_LONG ? 4 : 2;
            uint32_t value = read_number(entry + 8, value_size, big);

            return value > EXIF_UPRIGHT && value < ELEMENTSOF(turns) ? (int)value : EXIF_UPRIGHT;
        }
    return EXIF_UPRIGHT;
}

ImageSpec exif_upright_spec(const ImageSpec *spec, int orientation)
{
    ImageSpec upright = *spec;

    if (turns[orientation].transpose) {
        upright.width = spec->height;
        upright.height = spec->width;
    }
    return upright;
}

static void turn_plane(const Plane *from, const Plane *to, size_t pixel_size, int orientation)
{
    int width = (int)(from->row_bytes / pixel_size), height = from->rows;
    bool transpose = turns[orientation].transpose;

    for (int y = 0; y < height; y++) {
        const uint8_t *row = plane_row(from, turns[orientation].mirror_y ? height - 1 - y : y);

        for (int x = 0; x < width; x++) {
            const uint8_t *pixel =
                row + pixel_size * (size_t)(turns[orientation].mirror_x ? width - 1 - x : x);
            uint8_t *place =
                plane_row(to, transpose ? x : y) + pixel_size * (size_t)(transpose ? y : x);

            if (pixel_size == 1)
                *place = *pixel;
            else
                memcpy(place, pixel, pixel_size);
        }
    }
}

void exif_turn(const Image *from, const Image *to, int orientation)
{
    const PixelFormat *format = from->spec.format;

    for (int i = 0; i < format->n_planes; i++)
        turn_plane(&from->planes[i], &to->planes[i], (size_t)format->components[0].step,
                   orientation);
}

int exif_turn_upright(ImageBuffer *frame, int orientation, Error *error)
{
    ImageSpec spec = exif_upright_spec(&frame->image.spec, orientation);
    ImageBuffer upright;

    if (orientation == EXIF_UPRIGHT)
        return 0;

    int r = image_buffer_init(&upright, frame->memory, &spec, 0, error);
    if (r < 0)
        return r;

    exif_turn(&frame->image, &upright.image, orientation);
    image_buffer_done(frame);
    *frame = upright;
    return 0;
}
