#include "selftest/selftest.h"

#include <string.h>

#include "base/embed.h"
#include "base/log.h"
#include "cli/command.h"
#include "cpu/cpu.h"
#include "cuda/backend.h"

enum {
    FLAG_CONFIG,
};

EMBED_TEXT(selftest_config, "daemon/selftest/chains.conf")

static int load_config(const char *path, Config **ret)
{
    static const char name[] = "the built-in chains";
    Error error;

    if (path)
        return command_load_config(&command_selftest, path, NULL, ret);
    if (config_parse(name, selftest_config, strlen(selftest_config), NULL, ret, &error) < 0)
        return report_failure(name, &error);
    return EXIT_SUCCESS;
}

static void backends_done(Selftest *test)
{
    backend_unref(test->backends.gpu);
    backend_unref(test->backends.cpu);
}

static void try_memory_paths(Selftest *test, const Config *config)
{
    bool is_first = true;

    for (int i = 0; i < config->n_cameras; i++) {
        const CameraConfig *camera = &config->cameras[i];

        if (!selftest_can_compare(camera))
            continue;
        if (is_first)
            selftest_memory(test, camera);
        if (camera->source.kind == SOURCE_DEVICE)
            selftest_capture(test, camera);
        is_first = false;
    }
}

static int conclude(const Selftest *test)
{
    printf("\n%d passed, %d failed\n", test->n_passed, test->n_failed);
    if (test->n_passed + test->n_failed == 0)
        log_error("nothing was checked, since %s",
                  test->backends.gpu ? "no chain can be compared" : "there is no GPU");
    return test->n_passed > 0 && test->n_failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int selftest(const Arguments *arguments)
{
    _cleanup_free_ Config *config = NULL;
    _cleanup_(backends_done) Selftest test = {0};
    Backends *backends = &test.backends;
    Error error;

    int status = load_config(arguments->values[FLAG_CONFIG], &config);
    if (status != EXIT_SUCCESS)
        return status;
    if (cpu_backend_new(config->threads, &backends->cpu, &error) < 0) {
        log_error("%s", error.message);
        return EXIT_FAILURE;
    }

    /* A row shows as soon as it is known, also through a pipe. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("camchain %s\nCPU: %s\n", CAMCHAIN_VERSION, backends->cpu->description);
    if (cuda_backend_new(&backends->gpu, &error) < 0)
        printf("GPU: none, because %s\n", error.message);
    else
        printf("GPU: %s\n", backends->gpu->description);

    selftest_chains(&test, config);
    if (backends->gpu)
        try_memory_paths(&test, config);
    if (backends->gpu && config->jpeg != BACKEND_CPU)
        selftest_jpeg(&test);
    return conclude(&test);
}

const Command command_selftest = {
    .name = "selftest",
    .synopsis = "[-c FILE]",
    .summary = "Check the GPU against the CPU, try each memory path, and print timings",
    .details =
        "Without a FILE, it runs built-in chains and opens no camera. With one, it runs that\n"
        "file's chains and also captures from its devices, which must be free.\n",
    .flags = {[FLAG_CONFIG] = {"config", 'c', "FILE", "the config whose cameras are tested"}},
    .run = selftest,
};
