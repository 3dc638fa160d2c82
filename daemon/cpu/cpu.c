#include "cpu/cpu.h"

#include <sched.h>

#include "cpu/pipeline.h"

#define DEFAULT_MAX_THREADS 8

typedef struct CpuBackend {
    Backend backend;
    int n_threads;
    RowKernel *const *kernels;
} CpuBackend;

static int new_pipeline(Backend *backend, const Plan *plan, Pipeline **ret, Error *error)
{
    const CpuBackend *cpu = CONTAINER_OF(backend, CpuBackend, backend);

    return cpu_pipeline_new(plan, cpu->n_threads, cpu->kernels, ret, error);
}

static void free_backend(Backend *backend)
{
    free(CONTAINER_OF(backend, CpuBackend, backend));
}

static int default_threads(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
        return DEFAULT_MAX_THREADS;
    return MIN(CPU_COUNT(&allowed), DEFAULT_MAX_THREADS);
}

/* Returns the name of the instruction set. */
static const char *choose_kernels(CpuBackend *cpu)
{
    cpu->kernels = row_kernels;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || getenv("CAMCHAIN_NO_AVX2"))
        return "SSE2";
    cpu->kernels = row_kernels_avx2;
    return "AVX2";
#elif defined(__ARM_NEON)
    return "NEON";
#else
    return "portable code";
#endif
}

int cpu_backend_new(int threads, Backend **ret, Error *error)
{
    CpuBackend *cpu = malloc(sizeof(CpuBackend));
    if (!cpu)
        return error_oom(error);

    *cpu = (CpuBackend){
        .backend = {.name = "cpu",
                    .memory = &heap_memory,
                    .output_memory = &heap_memory,
                    .new_pipeline = new_pipeline,
                    .free = free_backend},
        .n_threads = threads ? threads : default_threads(),
    };
    snprintf(cpu->backend.description, sizeof(cpu->backend.description), "%s, %d thread%s",
             choose_kernels(cpu), cpu->n_threads, cpu->n_threads == 1 ? "" : "s");
    backend_init(&cpu->backend);
    *ret = &cpu->backend;
    return 0;
}

int cpu_converter_new(const ImageSpec *input, const PixelFormat *output, Pipeline **ret,
                      Error *error)
{
    static const Chain no_steps;
    _cleanup_(backend_unrefp) Backend *cpu = NULL;

    int r = cpu_backend_new(1, &cpu, error);
    return r < 0 ? r : pipeline_from_chain(cpu, &no_steps, input, output, ret, error);
}
