/* Something that may fail for a long time: when to try it again, and what was last said of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Zeroed, it is due at once. */
typedef struct Retry {
    int64_t due; /* as now_nsec() */
    Error reported;
    int64_t denied_since; /* or 0 */
} Retry;

/* Logs the error unless it is the one last logged, and puts the next try off. */
void retry_failed(Retry *retry, const Error *error, int delay_msec);

/* The same for a device node, which appears before udev has given it its group: where -EACCES
 * follows another failure, it is logged only if it lasts. */
void retry_device_failed(Retry *retry, int code, const Error *error, int delay_msec);

/* Returns whether that ends a run of failures. */
bool retry_succeeded(Retry *retry);

bool retry_is_due(const Retry *retry);

/* What was last logged, or NULL outside a run of failures. */
static inline const char *retry_problem(const Retry *retry)
{
    return retry->reported.message[0] ? retry->reported.message : NULL;
}
