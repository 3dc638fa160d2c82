#include "manager/code-watch.h"

#include <string.h>

#include "base/log.h"
#include "config/code.h"

struct WatchedCode {
    WatchedCode *next;
    const CodeWatch *owner;
    FileWatch *watch;
    char path[SHORT_PATH_SIZE];
};

static void on_saved(void *userdata)
{
    const WatchedCode *file = userdata;

    file_watch_reset(file->watch);
    file->owner->handler(file->owner->userdata);
}

static int add_file(CodeWatch *watch, const char *path)
{
    for (const WatchedCode *file = watch->files; file; file = file->next)
        if (strcmp(file->path, path) == 0)
            return 0;

    _cleanup_free_ WatchedCode *file = malloc(sizeof(*file));
    if (!file)
        return -ENOMEM;

    *file = (WatchedCode){.next = watch->files, .owner = watch};
    memcpy(file->path, path, sizeof(file->path));

    int r = file_watch_new(watch->event, file->path, on_saved, file, &file->watch);
    if (r >= 0)
        watch->files = TAKE_PTR(file);
    return r;
}

void code_watch_follow(CodeWatch *watch, const Config *config)
{
    code_watch_done(watch);

    for (int i = 0; i < config->n_cameras; i++)
        FOR_EACH_CODE_STEP (step, &config->cameras[i].chain) {
            int r = step_is_watched(step) ? add_file(watch, step_code(step)->file) : 0;

            if (r < 0)
                log_warning("cannot watch %s, so only a reload reads it again: %s",
                            step_code(step)->file, strerror(-r));
        }
}

void code_watch_tick(CodeWatch *watch)
{
    for (const WatchedCode *file = watch->files; file; file = file->next)
        file_watch_tick(file->watch);
}

void code_watch_done(CodeWatch *watch)
{
    while (watch->files) {
        WatchedCode *file = watch->files;

        watch->files = file->next;
        file_watch_free(file->watch);
        free(file);
    }
}

bool code_refresh_kernels(Config *config)
{
    bool changed = false;
    Error error;

    for (int i = 0; i < config->n_cameras; i++)
        FOR_EACH_CODE_STEP (step, &config->cameras[i].chain) {
            uint64_t was = step_code(step)->version;

            if (step_is_watched(step) && code_find_file(step, &error) < 0)
                log_error("%s (the running %s stays)", error.message, step->op->name);
            changed |= step_code(step)->version != was;
        }
    return changed;
}
