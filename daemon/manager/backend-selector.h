/* The back end that the daemon runs on, and the wait for a GPU whose driver is late. Meanwhile
 * `auto` runs on the CPU, and `cuda` on nothing. Each change is logged. */
#pragma once

#include "compiler/backend.h"
#include "config/config.h"
#include "manager/job.h"

/* 0 where the GPU has turned up. A failure says that `cuda` has waited long enough for a fresh
 * process to be the better hope. */
typedef void GpuHandler(void *userdata, int result, const Error *error);

/* Set the first three, and zero the rest. It must not move. */
typedef struct BackendSelector {
    Jobs *jobs;
    GpuHandler *on_gpu;
    void *userdata;

    Backend *backend; /* NULL while `cuda` waits */
    BackendChoice choice, jpeg;
    int threads;

    bool awaits_gpu, trying;
    int64_t waiting_since, next_try;
    Backend *gpu;           /* the job's, while `trying` */
    BackendChoice gpu_jpeg; /* that it is opened for */
    Error no_gpu;
} BackendSelector;

/* A back end that has been opened for a config. Zeroed, it stands for the running one. */
typedef struct BackendCandidate {
    Backend *backend;
    bool awaits_gpu;
} BackendCandidate;

/* It may block, so call it before the loop runs. */
int backend_selector_start(BackendSelector *selector, const Config *config, Error *error);

/* Whether the running back end is the one that the config asks for. */
bool backend_selector_suits(const BackendSelector *selector, const Config *config);

/* It may block. Any thread may call it. */
int backend_candidate_open(const Config *config, BackendCandidate *ret, Error *error);

/* Refuses a config whose steps or sources cannot run on the candidate. */
int backend_selector_check(const BackendSelector *selector, const BackendCandidate *candidate,
                           const Config *config, Error *error);

/* Follows a new config, and takes over the candidate's back end. */
void backend_selector_commit(BackendSelector *selector, BackendCandidate *candidate,
                             const Config *config);

/* Call it about once a second. */
void backend_selector_tick(BackendSelector *selector);

/* For people. */
void backend_selector_describe(const BackendSelector *selector, FILE *file);

/* It must last until jobs_done(). */
void backend_selector_done(BackendSelector *selector);
