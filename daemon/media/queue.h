/* Frames on their way from one thread to another. The sender never waits: a full queue drops its
 * oldest frame, so in a queue of one the newest wins. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "media/frame.h"

#define MAX_QUEUE_FRAMES 5

typedef struct FrameQueue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int fd; /* an eventfd that is written for each frame, or -1; it stays its owner's */
    int capacity, count;
    Frame *frames[MAX_QUEUE_FRAMES]; /* oldest first */
    int64_t interval;                /* between the last two captures; 0 until known */
    bool closed;
} FrameQueue;

void frame_queue_init(FrameQueue *queue, int capacity, int fd);
void frame_queue_done(FrameQueue *queue);

/* Takes a reference of its own. Returns whether it has dropped a frame for this one. */
bool frame_queue_push(FrameQueue *queue, Frame *frame);

void frame_queue_clear(FrameQueue *queue);
bool frame_queue_is_empty(FrameQueue *queue);

/* Makes frame_queue_wait() return NULL once the queue is empty. */
void frame_queue_close(FrameQueue *queue);

/* Each of these gives the caller a reference, or NULL. */

/* Removes the oldest frame. The second waits for one. */
Frame *frame_queue_pop(FrameQueue *queue);
Frame *frame_queue_wait(FrameQueue *queue);

/* These leave the frame in the queue. */
Frame *frame_queue_newest(FrameQueue *queue);

/* The frame that was captured nearest to `time`, within the tolerance. Where a nearer one is about
 * to come, it waits for that until the deadline. */
Frame *frame_queue_nearest(FrameQueue *queue, int64_t time, int64_t tolerance, int64_t deadline);
