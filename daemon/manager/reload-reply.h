/* A SIGHUP that gets an answer. The signal carries the name of a socket of its sender's, so whoever
 * may signal the daemon can learn what came of the reload, and the daemon listens on nothing. */
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include "base/error.h"

/* Returns once that daemon has read its config. `ret_refusal` is empty if it took the file. */
int reload_reply_request(pid_t daemon, Error *ret_refusal, Error *error);

/* Does nothing for a plain SIGHUP. `refusal` may be empty. */
void reload_reply_send(const struct signalfd_siginfo *hangup, const Error *refusal);
