/* What the tests' two plug-ins share. Files in the folder $MOCK_FOLDER steer them, and they write
 * a line to standard error for each open() and close(). */
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "include/camchain/plugin.h"

static inline FILE *open_file(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", getenv("MOCK_FOLDER") ?: "/nonexistent", name);
    return fopen(path, "re");
}

static inline bool is_on(const char *name)
{
    FILE *file = open_file(name);

    if (file)
        fclose(file);
    return file;
}

#ifdef CUDA_HOME
#include <cuda.h>

/* The driver is the one that camchain has loaded, real or emulated. */
#define QUOTE(name) #name
#define DRIVER(function)                                                                           \
    ((__typeof__(function) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), QUOTE(function)))
#define MUST(function, ...) (DRIVER(function)(__VA_ARGS__) == CUDA_SUCCESS ? (void)0 : abort())
#endif
