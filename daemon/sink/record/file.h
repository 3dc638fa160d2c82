/* One recording, while it is written. It gets its name only once it plays, and then grows by whole
 * fragments. Any call may wait for the disk. A failure's message names no path. */
#pragma once

#include "sink/record/backlog.h"
#include "sink/record/name.h"

/* Zeroed, it is not open. */
typedef struct RecordFile {
    bool is_open, is_draft, is_dirty;
    int folder, fd;
    const char *camera;
    Mp4Label label;
    H264Format format;
    int64_t first_time; /* as now_nsec() */
    int64_t size, duration;
    uint32_t n_fragments;
    Buffer bytes, seek_points;
} RecordFile;

/* For a file that is to start with `first`. `folder` and `camera` must outlast it. */
int record_file_open(RecordFile *file, int folder, const char *camera, uint64_t number,
                     const Packet *first, Error *error);

/* A failure leaves the file as it was. */
int record_file_append(RecordFile *file, const Batch *batch, Error *error);

/* After this, the file and its name survive a power cut. Fails with -ESTALE where somebody has
 * deleted it. */
int record_file_sync(RecordFile *file, Error *error);

/* Adds the duration and an index, where it can, and syncs. A draft is deleted. `size` stays, and is
 * 0 where no file does. */
int record_file_close(RecordFile *file, Error *error);
