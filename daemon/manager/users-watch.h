/* Follows the credentials file, whatever the config file holds meanwhile. */
#pragma once

#include "config/http-settings.h"
#include "manager/file-watch.h"

/* `saved` is false for the read that follows a new config. */
typedef void UsersWatchHandler(void *userdata, bool saved);

/* Set the first three, and zero the rest. It must not move. */
typedef struct UsersWatch {
    Jobs *jobs;
    UsersWatchHandler *handler;
    void *userdata;

    char path[PATH_MAX];
    FileWatch *file;  /* NULL without a credentials file */
    Access access;    /* only its users count */
    Error rejected;   /* why the file is not in force; may be empty */
    unsigned n_reads; /* that have ended */
} UsersWatch;

/* Follows the file of a new config, whose read began when `n_reads` had that value. The config's
 * users are taken, unless the file has been read since. */
void users_watch_follow(UsersWatch *watch, const HttpSettings *http, unsigned n_reads);

/* Gives `access` the users that are in force. */
void users_watch_copy(const UsersWatch *watch, Access *access);

/* Call it about once a second. */
void users_watch_tick(UsersWatch *watch);

void users_watch_done(UsersWatch *watch);
