/* The fake camera: camera.c answers the ioctls, with catalogue.c, format.c, controls.c and
 * signal.c, and sensor.c fills the buffers, with light.c. */
#pragma once

#include <pthread.h>

#include "fake.h"

#define MAX_BUFFERS 8

typedef enum BufferState {
    BUFFER_DEQUEUED,
    BUFFER_QUEUED,
    BUFFER_DONE,
} BufferState;

typedef struct Buffer {
    BufferState state;
    uint64_t ticket;           /* the lowest leaves its state first */
    uint8_t *data[MAX_PARTS];  /* the driver's mappings, or the program's pointers */
    void *mappings[MAX_PARTS]; /* the program's */
    struct v4l2_buffer description;
    struct v4l2_plane planes[MAX_PARTS]; /* also on a single-planar device */
} Buffer;

typedef struct Camera {
    Handle handle;
    CameraState *state;
    Mode mode;                          /* as negotiated, with both strides filled in */
    uint32_t n_parts, sizes[MAX_PARTS]; /* with the data offset */

    /* The program's descriptor is one end of a socket pair. This other end sends a byte for each
     * filled buffer, and hangs up on an unplug. */
    int doorbell;

    int pool; /* the memory of MMAP buffers */
    uint32_t memory, n_buffers;

    const uint8_t *clip;
    size_t clip_size;
    pthread_t sensor;
    double factors[MAX_DELAY]; /* of the light model, a ring by frame */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t stopped;
    bool streaming;
    uint64_t tickets;
    Buffer buffers[MAX_BUFFERS];
} Camera;

/* A thread plays the part of the hardware, so that its copying costs the program's threads
 * nothing. Stopping hands every buffer back to the program. */
int sensor_start(Camera *camera);
void sensor_stop(Camera *camera);

static inline uint32_t capture_type(const CameraState *state)
{
    return state->device_caps & V4L2_CAP_VIDEO_CAPTURE_MPLANE ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
                                                              : V4L2_BUF_TYPE_VIDEO_CAPTURE;
}

void select_mode(Camera *camera, uint32_t index, uint32_t wanted_stride);

/* Answers G_FMT, S_FMT and TRY_FMT. */
int format_ioctl(Camera *camera, uint32_t request, struct v4l2_format *format);

/* Answers the ioctls for timings, and for the event that says that they have changed. */
int signal_ioctl(Camera *camera, uint32_t request, void *argument);

/* Applies the light model, if there is one, to a frame that has been laid out. */
void shine(Camera *camera, uint8_t *frame);

/* The habits of a Jetson's driver. They do nothing for any other. */
bool is_tegra(const CameraState *state);
void tegra_adjust_mode(CameraState *state, Mode *mode);
uint32_t tegra_try_format(CameraState *state, const struct v4l2_pix_format *wanted,
                          uint32_t nearest);
void tegra_load_ranges(CameraState *state);
int64_t tegra_advertised_maximum(const CameraState *state, const FakeControl *control);
bool tegra_is_marker(const CameraState *state, const FakeControl *control, int64_t value);
void tegra_load_mode(CameraState *state);
bool tegra_withholds_frames(CameraState *state);

/* These answer the ENUM_* ioctls and those for controls, and give -ENOTTY for any other. */
int catalogue_ioctl(const CameraState *state, uint32_t request, void *argument);
int controls_ioctl(CameraState *state, uint32_t request, void *argument);

/* NULL and 0 where the camera has no such control. */
FakeControl *find_control(CameraState *state, uint32_t id);
int64_t control_value(CameraState *state, uint32_t id);

/* Both need the lock. */
Buffer *oldest_buffer(Camera *camera, BufferState state);
void move_buffer(Camera *camera, Buffer *buffer, BufferState state);
