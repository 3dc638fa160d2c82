/* Preloaded, it makes calls on files hang, as a stalled mount does. While the link $STALL_LINK
 * reads "CALL PREFIX", that call waits on each path with that prefix. "any" stands for every call.
 */
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../fake-device/interpose.h"

static bool is_stalled(const char *call, const char *path)
{
    char rule[PATH_MAX] = "";

    if (readlink(getenv("STALL_LINK") ?: "", rule, sizeof(rule) - 1) < 0)
        return false;

    char *prefix = rule;
    const char *wanted = strsep(&prefix, " ");
    return (!strcmp(wanted, "any") || !strcmp(wanted, call)) &&
           !strncmp(path, prefix, strlen(prefix));
}

static void stall(const char *call, const char *path)
{
    while (is_stalled(call, path))
        usleep(10000);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EXPORT int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode =
        flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    stall("open", path);
    return NEXT(open)(path, flags, mode);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    stall("open", path);
    return NEXT(fopen)(path, mode);
}

#if __GLIBC_PREREQ(2, 33)
EXPORT int stat(const char *path, struct stat *status)
{
    stall("stat", path);
    return NEXT(stat)(path, status);
}
#else
EXPORT int __xstat(int version, const char *path, struct stat *status)
{
    stall("stat", path);
    return NEXT(__xstat)(version, path, status);
}
#endif

EXPORT int access(const char *path, int mode)
{
    stall("access", path);
    return NEXT(access)(path, mode);
}

EXPORT int inotify_add_watch(int fd, const char *path, uint32_t mask)
{
    stall("inotify_add_watch", path);
    return NEXT(inotify_add_watch)(fd, path, mask);
}

EXPORT int fsync(int fd)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) > 0)
        stall("fsync", path);
    return NEXT(fsync)(fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
