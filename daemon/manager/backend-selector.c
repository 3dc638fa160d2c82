#include "manager/backend-selector.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "config/code.h"
#include "config/plugins.h"
#include "cuda/backend.h"
#include "manager/backend-choice.h"

#define CUDA_PATIENCE_SEC 15
#define MAX_TRY_INTERVAL (60 * NSEC_PER_SEC)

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

/* A GPU that may yet come is no fault of the config: the cameras that need it say so, and wait. */
static int check_steps(const Config *config, const Backend *backend, bool awaits_gpu, Error *error)
{
    if (!backend || awaits_gpu)
        return 0;

    bool on_gpu = strcmp(backend->name, "cpu") != 0;
    int r = plugins_check_backend(config, on_gpu, error);
    if (r < 0 || on_gpu)
        return r;
    return code_refuse_gpu_steps(config->cameras, config->n_cameras, backend->description, error);
}

static int open_backend(BackendSelector *selector, const Config *config, Error *error)
{
    _cleanup_(backend_unrefp) Backend *backend = NULL;

    int r = backend_open(config, &backend, error);
    bool awaits_gpu = r == BACKEND_STOPGAP;
    if (r >= 0)
        r = check_steps(config, backend, awaits_gpu, error);
    if (r >= 0)
        adopt(selector, TAKE_PTR(backend), awaits_gpu);
    return r;
}

int backend_selector_start(BackendSelector *selector, const Config *config, Error *error)
{
    *selector = (BackendSelector){.choice = config->backend, .threads = config->threads};

    int r = open_backend(selector, config, error);
    if (r != -ENODEV)
        return r;

    log_warning("%s; waiting up to %d s for the driver", error->message, CUDA_PATIENCE_SEC);
    selector->no_gpu = *error;
    adopt(selector, NULL, true);
    return 0;
}

static bool suits(const BackendSelector *selector, const Config *config)
{
    if (selector->backend && strcmp(selector->backend->name, "cuda") == 0)
        return config->backend != BACKEND_CPU;
    return config->backend == selector->choice &&
           (config->threads == selector->threads || !selector->backend);
}

int backend_selector_reconfigure(BackendSelector *selector, const Config *config, Error *error)
{
    int r = suits(selector, config)
                ? check_steps(config, selector->backend, selector->awaits_gpu, error)
                : open_backend(selector, config, error);
    if (r < 0)
        return r;

    selector->choice = config->backend;
    selector->threads = config->threads;
    return 0;
}

int backend_selector_tick(BackendSelector *selector, Error *error)
{
    int64_t now = now_nsec(), waited = now - selector->waiting_since;
    Backend *backend;

    if (!selector->awaits_gpu || now < selector->next_try)
        return 0;

    int r = cuda_backend_new(&backend, &selector->no_gpu);
    if (r >= 0) {
        adopt(selector, backend, false);
        return 1;
    }

    /* The longer a driver has been missing, the less likely it is to come in the next second. */
    selector->next_try = now + MIN(waited / 16, MAX_TRY_INTERVAL);
    if (!selector->backend && (r != -ENODEV || waited > CUDA_PATIENCE_SEC * NSEC_PER_SEC))
        return error_set(error, r, "cannot use the cuda back end: %s", selector->no_gpu.message);
    return 0;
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
