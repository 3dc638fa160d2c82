/* The GPU's JPEG encoder and decoder beside libjpeg-turbo, on a drawn frame with noise. Each trial
 * takes about a tenth of a second, once its kernels are in the cache. */
#pragma once

#include "compiler/backend.h"

#define JPEG_TRIAL_WIDTH 1280
#define JPEG_TRIAL_HEIGHT 720

typedef enum JpegWork {
    JPEG_ENCODING,
    JPEG_DECODING,
    N_JPEG_WORKS
} JpegWork;

/* "encode" and "decode" */
extern const char *const jpeg_work_names[N_JPEG_WORKS];

/* The shortest of several frames. */
typedef struct JpegTimes {
    double gpu_msec, cpu_msec;
} JpegTimes;

/* Fails with -EBADMSG where the GPU's pixels are not libjpeg-turbo's, and with -EOPNOTSUPP for a
 * back end that cannot do the work. */
int jpeg_trial_run(Backend *backend, JpegWork work, JpegTimes *ret, Error *error);
