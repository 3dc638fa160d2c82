/* Tells when a file has been saved: in place, by a rename, or by retargeting a link to it. Every
 * call on the file or its folders is a job. */
#pragma once

#include "manager/job.h"

typedef struct FileWatch FileWatch;
typedef void FileWatchHandler(void *userdata);

/* It begins to watch with the first read, or with file_watch_begin(). The handler is not called
 * during a read or a write, but after it. */
int file_watch_new(Jobs *jobs, const char *path, FileWatchHandler *handler, void *userdata,
                   FileWatch **ret);

/* Does not wait for a read or a write. Its handler gets -ECANCELED. */
void file_watch_free(FileWatch *watch);
DEFINE_CLEANUP(FileWatch *, file_watch_free)

/* Takes the file as it is now to be known. It may block, so call it before the loop runs. */
void file_watch_begin(FileWatch *watch);

/* As job_start(), for a function that reads the file: earlier changes are then not told. One read
 * or write runs at a time. After a failure to start, the file counts as saved anew. */
int file_watch_read(FileWatch *watch, TaskFunction *function, JobHandler *handler, void *userdata,
                    Error *error);

/* The same for one that writes the file, which is not told either. */
int file_watch_write(FileWatch *watch, TaskFunction *function, JobHandler *handler, void *userdata,
                     Error *error);

/* Call it about once a second. It finds the changes that inotify does not see, such as a replaced
 * folder or a network file system. */
void file_watch_tick(FileWatch *watch);
