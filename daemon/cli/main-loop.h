/* The daemon: a thread for each camera, kept in step with the config file, until SIGTERM or SIGINT.
 */
#pragma once

#include "config/config.h"

/* Takes over `config`, which came from the file at `path`. With `keep_backend`, its choice of back
 * end outlasts reloads. Logs its own failures, and returns the exit status. */
int main_loop_run(const char *path, Config *config, bool keep_backend);
