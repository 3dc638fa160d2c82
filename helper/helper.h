/* camchain-video: the only code that sees GStreamer, 1.14 or later. One process does one job of
 * video/jobs.h for the daemon, and ends with it. */
#pragma once

#include <gst/gst.h>

#include "video/jobs.h"
#include "video/wire.h"

/* Any thread may call these. Where the daemon has gone, the message is dropped. */
void daemon_send(const Message *message, const void *payload, int fd);
void daemon_send_text(MessageKind kind, int code, const char *text);

/* Tells the daemon the cause, and ends the process. */
_Noreturn void fail(int code, const Error *error);

/* Each returns only with a failure; -EPIPE says that the daemon has closed the socket. */
int run_encode(const void *job, Error *error);

/* For camchain-encode, without a daemon. The size and the rate come from the device. */
int run_publish(const char *device, EncodeJob job, Error *error);
