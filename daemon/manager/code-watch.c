#include "manager/code-watch.h"

#include <string.h>

#include "base/log.h"
#include "config/code.h"
#include "config/links.h"

struct WatchedCode {
    WatchedCode *next;
    const CodeWatch *owner;
    FileWatch *watch;
    Step step; /* the first that names the file */
};

typedef struct CodeRead {
    const CodeWatch *owner;
    Step step;
} CodeRead;

static int read_version(void *userdata, Error *error)
{
    CodeRead *read = userdata;

    return code_find_file(&read->step, error);
}

static void on_read(void *userdata, int result, Error *error)
{
    _cleanup_free_ CodeRead *read = userdata;

    if (result >= 0)
        read->owner->handler(read->owner->userdata, step_code(&read->step));
    else if (result != -ECANCELED)
        log_error("%s (the running %s stays)", error->message, read->step.op->name);
}

static void start_read(void *userdata)
{
    const WatchedCode *file = userdata;
    Error error;

    CodeRead *read = malloc(sizeof(*read));
    if (read)
        *read = (CodeRead){file->owner, file->step};

    int r = read ? file_watch_read(file->watch, read_version, on_read, read, &error)
                 : error_oom(&error);
    if (r < 0) {
        log_error("cannot read %s: %s (will keep trying)", step_code(&file->step)->file,
                  error.message);
        free(read);
    }
}

static int add_file(CodeWatch *watch, const Step *step)
{
    for (const WatchedCode *file = watch->files; file; file = file->next)
        if (strcmp(step_code(&file->step)->file, step_code(step)->file) == 0)
            return 0;

    _cleanup_free_ WatchedCode *file = malloc(sizeof(*file));
    if (!file)
        return -ENOMEM;

    *file = (WatchedCode){.next = watch->files, .owner = watch, .step = *step};
    int r = file_watch_new(watch->jobs, step_code(step)->file, start_read, file, &file->watch);
    if (r < 0)
        return r;

    watch->files = TAKE_PTR(file);
    start_read(watch->files);
    return 0;
}

void code_watch_follow(CodeWatch *watch, const Config *config)
{
    code_watch_done(watch);

    for (int i = 0; i < config->n_cameras; i++)
        FOR_EACH_CODE_STEP (step, &config->cameras[i].chain) {
            int r = step_is_watched(step) ? add_file(watch, step) : 0;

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

bool code_set_version(Config *config, const Code *read)
{
    bool changed = false;
    Error reported_by_cameras;

    for (int i = 0; i < config->n_cameras; i++)
        FOR_EACH_CODE_STEP (step, &config->cameras[i].chain) {
            Code *code = step_code(step);

            if (!step_is_watched(step) || strcmp(code->file, read->file) != 0 ||
                code->version == read->version)
                continue;
            code->version = read->version;
            code->picture = read->picture;
            changed = true;
        }
    if (changed)
        links_update(config, &reported_by_cameras);
    return changed;
}
