/* The file of HTTP users: a line "view USER:PASSWORD" or "tune USER:PASSWORD" for each. */
#pragma once

#include "base/error.h"
#include "config/http-settings.h"

/* Adds them to `access`. A failure's message names the file and line, and never quotes it. */
int credentials_read(const char *path, Access *access, Error *error);

/* Replaces the users in `access`. After a failure no user has been added, and only those stay whom
 * the file still has with their password, after a role that may be misspelt. */
int credentials_refresh(const char *path, Access *access, Error *error);
