/* A queue of work on the GPU, for code that sees no CUDA. */
#pragma once

#include "base/error.h"

typedef struct DeviceStream DeviceStream;

struct DeviceStream {
    struct CUstream_st *handle;

    /* Makes the GPU the calling thread's. */
    int (*enter)(DeviceStream *stream, Error *error);
    /* Returns once all that is queued is done. */
    int (*finish)(DeviceStream *stream, Error *error);
    void (*free)(DeviceStream *stream);
};
