/* Tells when a file has been saved: in place, by a rename, or by retargeting a link to it. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-event.h>

#include "base/macro.h"

typedef struct FileWatch FileWatch;
typedef void FileWatchHandler(void *userdata);

/* `path` must outlive the watch. */
int file_watch_new(sd_event *event, const char *path, FileWatchHandler *handler, void *userdata,
                   FileWatch **ret);
void file_watch_free(FileWatch *watch);
DEFINE_CLEANUP(FileWatch *, file_watch_free)

/* Call it just before reading the file, for whatever reason: earlier changes are then not told. */
void file_watch_reset(FileWatch *watch);

/* Call it about once a second. It finds the changes that inotify does not see, such as a replaced
 * folder or a network file system. */
void file_watch_tick(FileWatch *watch);
