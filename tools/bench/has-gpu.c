/* Succeeds where the CUDA back end opens, and says why where it does not. */
#include "cuda/backend.h"

int main(void)
{
    _cleanup_(backend_unrefp) Backend *backend = NULL;
    Error error;

    if (cuda_backend_new(&backend, &error) < 0) {
        printf("Measuring the CPU back end: %s\n", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
