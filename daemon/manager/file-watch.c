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

struct FileWatch {
    const char *path;
    FileWatchHandler *handler;
    void *userdata;

    int fd; /* -1 where inotify is not to be had, which leaves file_watch_tick() */
    sd_event_source *events, *settled;
    Entry entries[2]; /* the path as it is given, and where its links lead */

    int n_openers; /* as far as inotify tells, which merges events that repeat */
    bool changed;  /* since the last reset */
    bool unclosed; /* since the last write */
    struct stat when_read, last_tick;
};

static struct stat look(const FileWatch *watch)
{
    struct stat status;

    return stat(watch->path, &status) < 0 ? (struct stat){0} : status;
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

static void follow_links(FileWatch *watch)
{
    char target[PATH_MAX];
    Entry given = watch_entry(watch, watch->path);
    Entry resolved = realpath(watch->path, target) ? watch_entry(watch, target) : given;

    for (size_t i = 0; i < ELEMENTSOF(watch->entries); i++) {
        int old = watch->entries[i].descriptor;

        if (old > 0 && old != given.descriptor && old != resolved.descriptor)
            inotify_rm_watch(watch->fd, old);
    }
    watch->entries[0] = given;
    watch->entries[1] = resolved;
}

static bool concerns_file(const FileWatch *watch, const struct inotify_event *event)
{
    for (size_t i = 0; i < ELEMENTSOF(watch->entries); i++)
        if (event->wd == watch->entries[i].descriptor && event->len &&
            strcmp(event->name, watch->entries[i].name) == 0)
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

static int on_events(_unused_ sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                     void *userdata)
{
    FileWatch *watch = userdata;

    if (!read_events(watch) || !watch->changed)
        return 0;

    sd_event_source_set_time(watch->settled, to_usec(now_nsec()) + SETTLE_USEC);
    return sd_event_source_set_enabled(watch->settled,
                                       watch->unclosed ? SD_EVENT_OFF : SD_EVENT_ONESHOT);
}

static int on_settled(_unused_ sd_event_source *source, _unused_ uint64_t usec, void *userdata)
{
    FileWatch *watch = userdata;

    watch->handler(watch->userdata);
    return 0;
}

void file_watch_reset(FileWatch *watch)
{
    follow_links(watch);
    read_events(watch);
    watch->changed = false;
    sd_event_source_set_enabled(watch->settled, SD_EVENT_OFF);
    watch->when_read = watch->last_tick = look(watch);
}

/* A file that stays the same from one tick to the next is taken to be complete. */
void file_watch_tick(FileWatch *watch)
{
    struct stat now = look(watch);
    bool steady = same_version(&now, &watch->last_tick);

    watch->last_tick = now;
    if (steady && !is_being_written(watch) && !same_version(&now, &watch->when_read))
        watch->handler(watch->userdata);
}

int file_watch_new(sd_event *event, const char *path, FileWatchHandler *handler, void *userdata,
                   FileWatch **ret)
{
    _cleanup_(file_watch_freep) FileWatch *watch = malloc(sizeof(*watch));
    if (!watch)
        return -ENOMEM;

    *watch = (FileWatch){.path = path,
                         .handler = handler,
                         .userdata = userdata,
                         .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};

    int r = sd_event_add_time(event, &watch->settled, CLOCK_MONOTONIC, 0, SETTLE_ACCURACY_USEC,
                              on_settled, watch);
    if (r >= 0 && watch->fd >= 0)
        r = sd_event_add_io(event, &watch->events, watch->fd, EPOLLIN, on_events, watch);
    if (r < 0)
        return r;

    file_watch_reset(watch);
    *ret = TAKE_PTR(watch);
    return 0;
}

void file_watch_free(FileWatch *watch)
{
    if (!watch)
        return;

    sd_event_source_unref(watch->events);
    sd_event_source_unref(watch->settled);
    closep(&watch->fd);
    free(watch);
}
