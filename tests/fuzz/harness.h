/* What the fuzz targets share. */
#pragma once

#include "media/image-buffer.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property of the code under test. libFuzzer keeps the input that breaks it. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition, ""))
/* The same for a call that must succeed. */
#define REQUIRE_OK(call, error)                                                                    \
    ((call) >= 0 ? (void)0 : broken(__FILE__, __LINE__, #call, (error)->message))

_Noreturn void broken(const char *file, int line, const char *what, const char *detail);

/* Declares both ends of a call that rules.mk diverts. */
#define WRAP(function) __typeof__(function) __wrap_##function, __real_##function

/* Parts the pieces of an input that has several. */
#define SEPARATOR '\x1c'

/* Counts an input that has got all the way through, for a line "deep inputs: N" at the end. */
void count_deep_input(void);

/* Drops what the code under test logs. */
void silence_log(void);

/* A number below `limit` that the input decides, so that a run can be repeated from it alone. */
size_t pick(const uint8_t *data, size_t size, size_t limit);

/* A copy in a block of just that size, so that ASan sees a read beyond it. */
uint8_t *exact_copy(const uint8_t *data, size_t size);

/* The same with a NUL after it. */
char *text_copy(const uint8_t *data, size_t size);

/* The size of the first piece, without its SEPARATOR. */
size_t piece_size(const uint8_t *data, size_t size);

/* Memory for small frames, which start as all zeros or all ones: two results agree only if every
 * pixel was set. It notices a write past the end even by a library that ASan does not watch. A
 * large frame fails with -ENOMEM. */
extern HostMemory *const zeroed_memory, *const filled_memory;

bool same_picture(const Image *a, const Image *b);
