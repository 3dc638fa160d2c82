/* Follows the files of a config's kernels and images. */
#pragma once

#include "config/config.h"
#include "manager/file-watch.h"

typedef struct WatchedCode WatchedCode;

/* The version may be the one that the config has. */
typedef void CodeWatchHandler(void *userdata, const Code *read);

/* Set the first three, and zero the rest. It must not move. */
typedef struct CodeWatch {
    Jobs *jobs;
    CodeWatchHandler *handler;
    void *userdata;
    WatchedCode *files;
} CodeWatch;

/* Watches the files of this config from now on, and reads each, since it may have been saved
 * after the config was read. A file that cannot be read is logged, and not told. */
void code_watch_follow(CodeWatch *watch, const Config *config);

/* Call it about once a second. */
void code_watch_tick(CodeWatch *watch);

void code_watch_done(CodeWatch *watch);

/* Gives its version to each step that names its file, and returns whether it is new to any. */
bool code_set_version(Config *config, const Code *read);
