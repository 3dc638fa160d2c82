/* What the host hands to a pass's kernel: an Area, a DeviceImage for each buffer and table, and the
 * values of all stages, both in the order of the stages. */
#pragma once

#define WARP_SIZE 32

typedef struct Area {
    int width, height; /* of the picture */
    int begin, end;    /* the rows to store; `begin` is even */
    int strip_rows;    /* rows that one warp stores; a multiple of the kernel's batch, and even */
    /* With a stencil, the first `n_longer` strips have `extra_rows` more, which is such a multiple
     * too. */
    int n_longer, extra_rows;
} Area;

/* Kernels move whole groups of pixels, so rows have room for a multiple of this many. */
#define DEVICE_WIDTH_UNIT 16

typedef struct DeviceImage {
    unsigned char *data[3];
    unsigned pitch[3]; /* in bytes */
} DeviceImage;

/* One for each level. */
#define HISTOGRAM_THREADS 256

/* What paste takes besides the larger picture, which has a plane for each channel. */
typedef struct Paste {
    DeviceImage picture;          /* by channel: its first sample, and its pitch */
    int step, channels;           /* bytes from pixel to pixel; channels of the larger picture */
    int x, y, width, height;      /* of the picture */
    int left, top, right, bottom; /* of the cell */
} Paste;

/* A thread takes an aligned word of a row. */
#define PASTE_SPAN 4
#define PASTE_THREADS 128
