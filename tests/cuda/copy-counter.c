/* Stands in for libcuda.so.1, and counts the bytes that are copied through it.
 *
 * It depends on libcuda-behind.so, which a test links to the real driver or to the emulator. Since
 * dlsym() searches a library's dependencies too, every call that is not defined here goes straight
 * there. The totals are kept in the file $COPY_COUNTS, as a struct Counts. */
#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The header gives some functions a versioned name, by a macro. */
#define QUOTE(name) #name
#define BEHIND(function) ((__typeof__(function) *)find_behind(QUOTE(function)))

typedef struct Counts {
    _Atomic uint64_t uploaded, downloaded, within;
} Counts;

static Counts *counts;

__attribute__((constructor)) static void map_counts(void)
{
    int fd = open(getenv("COPY_COUNTS") ?: "", O_RDWR | O_CLOEXEC);

    counts = mmap(NULL, sizeof(*counts), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (counts == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map $COPY_COUNTS");
    close(fd);
}

static void *find_behind(const char *name)
{
    void *driver = dlopen("libcuda-behind.so", RTLD_NOW | RTLD_NOLOAD);
    void *function = driver ? dlsym(driver, name) : NULL;

    if (!function)
        errx(EXIT_FAILURE, "the driver behind the copy counter lacks %s", name);
    dlclose(driver);
    return function;
}

static CUresult count(CUresult result, bool from_host, bool to_host, size_t size)
{
    if (result == CUDA_SUCCESS)
        *(from_host ? &counts->uploaded : to_host ? &counts->downloaded : &counts->within) += size;
    return result;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    return count(BEHIND(cuMemcpy2DAsync)(pCopy, hStream),
                 pCopy->srcMemoryType == CU_MEMORYTYPE_HOST,
                 pCopy->dstMemoryType == CU_MEMORYTYPE_HOST, pCopy->WidthInBytes * pCopy->Height);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return count(BEHIND(cuMemcpyDtoHAsync)(dstHost, srcDevice, ByteCount, hStream), false, true,
                 ByteCount);
}
