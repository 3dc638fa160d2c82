/* A CUDA driver and NVRTC for machines without a GPU. It has the calls that cuda/ makes, and runs
 * the real kernels on the processor. Whatever the hardware or compute-sanitizer could object to
 * ends the process with EXIT_VIOLATION and a line that starts with "emulated GPU:".
 *
 *   EMULATED_GPU        a board of device.c's table (default: discrete)
 *   EMULATED_GPU_ORDER  lazy (default) or eager, as stream.c explains
 *   EMULATED_GPU_FAIL   CALL:CODE, where CALL is a function's name or a call's number, from 1
 *   EMULATED_GPU_SPOIL  a copy from this memory (pinned, registered, ...) gets a wrong byte; with
 *                       "mapping", kernels see other pages in place of registered ones
 *   EMULATED_GPU_LOG    a file that gets a line for each call, and a "+" line for some details */
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#include <nvrtc.h>
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdint.h>

#include "base/macro.h"
#include "kernel.h"

#define EXIT_VIOLATION 70

/* calls.c */

_Noreturn void violation(const char *format, ...) _printf_(1, 2);
void log_detail(const char *format, ...) _printf_(1, 2);
void *allocate_or_die(size_t size);
const char *setting(const char *name, const char *fallback);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : violation(__VA_ARGS__))

/* Takes the one lock, logs the call, and returns the code that it has to fail with, or 0. */
int call_begin(const char *function, bool needs_context);
void call_end(const int *result);
bool context_is_lost(void);

/* A call that releases something does so even as it fails, so that it leaves no leak to report. */
#define BEGIN_RELEASE(needs_context)                                                               \
    _cleanup_(call_end) const int result = call_begin(__func__, needs_context)
#define BEGIN(needs_context)                                                                       \
    BEGIN_RELEASE(needs_context);                                                                  \
    if (result)                                                                                    \
    return result

typedef enum Kind {
    KIND_DEVICE_MEMORY,
    KIND_PINNED_MEMORY,
    KIND_REGISTRATION,
    KIND_STREAM,
    KIND_EVENT,
    KIND_MODULE,
    KIND_ARRAY,
    N_KINDS,
} Kind;

/* The first member of everything that a context owns. Objects are never freed, so that a stale
 * handle is always recognised. */
typedef struct Object {
    struct Object *next;
    Kind kind;
} Object;

/* The live ones, newest first. */
extern Object *objects[N_KINDS];

void *object_new(Kind kind, size_t size);
void object_check(Kind kind, const void *handle);
void object_release(Kind kind, const void *handle);
void objects_check_released(void);

/* device.c */

typedef struct Board {
    const char *name;
    int architecture, n_multiprocessors, n_copy_engines;
    bool integrated, can_register;
} Board;

const Board *board(void);
bool context_is_current(void);

/* memory.c */

bool is_device_memory(const void *data, size_t size);
bool is_mapped_memory(const void *data, size_t size); /* the host's, at its address for kernels */
uint8_t *device_memory_new(size_t size);
void device_memory_free(const uint8_t *data);

/* array.c */

/* Gives the copy the device memory behind its arrays. False where it does not fit in one. */
bool resolve_arrays(CUDA_MEMCPY2D *copy);

/* stream.c */

/* Returns `size` zeroed bytes for the caller to fill, which `run` gets when its turn comes. */
void *stream_queue(CUstream stream, void (*run)(void *work), size_t size);
void stream_finish(CUstream stream);

/* warp.c */

void run_grid(const KernelExport *kernel, Dim3 grid, Dim3 block, void **arguments);

/* nvrtc.c */

/* What stands for a cubin and for PTX: this, and then a shared library. */
typedef struct CodeHeader {
    char magic[8];
    int architecture;
    bool is_ptx;
    size_t size;
    uint32_t checksum;
} CodeHeader;

#define CODE_MAGIC "emulate"

uint32_t code_checksum(const CodeHeader *header);
