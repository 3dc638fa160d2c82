/* A walk along the markers of a JPEG, which decodes nothing, allocates nothing, and takes any
 * bytes. */
#pragma once

#include "media/image.h"

/* What jpeg_complete() may add: the standard Huffman tables, and an end marker. */
#define JPEG_COMPLETION_SIZE (420 + 2)

typedef struct JpegLayout {
    size_t start; /* of the start marker; of the last, where it is doubled */
    size_t end;   /* after the first end marker; without one, where the picture breaks off */
    bool has_end;
    bool one_scan;             /* so that a decoder can tell whether all of it is there */
    size_t tables_at;          /* where the standard Huffman tables belong, or 0 if it needs none */
    size_t exif_at, exif_size; /* of the first EXIF block, from its TIFF header on; or 0 */
    ImageSpec spec;            /* that jpeg_decoded_spec() gives for its size and sampling */
} JpegLayout;

/* What a frame is held to. */
typedef struct JpegRules {
    int width, height; /* 0 for any size */
    bool allow_missing_eoi;
} JpegRules;

/* Walks the JPEG that `data` starts with, up to its end marker, the start of another JPEG, or the
 * end of the data. Fails with -ENODATA where the data ends before the scan begins, and with
 * -EBADMSG where more data would not help. Even then `ret` has the start, and the spec if the walk
 * got that far. Bytes after the end can show that a cut segment has taken in the next JPEG. */
int jpeg_walk(const uint8_t *data, size_t size, JpegLayout *ret, Error *error);

/* jpeg_walk() for all that there is of a frame: also refuses one that is cut or wrongly sized. */
int jpeg_check(const uint8_t *data, size_t size, const JpegRules *rules, JpegLayout *ret,
               Error *error);

/* The offset of the first bytes that are, or with more data could be, a JPEG's start; or `size`. */
size_t jpeg_find_start(const uint8_t *data, size_t size);

/* Whether the bytes hold a start or an end marker, one of which any JPEG stops at. */
bool jpeg_holds_boundary(const uint8_t *data, size_t size);

/* Copies the picture alone, with what it lacks for any decoder to show it, and returns the size.
 * `to` has room for `layout->end` + JPEG_COMPLETION_SIZE bytes. */
size_t jpeg_complete(const uint8_t *data, const JpegLayout *layout, uint8_t *to);

/* `format`, in JPEG's own matrix and range; or BGR3, where `format` cannot hold the size. */
ImageSpec jpeg_decoded_spec(const PixelFormat *format, int width, int height);
