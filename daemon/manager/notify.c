#include "manager/notify.h"

#include <inttypes.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/utf8.h"

void notifier_init(Notifier *notifier)
{
    uint64_t usec;

    *notifier = (Notifier){0};
    if (sd_watchdog_enabled(false, &usec) > 0)
        notifier->watchdog_nsec = (int64_t)MIN(usec, NEVER / NSEC_PER_USEC) * NSEC_PER_USEC;
}

void notify_status(Notifier *notifier, char status[static STATUS_SIZE])
{
    /* A line break would start another assignment. */
    for (char *line_end = status; (line_end = strpbrk(line_end, "\r\n"));)
        *line_end = ' ';
    if (strcmp(utf8_repair(status), notifier->status) != 0)
        sd_notifyf(false, "STATUS=%s", status);
    memcpy(notifier->status, status, STATUS_SIZE);
}

/* A camera that waits for a frame is making progress. One that does not come back from a piece of
 * work is not, and only a new process can replace it. */
void notify_alive(Notifier *notifier, const CameraList *cameras)
{
    if (!notifier->watchdog_nsec)
        return;

    const char *stuck = camera_list_find_stuck(cameras, notifier->watchdog_nsec);
    if (!stuck)
        sd_notify(false, "WATCHDOG=1");
    else if (!notifier->stuck)
        log_error("camera %s is stuck; leaving it to the watchdog to restart the service", stuck);
    notifier->stuck = stuck != NULL;
}

void notify_ready(void)
{
    sd_notify(false, "READY=1");
}

void notify_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, to_usec(now_nsec()));
}

void notify_stopping(Notifier *notifier, const char *cause)
{
    char status[STATUS_SIZE] = "";

    snprintf(status, sizeof(status), "%s", cause);
    notify_status(notifier, status);
    sd_notify(false, "STOPPING=1");
}
