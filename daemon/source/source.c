#include "source/source.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/video-node.h"
#include "source/kinds.h"

/* Zeroed where there is no file. */
static struct stat look_at_file(const SourceSettings *settings)
{
    struct stat status;

    return settings->kind == SOURCE_FILE && stat(settings->file, &status) == 0 ? status
                                                                               : (struct stat){0};
}

static SourceOpen *file_opener(const SourceSettings *settings, const struct stat *file)
{
    if (settings->spec.format == &format_mjpg)
        return S_ISFIFO(file->st_mode) ? jpeg_fifo_source_open : jpeg_file_source_open;
    return S_ISFIFO(file->st_mode) ? fifo_source_open : file_source_open;
}

int source_open(const SourceSettings *settings, Backend *backend, SourceCounters *counters,
                ControlHistory *history, Source **ret, Error *error)
{
    _cleanup_(source_freep) Source *source = NULL;
    HostMemory *memory = backend ? backend->memory : &heap_memory;
    struct stat file = look_at_file(settings);
    int r;

    if (settings->kind == SOURCE_DEVICE)
        r = device_source_open(settings, memory, history, &source, error);
    else if (settings->kind == SOURCE_PLUGIN)
        r = plugin_source_open(settings, backend, &source, error);
    else if (settings->kind == SOURCE_PATTERN)
        r = pattern_source_open(settings, memory, &source, error);
    else
        r = file_opener(settings, &file)(settings, memory, &source, error);
    if (r >= 0 && source->spec.format == &format_mjpg)
        r = mjpeg_source_wrap(&source, settings, memory, error);
    if (r < 0)
        return r;

    source->counters = counters;
    source->file = file;
    *ret = TAKE_PTR(source);
    return 0;
}

int source_start(Source *source, Error *error)
{
    return source->ops->start ? source->ops->start(source, error) : 0;
}

int source_take(Source *source, const Image **ret, Error *error)
{
    source->captured = now_nsec();
    return source->ops->take(source, ret, error);
}

int source_give_back(Source *source, Error *error)
{
    return source->ops->give_back ? source->ops->give_back(source, error) : 0;
}

void source_meter(Source *source, const Image *image, const Develop *develop)
{
    source->warning[0] = '\0';
    if (source->ops->meter)
        source->ops->meter(source, image, develop);
}

void source_update_controls(Source *source, const SourceSettings *previous)
{
    source->warning[0] = '\0';
    if (source->ops->update_controls)
        source->ops->update_controls(source, previous);
}

bool source_is_outdated(const Source *source, const SourceSettings *settings)
{
    const struct stat now = look_at_file(settings), *then = &source->file;

    if (now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return true;
    return S_ISREG(now.st_mode) &&
           (now.st_size != then->st_size || now.st_ctim.tv_sec != then->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != then->st_ctim.tv_nsec);
}

Phrase source_mismatch(const Source *source, const SourceSettings *settings)
{
    const ImageSpec given = source_native_spec(source), *wanted = &settings->spec;
    const PixelFormat *format = wanted->format ?: given.format;
    int width = wanted->width ?: given.width, height = wanted->height ?: given.height;

    if (format != given.format || width != given.width || height != given.height)
        return phrase("asked for %s %dx%d, but the source gives %s %dx%d", format->name, width,
                      height, given.format->name, given.width, given.height);
    if (settings->fps <= 0 || fps_is_near(source->fps, settings->fps))
        return (Phrase){""};
    if (source->fps <= 0)
        return phrase("asked for %.4g fps, but the source cannot set its rate", settings->fps);
    return phrase("asked for %.4g fps, but the source gives %.4g", settings->fps, source->fps);
}

void source_free(Source *source)
{
    if (source)
        source->ops->free(source);
}

ImageSpec source_native_spec(const Source *source)
{
    ImageSpec spec = source->spec;

    if (source->decodes_jpeg)
        spec.format = &format_mjpg;
    return spec;
}

void source_describe(const Source *source, FILE *file)
{
    const ImageSpec native = source_native_spec(source), *spec = &native;

    fprintf(file, "%s, %s %dx%d", source->name, spec->format->name, spec->width, spec->height);
    if (spec->format->model == MODEL_YUV)
        fprintf(file, " %s %s", spec->matrix == MATRIX_BT709 ? "bt709" : "bt601",
                spec->range == RANGE_FULL ? "full" : "limited");
    if (spec->shift)
        fprintf(file, ", shift %d", spec->shift);
    if (source->stride > format_row_bytes(spec->format, 0, spec->width))
        fprintf(file, ", stride %zu", source->stride);
    if (source->fps > 0)
        fprintf(file, ", %.4g fps", source->fps);
    if (source->memory_path)
        fprintf(file, ", memory %s", source->memory_path);
}

void source_warn(Source *source, const char *format, ...)
{
    char text[sizeof(source->warning)];
    size_t used = strlen(source->warning);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    size_t room = sizeof(source->warning) - used;
    if (snprintf(source->warning + used, room, "%s%s", used ? "; " : "", text) >= (int)room)
        memcpy(source->warning + sizeof(source->warning) - sizeof("..."), "...", sizeof("..."));
}

void source_set_problem(Source *source, SourceProblem problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(source->problems[problem], sizeof(source->problems[problem]), format, arguments);
    va_end(arguments);
    source_warn(source, "%s", source->problems[problem]);
}

int source_start_timer(Source *source, Error *error)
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
