/* The back end that the daemon runs on, and the wait for a GPU whose driver is late. Meanwhile
 * `auto` runs on the CPU, and `cuda` on nothing. Each change is logged. */
#pragma once

#include "compiler/backend.h"
#include "config/config.h"

/* Zeroed, it has no back end. */
typedef struct BackendSelector {
    Backend *backend; /* NULL while `cuda` waits */
    BackendChoice choice;
    int threads;

    bool awaits_gpu;
    int64_t waiting_since, next_try;
    Error no_gpu;
} BackendSelector;

int backend_selector_start(BackendSelector *selector, const Config *config, Error *error);

/* Follows a new config. A failure leaves the selector as it was. */
int backend_selector_reconfigure(BackendSelector *selector, const Config *config, Error *error);

/* Call it about once a second. Returns 1 where the GPU has turned up, and fails once `cuda` has
 * waited long enough for a fresh process to be the better hope. */
int backend_selector_tick(BackendSelector *selector, Error *error);

/* For people. */
void backend_selector_describe(const BackendSelector *selector, FILE *file);

void backend_selector_done(BackendSelector *selector);
