#include "manager/backend-choice.h"

#include <errno.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cuda/backend.h"

static int fall_back(const Config *config, const Error *no_gpu, Backend **ret, Error *error)
{
    int r = cpu_backend_new(config->threads, ret, error);
    if (r < 0)
        return r;

    char *description = (*ret)->description;
    size_t used = strlen(description);
    snprintf(description + used, sizeof((*ret)->description) - used, "; no GPU because %s",
             no_gpu->message);
    return 0;
}

int backend_open(const Config *config, Backend **ret, Error *error)
{
    Error no_gpu;

    if (config->backend == BACKEND_CPU)
        return cpu_backend_new(config->threads, ret, error);

    int r = cuda_backend_new(ret, &no_gpu);
    if (r >= 0)
        return 0;
    if (config->backend == BACKEND_CUDA)
        return error_set(error, r, "cannot use the cuda back end: %s", no_gpu.message);

    bool may_come = r == -ENODEV;
    r = fall_back(config, &no_gpu, ret, error);
    return r >= 0 && may_come ? BACKEND_STOPGAP : r;
}
