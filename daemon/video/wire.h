/* What the daemon and camchain-video say to each other, over a stream socket. Both come from one
 * build, so structs travel as they are. Pictures lie in memfds, which travel with their messages.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* The helper's end of the socket. */
#define HELPER_SOCKET 3

typedef enum MessageKind {
    MESSAGE_JOB,     /* the first, from the daemon; its payload is a struct of video/jobs.h */
    MESSAGE_READY,   /* the payload names the elements in use, for people */
    MESSAGE_FRAME,   /* with the memfd of the picture `id`, which its sender then leaves alone */
    MESSAGE_RELEASE, /* the picture `id` is its sender's again */
    MESSAGE_PACKET,  /* the payload is an H.264 access unit with start codes */
    MESSAGE_FORMAT,  /* the payload is a VideoFormat, for the frames that follow */
    MESSAGE_START,   /* from the daemon: frames may come */
    MESSAGE_END,     /* no more frames come; from the helper, the job is done */
    MESSAGE_WARNING, /* the payload is for the log */
    MESSAGE_FAILURE, /* the last, from the helper; the payload is the cause */
} MessageKind;

typedef struct Message {
    MessageKind kind;
    uint32_t size; /* of the payload */
    uint64_t id;
    int64_t time;                  /* of a frame or packet, in nanoseconds */
    int code;                      /* of a failure: a negative errno */
    bool is_key;                   /* a frame is to become a key frame */
    uint32_t n_skipped, n_damaged; /* frames that were dropped before this one */
} Message;

/* `fd` may be -1. Only one thread at a time may send. */
int wire_send(int socket, const Message *message, const void *payload, int fd, Error *error);

/* Waits for a whole message, or for the socket's timeout. The payload gets a NUL after it, and
 * `ret_fd` is -1 for a message without one. -EPIPE means that the other side has gone. */
int wire_receive(int socket, Message *ret, Buffer *payload, int *ret_fd, Error *error);
