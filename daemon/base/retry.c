#include "base/retry.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define UDEV_PATIENCE (2 * NSEC_PER_SEC)

void retry_failed(Retry *retry, const Error *error, int delay_msec)
{
    if (strcmp(error->message, retry->reported.message) != 0)
        log_error("%s (will keep trying)", error->message);

    retry->reported = *error;
    retry->due = now_nsec() + delay_msec * NSEC_PER_MSEC;
}

void retry_device_failed(Retry *retry, int code, const Error *error, int delay_msec)
{
    int64_t now = now_nsec();

    retry->denied_since = code == -EACCES ? retry->denied_since ?: now : 0;
    if (code == -EACCES && retry_problem(retry) && now - retry->denied_since < UDEV_PATIENCE)
        retry->due = now + delay_msec * NSEC_PER_MSEC;
    else
        retry_failed(retry, error, delay_msec);
}

bool retry_succeeded(Retry *retry)
{
    bool was_failing = retry->reported.message[0];

    retry->reported.message[0] = '\0';
    retry->denied_since = 0;
    return was_failing;
}

bool retry_is_due(const Retry *retry)
{
    return now_nsec() >= retry->due;
}
