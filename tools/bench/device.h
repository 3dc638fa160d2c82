/* The part of the benchmark that nvcc compiles, as C sees it. Times are in microseconds a frame.
 * All of it works in the context that the CUDA back end has made current. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/* Enqueues one frame's work on the buffers of `set`. Returns false where it cannot. */
typedef bool Enqueue(void *context, int set, struct CUstream_st *stream);

/* Says that the context has only so many of the GPU's multiprocessors. */
void device_confine(int n_multiprocessors);

/* How many sets of buffers, of this many bytes each, it takes to outgrow the L2 cache. */
int device_sets_needed(size_t bytes);

typedef struct DeviceTime {
    double usec; /* infinite unless it works */
    bool works, on_stream;
} DeviceTime;

/* Captures a frame on each set in one graph, and times its replays with events. With `on_stream`,
 * or where the work cannot be captured, it queues the frames anew each time and takes the wall
 * clock. */
DeviceTime device_time(Enqueue *enqueue, void *context, int n_sets, bool on_stream);

/* Runs one frame where a profiler, if there is one, is told to look; on the whole GPU only. */
void device_profile(Enqueue *enqueue, void *context);

/* The fastest plain copy whose reads and writes add up to `bytes`. */
double device_time_copy(size_t bytes, int n_sets);

typedef struct NppShape {
    int width, height, pixel_bytes;
} NppShape;

/* Host frames with tight rows. */
typedef struct NppTask {
    const char *name; /* of a chain's config, or of a step in steps.py */
    NppShape input, output;
    int n_sets;
    bool on_stream, host_to_host;
    double min_agreement;
    const uint8_t *noise, *blocks;
    const uint8_t *expected; /* camchain's result for `blocks`, after `noise` */
} NppTask;

typedef struct NppResult {
    bool exists; /* without a twin, the rest is zero */
    DeviceTime kernels;
    double pageable, pinned;
    double agreement; /* the share of bytes that are close to the expected ones */
    char version[32], calls[512];
} NppResult;

/* Finds NPP's fastest way to do a chain, and times that. */
NppResult npp_measure(const NppTask *task);

typedef struct NppLabels {
    DeviceTime time;
    int count; /* of the labels that it gave to pixels that are not 0 */
} NppLabels;

/* Times NPP's label markers on the mask in `noise`. */
NppLabels npp_measure_labels(const NppTask *task);

#ifdef __cplusplus
}
#endif
