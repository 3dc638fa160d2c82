/* Preloaded: stat() calls the nodes of fake-device.so character devices, as v4l2src demands. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/fake-device/interpose.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EXPORT int stat64(const char *path, struct stat64 *ret)
{
    const char *folder = getenv("FAKE_V4L2_FOLDER");

    int r = NEXT(stat64)(path, ret);
    if (r == 0 && folder && strncmp(path, folder, strlen(folder)) == 0 && S_ISREG(ret->st_mode))
        ret->st_mode ^= S_IFREG ^ S_IFCHR;
    return r;
}

EXPORT int stat(const char *path, struct stat *ret)
{
    _Static_assert(sizeof(struct stat) == sizeof(struct stat64), "the machine has 64 bits");
    return stat64(path, (struct stat64 *)ret);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
