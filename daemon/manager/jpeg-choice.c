#include "manager/jpeg-choice.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/words.h"

static void describe(Backend *backend, JpegWork work, bool on_gpu, const char *reason)
{
    size_t used = strlen(backend->description);

    snprintf(backend->description + used, sizeof(backend->description) - used, "%s%ss on the %s%s",
             work == JPEG_ENCODING ? "; JPEG " : " and ", jpeg_work_names[work],
             on_gpu ? "GPU" : "CPU", reason);
}

/* Only compiles and loads, so that the first frame does not wait for that. */
static int prepare(Backend *backend, JpegWork work, Error *error)
{
    _cleanup_(device_encoder_freep) DeviceEncoder *encoder = NULL;
    _cleanup_(device_decoder_freep) DeviceDecoder *decoder = NULL;

    if (work == JPEG_ENCODING && backend->new_encoder)
        return backend->new_encoder(backend, &encoder, error);
    if (work == JPEG_DECODING && backend->new_decoder)
        return backend->new_decoder(backend, &decoder, error);
    return error_set(error, -EOPNOTSUPP, "this back end has no such kernels");
}

/* Returns whether the GPU gets the work. */
static int choose(Backend *backend, JpegWork work, BackendChoice choice, Phrase *reason,
                  Error *error)
{
    JpegTimes times;

    if (choice == BACKEND_CPU)
        return false;
    if (choice == BACKEND_CUDA) {
        int r = prepare(backend, work, error);
        return r < 0 ? r : true;
    }

    int r = jpeg_trial_run(backend, work, &times, error);
    if (r == -ENOTRECOVERABLE)
        return r;
    if (r < 0 && r != -EOPNOTSUPP)
        log_warning("the CPU will %s JPEG, since the GPU has failed to: %s", jpeg_work_names[work],
                    error->message);
    if (r < 0)
        return false;

    *reason = phrase(" (GPU %.2f ms, CPU %.2f ms)", times.gpu_msec, times.cpu_msec);
    return jpeg_gpu_wins(&times);
}

int jpeg_choose(Backend *backend, BackendChoice choice, Error *error)
{
    for (JpegWork work = 0; work < N_JPEG_WORKS; work++) {
        Phrase reason = {""};

        int r = choose(backend, work, choice, &reason, error);
        if (r < 0)
            return error_set(error, r,
                             "cannot %s JPEG on the GPU (jpeg = \"cpu\" does without): %s",
                             jpeg_work_names[work], error->message);

        *(work == JPEG_ENCODING ? &backend->encodes_jpeg : &backend->decodes_jpeg) = r;
        describe(backend, work, r, reason.text);
    }
    return 0;
}

int jpeg_check_cpu_backend(const Config *config, Error *error)
{
    if (config->jpeg == BACKEND_CUDA)
        return error_set(error, -EINVAL,
                         "jpeg = \"cuda\" needs the cuda back end; \"auto\" suits either");
    return 0;
}
