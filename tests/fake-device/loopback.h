/* What loopback.c and its buffers, in loopback-buffers.c, share. */
#pragma once

#include "fake.h"

typedef struct Loopback {
    Handle handle;
    LoopbackState *state;
    bool writing, streaming, stopped;
    bool subscribed;
    uint32_t usage_changes; /* the state's, at the last event */

    bool has_requested; /* buffers, by REQBUFS */
    int pool;
    uint8_t *memory; /* all of the pool, or NULL */
    size_t buffer_size;
} Loopback;

/* Gives it buffers of this size, which unlike the module's do not outlast the descriptor. */
int buffers_allocate(Loopback *loopback, size_t size);
void buffers_free(Loopback *loopback);

int buffers_request(Loopback *loopback, struct v4l2_requestbuffers *request);
int buffers_query(const Loopback *loopback, struct v4l2_buffer *buffer);
int buffers_dequeue(const Loopback *loopback, struct v4l2_buffer *buffer);
int buffers_map(Handle *handle, size_t length, int protection, off_t offset, void **ret);

/* The index of the buffer that a QBUF means. */
int buffers_find(const Loopback *loopback, const struct v4l2_buffer *buffer);

/* Makes that buffer the newest. */
void buffers_note_written(LoopbackState *state, uint32_t index);
