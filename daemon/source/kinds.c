#include "source/kinds.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/timerfd.h>

#include "base/clock.h"

static void keep_frame(_unused_ Frame *frame)
{
}

Frame *source_lend(Frame *frame, const Image *image, void (*release)(Frame *frame))
{
    *frame =
        (Frame){.image = *image, .stamp.captured = now_nsec(), .release = release ?: keep_frame};
    return frame_ref(frame);
}

void source_warn(Source *source, const char *format, ...)
{
    char text[WARNING_SIZE], *warning = source->context->warning;
    size_t used = strlen(warning);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    size_t room = WARNING_SIZE - used;
    if (snprintf(warning + used, room, "%s%s", used ? "; " : "", text) >= (int)room)
        memcpy(warning + WARNING_SIZE - sizeof("..."), "...", sizeof("..."));
}

void source_set_problem(Source *source, SourceProblem problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(source->problems[problem], sizeof(source->problems[problem]), format, arguments);
    va_end(arguments);
    source_warn(source, "%s", source->problems[problem]);
}

int source_start_timer(Source *source, _unused_ bool needs_pixels, Error *error)
{
    int64_t period = (int64_t)((double)NSEC_PER_SEC / source->fps);
    struct itimerspec schedule = {
        .it_value = {.tv_nsec = 1},
        .it_interval = {.tv_sec = period / NSEC_PER_SEC, .tv_nsec = period % NSEC_PER_SEC},
    };

    source->fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (source->fd < 0 || timerfd_settime(source->fd, 0, &schedule, NULL) < 0)
        return error_set_errno(error, -errno, "cannot start the frame timer");
    return 0;
}

uint64_t source_read_timer(Source *source)
{
    uint64_t periods;

    if (read(source->fd, &periods, sizeof(periods)) != sizeof(periods))
        return 0;
    source->counters->skipped += periods - 1;
    return periods;
}
