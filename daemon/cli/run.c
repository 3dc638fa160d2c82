#include <malloc.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/main-loop.h"
#include "manager/journal.h"

enum {
    FLAG_CONFIG,
    FLAG_BACKEND,
};

static int run(const Arguments *arguments)
{
    const char *const *values = arguments->values;
    const char *path = values[FLAG_CONFIG] ? values[FLAG_CONFIG] : DEFAULT_CONFIG_PATH;
    _cleanup_free_ Config *config = NULL;

    /* Only the user's code prints there, and to the journal that would wait for a full buffer. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    journal_take_log();
    /* Left to itself, glibc keeps freed configs and frames in the heap of each thread. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    int status = command_load_config(&command_run, path, values[FLAG_BACKEND], &config);
    if (status != EXIT_SUCCESS)
        return status;
    return main_loop_run(path, TAKE_PTR(config), values[FLAG_BACKEND] != NULL);
}

const Command command_run = {
    .name = "run",
    .synopsis = "[-c FILE] [--backend B]",
    .summary = "Run the cameras, in the foreground, until SIGINT or SIGTERM",
    .details = "Saving the config file applies it, and so does SIGHUP.\n",
    .flags = {[FLAG_CONFIG] = FLAG_ROW_CONFIG, [FLAG_BACKEND] = FLAG_ROW_BACKEND},
    .run = run,
};
