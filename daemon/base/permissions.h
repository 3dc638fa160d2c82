/* Who may read and write a file: its owner, group, mode and ACL. */
#pragma once

#include <sys/stat.h>

/* Gives the caller's new file `fd` the access of the file at `path`, whose status is `original`.
 * Where the owner or group cannot be kept, ACL entries keep their rights if the file system has
 * ACLs, and the new group gains none. Security labels and user attributes are copied if allowed. */
int permissions_copy(const char *path, const struct stat *original, int fd);
