/* A process of camchain-video, which lies beside the program and is all that links GStreamer. That
 * keeps Argus's hangs, Tegra's own libjpeg and encoders under the GPL out of the daemon. */
#pragma once

#include <sys/types.h>

#include "video/wire.h"

/* Zeroed, it is not running. */
typedef struct Helper {
    pid_t pid;
    int socket;
    Buffer payload; /* of the last message */
} Helper;

/* Fails with -ENOPKG where this build has no helper, and names what to install. */
int helper_check_installed(Error *error);

/* The job travels over the socket, so no secret in it shows in `ps`. */
int helper_start(Helper *helper, const char *name, const void *job, size_t size, Error *error);

/* Closes the socket, gives the process that long to end by itself, and kills it. Does not wait. */
void helper_stop(Helper *helper, int grace_msec);

/* Readable when there is a message, or the process has ended; -1 while it is not running. */
static inline int helper_fd(const Helper *helper)
{
    return helper->pid ? helper->socket : -1;
}

/* Whether that is so, or becomes so within the time. */
bool helper_wait(const Helper *helper, int timeout_msec);

/* These wait only for the rest of a message that has begun, and for at most 2 s. After a failure,
 * the helper is only good for stopping. */
int helper_send(Helper *helper, const Message *message, int fd, Error *error);

/* Call it once helper_fd() is readable. MESSAGE_FAILURE comes back as a failure. */
int helper_receive(Helper *helper, Message *ret, int *ret_fd, Error *error);
