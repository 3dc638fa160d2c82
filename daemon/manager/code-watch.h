/* Tells when the source of one of a config's kernels has been saved. */
#pragma once

#include "config/config.h"
#include "manager/file-watch.h"

typedef struct WatchedCode WatchedCode;

/* Set the first three, and zero the rest. It must not move. */
typedef struct CodeWatch {
    sd_event *event;
    FileWatchHandler *handler;
    void *userdata;
    WatchedCode *files;
} CodeWatch;

/* Watches the kernels of this config from now on. The handler may not call it. */
void code_watch_follow(CodeWatch *watch, const Config *config);

/* Call it about once a second. */
void code_watch_tick(CodeWatch *watch);

void code_watch_done(CodeWatch *watch);

/* Gives each kernel the version that its file has now, and returns whether any has changed. A file
 * that cannot be read is logged, and keeps its version. */
bool code_refresh_kernels(Config *config);
