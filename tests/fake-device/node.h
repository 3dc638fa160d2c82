/* A fake device is a file that holds a Node, in the folder that $FAKE_V4L2_FOLDER names. The test
 * and the program under test both map it, so a change acts at once, and the state outlives the
 * program as a driver's would. nodes.py mirrors these structs. */
#pragma once

#include <stdint.h>

#define NODE_MAGIC 0x4c345646 /* "FV4L" */
#define MAX_MODES 8
#define MAX_FAULTS 8
#define MAX_RATES 4
#define MAX_RANGES 3
#define MAX_CONTROLS 24
#define MAX_ENTRIES 4
#define MAX_CONTROL_WRITES 256
#define MAX_DELAY 16
#define MAX_LOOPBACK_BUFFERS 32

/* Stand-ins for a request number in a Fault. */
enum {
    CALL_OPEN = 1,
    CALL_MMAP,
    CALL_WRITE,
};

/* Lets `skip` calls pass, then fails `count` of them; -1 for all. Without an error, they hang until
 * `request` is cleared. */
typedef struct Fault {
    uint32_t request;
    uint32_t memory; /* of a REQBUFS or QBUF; 0 for any */
    int32_t error, skip, count;
} Fault;

/* What a mode of a Jetson's sensor allows a control. */
typedef struct Range {
    int64_t id, minimum, maximum, default_value;
} Range;

/* Mode N plays the frames in the file NODE.N, which have tight rows. In a JPEG mode, each
 * follows its length, a uint32_t. */
typedef struct Mode {
    uint32_t fourcc, width, height;
    uint32_t stride;           /* 0 for tight rows */
    uint32_t real_stride;      /* where the hardware does not keep to what the driver reports */
    uint32_t chroma_stride;    /* of planes in buffers of their own; 0 to follow the first */
    uint32_t rates[MAX_RATES]; /* for ENUM_FRAMEINTERVALS; with none, the camera's one rate */
    uint32_t field;            /* 0 for a progressive mode */
    Range ranges[MAX_RANGES];
} Mode;

/* A control. */
typedef struct FakeControl {
    uint32_t id, type;
    uint32_t flags;  /* GRABBED holds only while the camera streams */
    uint32_t master; /* the id of a control that leaves this one active only at `manual` */
    int64_t manual;
    int64_t minimum, maximum, step, default_value, value;
    int64_t applied; /* what the hardware has: as in the kernel, only a changed value gets there */
    int64_t grain;   /* the hardware rounds down to a multiple of this, unannounced */
    char title[32];
    char entries[MAX_ENTRIES][32]; /* of a menu, which has a gap where one is empty */
} FakeControl;

/* A control that has been set. */
typedef struct ControlWrite {
    int64_t id, value;
} ControlWrite;

typedef enum Timestamps {
    TIMESTAMPS_TRUE,
    TIMESTAMPS_FUTURE, /* by 29 s, as on a Jetson */
    TIMESTAMPS_ZERO,
    TIMESTAMPS_BACKWARDS,
    TIMESTAMPS_EARLY, /* by 0.9 s, which could be true */
} Timestamps;

/* Makes the 16-bit or 8-bit samples of a frame follow the exposure and gain controls. */
typedef struct Light {
    double scale;            /* multiplies the samples, as do both controls; 0 for no such model */
    double decibels;         /* in a unit of gain; 0 for a gain that is linear from its minimum */
    uint32_t exposure, gain; /* the ids of the controls */
    uint32_t row_time;       /* the exposure is rounded down to a multiple of this, unannounced */
    uint32_t delay;          /* frames until a change shows, below MAX_DELAY */
    uint32_t ceiling, shift; /* samples are clipped, and then moved up in their words */
} Light;

typedef struct CameraState {
    Mode modes[MAX_MODES];
    uint32_t n_modes, mode;
    uint32_t device_caps;
    uint32_t colorspace, ycbcr_enc, quantization;
    uint32_t fps;
    uint32_t ignores_rate; /* S_PARM succeeds without a look at its argument */
    uint32_t takes_stride; /* grants a larger bytesperline */
    uint32_t stepwise;     /* lists sizes and rates as ranges, up to each mode's */
    uint32_t timestamps;
    uint32_t data_offset; /* in each plane, on a multi-planar device */
    char driver[16];      /* "tegra-video" has the habits in tegra.c */
    char bus[32];
    Light light;

    uint32_t lacks_marker;        /* an earlier tegra-video, which advertises true maxima */
    uint32_t ignores_sensor_mode; /* its device tree lacks use_sensor_mode_id */
    uint32_t sensor_mode;         /* that it has chosen, which may not be the format's */

    uint32_t has_timings;  /* as an HDMI input does */
    int32_t signal;        /* the mode that its signal has, or -1 for none */
    int32_t signal_events; /* that are still to be dequeued */

    FakeControl controls[MAX_CONTROLS];              /* by rising id; one without an id ends them */
    ControlWrite control_writes[MAX_CONTROL_WRITES]; /* a ring */
    uint32_t n_control_writes;

    /* Each counts down as frames are captured. */
    int32_t frames_left; /* -1 for no end */
    int32_t empty_frames, short_frames, flagged_frames;

    /* For the test to read. */
    uint32_t memory; /* of the last stream */
    uint32_t stride; /* of the last stream */
    int32_t mappings, captured;
    int32_t streaming, streams; /* now, and ever */
    int64_t sensor_nsec;        /* processor time of the thread that plays the hardware */
} CameraState;

/* Precedes each frame in the files NODE.record and NODE.filler. */
typedef struct Record {
    uint32_t fourcc, width, height, length;
} Record;

typedef struct LoopbackState {
    uint32_t generation; /* 12, 13 or 15, for version 0.N */
    uint32_t exclusive_caps, keep_format;
    uint32_t max_width;                 /* 0 for no limit */
    uint32_t max_buffers, used_buffers; /* up to 0.13, a reader can lower the second */
    uint32_t reader, other_producer;    /* somebody else has the device open */
    uint32_t blocked;                   /* write() and QBUF do not return while this is set */
    int32_t frames_to_record;           /* counts down */
    int32_t fillers_to_record;          /* likewise; a filler is no frame, and is never blocked */
    uint32_t streaming_readers;
    uint32_t usage_changes; /* raising it sends the client-usage event */

    /* The module's own state. */
    uint32_t fourcc, width, height;
    uint32_t fps_numerator, fps_denominator;
    uint32_t has_writer, output_withdrawn;
    int32_t streaming_pid; /* whose descriptor called STREAMON */
    int32_t producer_pid;
    uint32_t write_position, newest;
    uint32_t ranks[MAX_LOOPBACK_BUFFERS], last_rank; /* the order of its list of buffers */

    /* For the test to read. */
    int32_t writes_begun, writes, fillers, wrong_lengths;
    int32_t subscriptions; /* to the client-usage event */
    int32_t queued;        /* the frames and fillers that came by QBUF */
    int32_t pool;          /* the producer's descriptor of a file that holds the buffers */
    int32_t overwritten_newest, broken_readers, early_timestamps; /* harm to readers */
    int64_t timestamp; /* of the last QBUF, in microseconds */
} LoopbackState;

typedef struct Node {
    uint32_t magic, size;
    uint32_t is_loopback;
    uint32_t unplugs; /* raising it disconnects every open descriptor */
    int32_t opens, closes;
    int32_t library_calls; /* ioctls that came through libv4l2 */
    int32_t changes;       /* calls that could alter the device or disturb its user */
    char card[32];
    Fault faults[MAX_FAULTS];
    CameraState camera;
    LoopbackState loopback;
} Node;
