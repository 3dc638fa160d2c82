#include "manager/file-watch.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/clock.h"

/* Some editors close the file more than once as they save it. */
#define SETTLE_USEC 30000
#define SETTLE_ACCURACY_USEC 1000

/* Folders are watched, since a rename replaces the file itself. */
typedef struct Entry {
    int descriptor;
    char name[NAME_MAX + 1];
} Entry;

/* What a job finds. */
typedef struct Survey {
    Entry entries[2]; /* the path as it is given, and where its links lead */
    struct stat version;
} Survey;

/* A read or a write. */
typedef struct Transfer {
    bool running, writes;
    TaskFunction *function;
    JobHandler *handler;
    void *userdata;
    Survey survey;
} Transfer;

struct FileWatch {
    Jobs *jobs;
    FileWatchHandler *handler; /* NULL once it is freed, while its jobs keep it */
    void *userdata;

    int fd; /* -1 where inotify is not to be had, which leaves file_watch_tick() */
    sd_event_source *events, *settled;
    Survey known;
    bool unread; /* a read could not start */

    int n_openers; /* as far as inotify tells, which merges events that repeat */
    bool changed;  /* since the last read began */
    bool unclosed; /* since the last write */

    Transfer transfer;
    bool polling, poll_is_stale;
    struct stat polled, last_polled;
    char path[];
};

static struct stat read_version(const char *path)
{
    struct stat status;

    return stat(path, &status) < 0 ? (struct stat){0} : status;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static Entry watch_entry(const FileWatch *watch, const char *path)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    Entry entry;

    snprintf(entry.name, sizeof(entry.name), "%.255s", slash ? slash + 1 : path);
    snprintf(folder, sizeof(folder), "%s", path);
    entry.descriptor =
        inotify_add_watch(watch->fd, dirname(folder), IN_OPEN | IN_MODIFY | IN_CLOSE | IN_MOVED_TO);
    return entry;
}

static Survey survey(const FileWatch *watch)
{
    char target[PATH_MAX];
    Entry given = watch_entry(watch, watch->path);
    Entry resolved = realpath(watch->path, target) ? watch_entry(watch, target) : given;

    return (Survey){{given, resolved}, read_version(watch->path)};
}

static void adopt_survey(FileWatch *watch, const Survey *found)
{
    for (size_t i = 0; i < ELEMENTSOF(found->entries); i++) {
        int old = watch->known.entries[i].descriptor;

        if (old > 0 && old != found->entries[0].descriptor && old != found->entries[1].descriptor)
            inotify_rm_watch(watch->fd, old);
    }
    watch->known = *found;
    watch->last_polled = found->version;
    watch->poll_is_stale = true;
}

static bool concerns_file(const FileWatch *watch, const struct inotify_event *event)
{
    for (size_t i = 0; i < ELEMENTSOF(watch->known.entries); i++)
        if (event->wd == watch->known.entries[i].descriptor && event->len &&
            strcmp(event->name, watch->known.entries[i].name) == 0)
            return true;
    return false;
}

static void note_event(FileWatch *watch, uint32_t mask)
{
    if (mask & IN_OPEN) {
        watch->n_openers++;
    } else if (mask & IN_CLOSE_NOWRITE) {
        watch->n_openers = MAX(watch->n_openers - 1, 0);
    } else {
        watch->changed = true;
        watch->unclosed = mask & IN_MODIFY;
        if (!watch->unclosed)
            watch->n_openers = 0;
    }
}

/* truncate() writes without a descriptor, so no close follows it. Since the count may be low, such
 * a file is still left to file_watch_tick(). */
static bool is_being_written(const FileWatch *watch)
{
    return watch->unclosed && watch->n_openers > 0;
}

/* Returns whether any event was about the file. */
static bool read_events(FileWatch *watch)
{
    _Alignas(struct inotify_event) char buffer[4096];
    bool any = false;
    ssize_t size;

    while ((size = read(watch->fd, buffer, sizeof(buffer))) > 0)
        for (const char *next = buffer; next < buffer + size;) {
            const struct inotify_event *event = (const void *)next;

            next += sizeof(*event) + event->len;
            if (concerns_file(watch, event)) {
                note_event(watch, event->mask);
                any = true;
            }
            /* A close may be among the lost events. file_watch_tick() finds what has changed. */
            if (event->mask & IN_Q_OVERFLOW)
                watch->n_openers = 0;
        }
    return any;
}

static int await_settling(FileWatch *watch)
{
    sd_event_source_set_time(watch->settled, to_usec(now_nsec()) + SETTLE_USEC);
    return sd_event_source_set_enabled(
        watch->settled, watch->changed && !watch->unclosed ? SD_EVENT_ONESHOT : SD_EVENT_OFF);
}

static int on_events(_unused_ sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                     void *userdata)
{
    return read_events(userdata) ? await_settling(userdata) : 0;
}

static int on_settled(_unused_ sd_event_source *source, _unused_ uint64_t usec, void *userdata)
{
    FileWatch *watch = userdata;

    watch->handler(watch->userdata);
    return 0;
}

static void forget_changes(FileWatch *watch)
{
    read_events(watch);
    watch->changed = false;
    sd_event_source_set_enabled(watch->settled, SD_EVENT_OFF);
}

static void release(FileWatch *watch)
{
    if (watch->handler || watch->transfer.running || watch->polling)
        return;

    closep(&watch->fd);
    free(watch);
}

static int run_transfer(void *userdata, Error *error)
{
    FileWatch *watch = userdata;
    Transfer *transfer = &watch->transfer;

    if (!transfer->writes)
        transfer->survey = survey(watch);
    int r = transfer->function(transfer->userdata, error);
    if (transfer->writes && r >= 0)
        transfer->survey = survey(watch);
    return r;
}

static void on_transferred(void *userdata, int result, Error *error)
{
    FileWatch *watch = userdata;
    Transfer transfer = watch->transfer;

    watch->transfer.running = false;
    if (!watch->handler) {
        release(watch);
        transfer.handler(transfer.userdata, -ECANCELED, error);
        return;
    }

    if (!transfer.writes || result >= 0)
        adopt_survey(watch, &transfer.survey);
    if (transfer.writes && result >= 0)
        forget_changes(watch);
    if (watch->events)
        sd_event_source_set_enabled(watch->events, SD_EVENT_ON);
    await_settling(watch);
    transfer.handler(transfer.userdata, result, error);
}

static int start_transfer(FileWatch *watch, const Transfer *transfer, Error *error)
{
    watch->transfer = *transfer;
    int r = job_start(watch->jobs,
                      phrase("%s %s", transfer->writes ? "saving" : "reading", watch->path).text,
                      run_transfer, on_transferred, watch, error);
    if (r < 0)
        return r;

    /* Events stay queued until the survey says which of them are about the file. */
    watch->transfer.running = true;
    if (watch->events)
        sd_event_source_set_enabled(watch->events, SD_EVENT_OFF);
    sd_event_source_set_enabled(watch->settled, SD_EVENT_OFF);
    return 0;
}

int file_watch_read(FileWatch *watch, TaskFunction *function, JobHandler *handler, void *userdata,
                    Error *error)
{
    forget_changes(watch);

    int r = start_transfer(
        watch, &(Transfer){.function = function, .handler = handler, .userdata = userdata}, error);
    watch->unread = r < 0;
    return r;
}

int file_watch_write(FileWatch *watch, TaskFunction *function, JobHandler *handler, void *userdata,
                     Error *error)
{
    Transfer transfer = {
        .writes = true, .function = function, .handler = handler, .userdata = userdata};

    return start_transfer(watch, &transfer, error);
}

void file_watch_begin(FileWatch *watch)
{
    Survey found = survey(watch);

    adopt_survey(watch, &found);
}

static int run_poll(void *userdata, _unused_ Error *error)
{
    FileWatch *watch = userdata;

    watch->polled = read_version(watch->path);
    return 0;
}

/* A file that stays the same from one poll to the next is taken to be complete. */
static void on_polled(void *userdata, _unused_ int result, _unused_ Error *error)
{
    FileWatch *watch = userdata;

    watch->polling = false;
    if (!watch->handler) {
        release(watch);
        return;
    }
    if (watch->poll_is_stale || watch->transfer.running)
        return;

    bool steady = same_version(&watch->polled, &watch->last_polled);
    watch->last_polled = watch->polled;
    if (steady && !is_being_written(watch) &&
        (watch->unread || !same_version(&watch->polled, &watch->known.version)))
        watch->handler(watch->userdata);
}

void file_watch_tick(FileWatch *watch)
{
    Error tried_again;

    if (watch->polling || watch->transfer.running)
        return;

    watch->poll_is_stale = false;
    watch->polling = job_start(watch->jobs, phrase("checking %s", watch->path).text, run_poll,
                               on_polled, watch, &tried_again) >= 0;
}

int file_watch_new(Jobs *jobs, const char *path, FileWatchHandler *handler, void *userdata,
                   FileWatch **ret)
{
    _cleanup_(file_watch_freep) FileWatch *watch = malloc(sizeof(*watch) + strlen(path) + 1);
    if (!watch)
        return -ENOMEM;

    *watch = (FileWatch){.jobs = jobs,
                         .handler = handler,
                         .userdata = userdata,
                         .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    memcpy(watch->path, path, strlen(path) + 1);

    int r = sd_event_add_time(jobs->event, &watch->settled, CLOCK_MONOTONIC, UINT64_MAX,
                              SETTLE_ACCURACY_USEC, on_settled, watch);
    if (r >= 0 && watch->fd >= 0)
        r = sd_event_add_io(jobs->event, &watch->events, watch->fd, EPOLLIN, on_events, watch);
    if (r < 0)
        return r;

    *ret = TAKE_PTR(watch);
    return 0;
}

void file_watch_free(FileWatch *watch)
{
    if (!watch)
        return;

    sd_event_source_unref(watch->events);
    sd_event_source_unref(watch->settled);
    watch->handler = NULL;
    release(watch);
}
