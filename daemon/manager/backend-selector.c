#include "manager/backend-selector.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "config/code.h"
#include "config/plugins.h"
#include "cuda/backend.h"
#include "manager/backend-choice.h"
#include "manager/jpeg-choice.h"

#define CUDA_PATIENCE_SEC 15
#define MAX_TRY_INTERVAL (60 * NSEC_PER_SEC)

/* The GPU's driver is loaded by one job at a time. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static bool has_gpu(const Backend *backend)
{
    return backend && strcmp(backend->name, "cpu") != 0;
}

/* Gives up a back end for which that fails. */
static int choose_jpeg(Backend **backend, BackendChoice choice, Error *error)
{
    int r = jpeg_choose(*backend, choice, error);
    if (r < 0)
        backend_unref(TAKE_PTR(*backend));
    return r;
}

static void adopt(BackendSelector *selector, Backend *backend, bool awaits_gpu)
{
    backend_unref(selector->backend);
    selector->backend = backend;
    selector->awaits_gpu = awaits_gpu;
    selector->waiting_since = selector->next_try = now_nsec();

    if (backend)
        log_message(awaits_gpu ? LOG_WARNING : LOG_INFO, "back end %s: %s%s", backend->name,
                    backend->description,
                    awaits_gpu ? "; it moves to the GPU once that works" : "");
}

int backend_candidate_open(const Config *config, BackendCandidate *ret, Error *error)
{
    pthread_mutex_lock(&opening);
    int r = backend_open(config, &ret->backend, error);
    if (r >= 0 && has_gpu(ret->backend))
        r = choose_jpeg(&ret->backend, config->jpeg, error);
    pthread_mutex_unlock(&opening);

    ret->awaits_gpu = r == BACKEND_STOPGAP;
    return r;
}

int backend_selector_check(const BackendSelector *selector, const BackendCandidate *candidate,
                           const Config *config, Error *error)
{
    const Backend *backend = candidate->backend ?: selector->backend;

    /* A GPU that may yet come is no fault of the config: cameras that need it say so, and wait. */
    if (!backend || (candidate->backend ? candidate->awaits_gpu : selector->awaits_gpu))
        return 0;

    int r = plugins_check_backend(config, has_gpu(backend), error);
    if (r < 0 || has_gpu(backend))
        return r;

    r = jpeg_check_cpu_backend(config, error);
    if (r < 0)
        return r;
    return code_refuse_gpu_steps(config->cameras, config->n_cameras, backend->description, error);
}

void backend_selector_commit(BackendSelector *selector, BackendCandidate *candidate,
                             const Config *config)
{
    if (candidate->backend)
        adopt(selector, TAKE_PTR(candidate->backend), candidate->awaits_gpu);
    selector->choice = config->backend;
    selector->jpeg = config->jpeg;
    selector->threads = config->threads;
}

int backend_selector_start(BackendSelector *selector, const Config *config, Error *error)
{
    BackendCandidate candidate = {0};

    int r = backend_candidate_open(config, &candidate, error);
    if (r == -ENODEV) {
        log_warning("%s; waiting up to %d s for the driver", error->message, CUDA_PATIENCE_SEC);
        selector->no_gpu = *error;
        adopt(selector, NULL, true);
        r = 0;
    } else if (r >= 0) {
        r = backend_selector_check(selector, &candidate, config, error);
    }
    if (r >= 0)
        backend_selector_commit(selector, &candidate, config);
    backend_unref(candidate.backend);
    return r;
}

bool backend_selector_suits(const BackendSelector *selector, const Config *config)
{
    if (has_gpu(selector->backend))
        return config->backend != BACKEND_CPU && config->jpeg == selector->jpeg;
    return config->backend == selector->choice &&
           (config->threads == selector->threads || !selector->backend);
}

static int try_gpu(void *userdata, Error *error)
{
    BackendSelector *selector = userdata;

    pthread_mutex_lock(&opening);
    int r = cuda_backend_new(&selector->gpu, error);
    if (r >= 0)
        r = choose_jpeg(&selector->gpu, selector->gpu_jpeg, error);
    pthread_mutex_unlock(&opening);
    return r;
}

static void on_gpu_tried(void *userdata, int result, Error *error)
{
    BackendSelector *selector = userdata;
    _cleanup_(backend_unrefp) Backend *gpu = TAKE_PTR(selector->gpu);
    int64_t now = now_nsec(), waited = now - selector->waiting_since;

    selector->trying = false;
    if (result == -ECANCELED || !selector->awaits_gpu || selector->gpu_jpeg != selector->jpeg)
        return;
    if (result >= 0) {
        adopt(selector, TAKE_PTR(gpu), false);
        selector->on_gpu(selector->userdata, 0, error);
        return;
    }

    /* The longer a driver has been missing, the less likely it is to come in the next second. */
    selector->next_try = now + MIN(waited / 16, MAX_TRY_INTERVAL);
    selector->no_gpu = *error;
    if (!selector->backend && (result != -ENODEV || waited > CUDA_PATIENCE_SEC * NSEC_PER_SEC)) {
        error_set(error, result, "cannot use the cuda back end: %s", error->message);
        selector->on_gpu(selector->userdata, result, error);
    }
}

void backend_selector_tick(BackendSelector *selector)
{
    if (!selector->awaits_gpu || selector->trying || now_nsec() < selector->next_try)
        return;

    selector->gpu_jpeg = selector->jpeg;
    selector->trying = job_start(selector->jobs, "opening the GPU", try_gpu, on_gpu_tried, selector,
                                 &selector->no_gpu) >= 0;
}

void backend_selector_describe(const BackendSelector *selector, FILE *file)
{
    if (selector->backend)
        fprintf(file, "back end %s: %s", selector->backend->name, selector->backend->description);
    else
        fprintf(file, "waiting for the GPU: %s", selector->no_gpu.message);
}

void backend_selector_done(BackendSelector *selector)
{
    backend_unref(TAKE_PTR(selector->backend));
}
