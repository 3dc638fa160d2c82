/* The second camera's frame, on its way to a routine on the GPU. */
#pragma once

#include "compiler/code.h"
#include "cuda/driver.h"

/* Queues a copy of `second`, which exists, to `device`. That starts zeroed, is allocated again only
 * when the size changes, and is due for pitched_free(). */
int second_upload(const SecondFrame *second, Image *device, CUstream stream, Error *error);
