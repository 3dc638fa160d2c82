/* Confines the process to a few of the GPU's multiprocessors, as many as a small board has, by a
 * green context. The back end takes that for the primary context, and sees only their number. */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"

/* Takes a leading `-m N` off a program's arguments. Returns N, or 0 for the whole GPU. */
int partition_take_option(int *argc, char ***argv);

/* Comes before the back end is opened, and lasts. Where the toolkit, the driver or the GPU cannot
 * do it, prints that so many jobs are skipped, and returns false. */
bool partition_enter(int n_multiprocessors, int n_jobs);

/* Queues a kernel that notes the multiprocessors it runs on. It is an Enqueue of device.h. */
bool partition_probe(void *context, int set, CUstream stream);

/* Once the probes are done, ends the program unless they ran on just so many. */
void partition_check_probes(void);
