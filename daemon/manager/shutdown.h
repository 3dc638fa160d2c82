/* Keeps the promise that the daemon ends within a second of SIGTERM or SIGINT. A thread of its own
 * takes the signal, asks the main loop to end, and ends the process itself if that takes too long,
 * as it does during a compilation or with a driver that hangs. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct Shutdown {
    int fd; /* readable once a signal has come */
    pthread_t thread;
    bool running;
    atomic_int status;
    atomic_bool finished;
} Shutdown;

/* Call it before any other thread exists, since they inherit the blocking of the signals. */
int shutdown_start(Shutdown *shutdown);

/* Starts the same countdown without a signal, for an end with this exit status. */
void shutdown_trigger(Shutdown *shutdown, int status);

/* Calls the countdown off. Takes a zeroed shutdown too. */
void shutdown_done(Shutdown *shutdown);
