#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/permissions.h"

/* Leaves room for the draft's ending. */
#define MAX_STEM_LENGTH (NAME_MAX - 16)

static const char *folder_of(const char *path, char buffer[static PATH_MAX])
{
    snprintf(buffer, PATH_MAX, "%s", path);
    return dirname(buffer);
}

/* In a folder such as /tmp anybody can leave a file, and so choose who may read the new one. */
static bool is_strangers(const char *path, const struct stat *status)
{
    char buffer[PATH_MAX];
    struct stat folder;

    return status->st_uid != geteuid() && stat(folder_of(path, buffer), &folder) == 0 &&
           (folder.st_mode & S_ISVTX) && (folder.st_mode & S_IWOTH) &&
           status->st_uid != folder.st_uid;
}

static int check_original(const Replacement *replacement, const struct stat *status, Error *error)
{
    const char *path = replacement->target;

    if (!S_ISREG(status->st_mode))
        return error_set(error, -EINVAL, "cannot replace %s: it is not a regular file", path);
    if (!(status->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return error_set(error, -EACCES,
                         "cannot replace %s: it is read-only (mode %04o); allow it with chmod u+w",
                         path, status->st_mode & ACCESSPERMS);
    if (is_strangers(path, status))
        return error_set(error, -EACCES,
                         "cannot replace %s: it is another user's file in a shared folder; "
                         "remove it, or use a folder of your own",
                         path);
    if ((replacement->flags & REPLACE_SINGLE_LINK) && status->st_nlink > 1)
        return error_set(error, -EMLINK,
                         "cannot replace %s: it has further hard links, which would keep the old "
                         "content; make them symbolic links",
                         path);
    return 0;
}

/* mkostemp() takes no mode, and so would lose the umask and the folder's default ACL. */
static int create_draft(Replacement *replacement, mode_t mode)
{
    const char *target = replacement->target, *slash = strrchr(target, '/');
    const char *name = slash ? slash + 1 : target;
    int length = (int)(name + strnlen(name, MAX_STEM_LENGTH) - target), fd;
    char draft[PATH_MAX];

    do {
        if (snprintf(draft, sizeof(draft), "%.*s.%08x.tmp", length, target, (unsigned)now_nsec()) >=
            PATH_MAX)
            return -ENAMETOOLONG;
        fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        return -errno;

    memcpy(replacement->draft, draft, sizeof(draft));
    replacement->file = fdopen(fd, "w");
    if (!replacement->file) {
        close(fd);
        replacement_abort(replacement);
        return -ENOMEM;
    }
    return 0;
}

int replacement_begin(Replacement *replacement, const char *path, ReplaceFlags flags, Error *error)
{
    char *target = replacement->target;
    struct stat original;

    *replacement = (Replacement){.flags = flags};
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return error_set_errno(error, -ENAMETOOLONG, "cannot find %s", path);
    if ((flags & REPLACE_FOLLOW) && !realpath(path, target))
        return error_set_errno(error, -errno, "cannot find %s", path);

    bool exists = lstat(target, &original) == 0 && !S_ISLNK(original.st_mode);
    int r = exists ? check_original(replacement, &original, error) : 0;
    if (r < 0)
        return r;

    r = create_draft(replacement, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (r < 0)
        return error_set_errno(error, r, "cannot create a file in the folder of %s", target);

    r = exists ? permissions_copy(target, &original, fileno(replacement->file)) : 0;
    if (r < 0) {
        replacement_abort(replacement);
        return error_set_errno(error, r, "cannot keep the permissions of %s", target);
    }
    return 0;
}

static int close_draft(Replacement *replacement)
{
    FILE *file = replacement->file;

    if (fflush(file) != 0 || ferror(file) ||
        ((replacement->flags & REPLACE_SYNC) && fsync(fileno(file)) < 0) ||
        fclose(TAKE_PTR(replacement->file)) != 0)
        return errno > 0 ? -errno : -EIO;
    return 0;
}

/* The file is in place by now, so a failure here is none to report. */
static void sync_folder(const char *path)
{
    char buffer[PATH_MAX];
    _cleanup_close_ int fd = open(folder_of(path, buffer), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0)
        fsync(fd);
}

int replacement_commit(Replacement *replacement, Error *error)
{
    const char *target = replacement->target;

    int r = close_draft(replacement);
    if (r >= 0 && rename(replacement->draft, target) < 0)
        r = -errno;
    if (r < 0)
        replacement_abort(replacement);
    if (r == -EBUSY)
        return error_set(
            error, r, "cannot replace %s: it is a mount point; mount its folder instead", target);
    if (r < 0)
        return error_set_errno(error, r, "cannot replace %s", target);

    replacement->draft[0] = '\0';
    if (replacement->flags & REPLACE_SYNC)
        sync_folder(target);
    return 0;
}

void replacement_abort(Replacement *replacement)
{
    if (replacement->file)
        fclose(TAKE_PTR(replacement->file));
    if (replacement->draft[0])
        unlink(replacement->draft);
    replacement->draft[0] = '\0';
}

int file_replace(const char *path, const char *text, Error *error)
{
    Replacement replacement;

    int r = replacement_begin(&replacement, path,
                              REPLACE_FOLLOW | REPLACE_SYNC | REPLACE_SINGLE_LINK, error);
    if (r < 0)
        return r;

    fputs(text, replacement.file);
    return replacement_commit(&replacement, error);
}
