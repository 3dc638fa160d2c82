#include "runtime/status.h"

#include <string.h>

#include "base/clock.h"

/* The weight of the newest frame in a recent figure. */
#define RECENCY 0.05

const char *camera_state_name(CameraState state)
{
    static const char *const names[] = {
        [CAMERA_STARTING] = "starting",   [CAMERA_STREAMING] = "streaming",
        [CAMERA_RESTING] = "resting",     [CAMERA_DEGRADED] = "degraded",
        [CAMERA_NO_SIGNAL] = "no signal",
    };

    return names[state];
}

void camera_status_add_problem(CameraStatus *status, CameraPart part, const char *text)
{
    if (!text || !text[0])
        return;

    size_t used = strlen(status->problem);
    snprintf(status->problem + used, sizeof(status->problem) - used, "%s%s", used ? "; " : "",
             text);
    status->failing[part] = 1;
    if (status->state == CAMERA_STREAMING || status->state == CAMERA_RESTING)
        status->state = CAMERA_DEGRADED;
}

static void follow(double *recent, int64_t nsec)
{
    double seconds = (double)nsec / NSEC_PER_SEC;

    *recent = *recent ? *recent + (seconds - *recent) * RECENCY : seconds;
}

void statistics_count_frame(Statistics *statistics, int64_t captured, int64_t done)
{
    statistics->processed++;
    histogram_add(&statistics->latency, done - captured);
    follow(&statistics->recent_latency, done - captured);

    if (statistics->last_frame)
        follow(&statistics->recent_interval, captured - statistics->last_frame);
    else
        statistics->recent_interval = 0;
    statistics->last_frame = captured;
}

uint64_t statistics_frames_in(const Statistics *statistics)
{
    return statistics->processed + statistics->dropped.skipped + statistics->dropped.damaged;
}

uint64_t statistics_sequence(const Statistics *statistics)
{
    return statistics_frames_in(statistics) + statistics->dropped.missed;
}

double statistics_fps(const Statistics *statistics)
{
    double silence = (double)(now_nsec() - statistics->last_frame) / NSEC_PER_SEC;

    if (!statistics->last_frame || statistics->recent_interval <= 0)
        return 0;
    return 1 / MAX(statistics->recent_interval, silence - 1);
}
