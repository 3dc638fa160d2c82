#include "base/permissions.h"

#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/xattr.h>

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "base/macro.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"
#define NO_ID ((uint32_t)ACL_UNDEFINED_ID)
/* The old owner, the old group and the mask. */
#define MAX_ADDED_ENTRIES 3

typedef struct posix_acl_xattr_entry Entry;

/* Starts with the attribute's value, which is little-endian and sorted by tag and id. */
typedef struct Acl {
    struct posix_acl_xattr_header header;
    Entry entries[XATTR_SIZE_MAX / sizeof(Entry) + MAX_ADDED_ENTRIES];
    size_t count;
} Acl;

static uint64_t entry_rank(const Entry *entry)
{
    return (uint64_t)le16toh(entry->e_tag) << 32 | le32toh(entry->e_id);
}

static int acl_rights(const Acl *acl, uint16_t tag, uint32_t id, int otherwise)
{
    for (const Entry *entry = acl->entries; entry < acl->entries + acl->count; entry++)
        if (le16toh(entry->e_tag) == tag && le32toh(entry->e_id) == id)
            return le16toh(entry->e_perm);
    return otherwise;
}

static void acl_put(Acl *acl, uint16_t tag, uint32_t id, int rights)
{
    Entry entry = {htole16(tag), htole16(rights & S_IRWXO), htole32(id)};
    size_t at = 0;

    while (at < acl->count && entry_rank(&acl->entries[at]) < entry_rank(&entry))
        at++;
    if (at == acl->count || entry_rank(&acl->entries[at]) != entry_rank(&entry))
        memmove(&acl->entries[at + 1], &acl->entries[at], (acl->count++ - at) * sizeof(Entry));
    acl->entries[at] = entry;
}

/* A file without an ACL gets the three entries that its mode stands for. Returns whether it has
 * one. */
static int acl_read(const char *path, mode_t mode, Acl *acl)
{
    ssize_t size = lgetxattr(path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);

    if (size < 0 && errno != ENODATA && errno != EOPNOTSUPP)
        return -errno;
    if (size > (ssize_t)sizeof(acl->header)) {
        acl->count = ((size_t)size - sizeof(acl->header)) / sizeof(Entry);
        return true;
    }

    acl->header.a_version = htole32(POSIX_ACL_XATTR_VERSION);
    acl_put(acl, ACL_USER_OBJ, NO_ID, (int)mode >> 6);
    acl_put(acl, ACL_GROUP_OBJ, NO_ID, (int)mode >> 3);
    acl_put(acl, ACL_OTHER, NO_ID, (int)mode);
    return false;
}

/* Limits each entry that the mask applies to, and returns the rights that they have among them. */
static int acl_limit(Acl *acl, int mask)
{
    int all = 0;

    for (Entry *entry = acl->entries; entry < acl->entries + acl->count; entry++)
        if (le16toh(entry->e_tag) & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP)) {
            entry->e_perm &= htole16((uint16_t)mask);
            all |= le16toh(entry->e_perm);
        }
    return all;
}

/* Names the old owner and group, where they would otherwise have other rights than before. */
static void acl_change_owners(Acl *acl, const struct stat *from, const struct stat *to)
{
    int mask = acl_rights(acl, ACL_MASK, NO_ID, -1), others = acl_rights(acl, ACL_OTHER, NO_ID, 0);
    int group = acl_rights(acl, ACL_GROUP_OBJ, NO_ID, 0) & mask;
    bool names_owner = from->st_uid != to->st_uid && from->st_uid != 0;
    bool names_group = from->st_gid != to->st_gid && (mask >= 0 || group != others);

    if (!names_owner && !names_group)
        return;

    /* The mask may have to widen, which must not widen any entry. */
    acl_limit(acl, mask);
    if (names_owner)
        acl_put(acl, ACL_USER, from->st_uid, acl_rights(acl, ACL_USER_OBJ, NO_ID, 0));
    if (names_group) {
        acl_put(acl, ACL_GROUP, from->st_gid, group | acl_rights(acl, ACL_GROUP, from->st_gid, 0));
        acl_put(acl, ACL_GROUP_OBJ, NO_ID, acl_rights(acl, ACL_GROUP, to->st_gid, others & group));
    }
    /* The kernel skips an ACL whose mask is empty. */
    acl_put(acl, ACL_MASK, NO_ID, acl_limit(acl, S_IRWXO) | others);
}

/* For a file system without ACLs, and for an owner whom this user namespace cannot name. */
static int copy_mode(int fd, const struct stat *from, const struct stat *to)
{
    mode_t mode = from->st_mode & ACCESSPERMS;

    if (from->st_gid != to->st_gid)
        mode &= ~(mode_t)S_IRWXG | mode << 3;
    if (fremovexattr(fd, ACL_ATTRIBUTE) < 0 && errno != ENODATA && errno != EOPNOTSUPP)
        return -errno;
    /* FAT has one mode for all files, and may refuse the call. */
    return mode == (to->st_mode & ACCESSPERMS) || fchmod(fd, mode) == 0 ? 0 : -errno;
}

static void copy_attributes(const char *path, int fd)
{
    static const char *const prefixes[] = {"user.", "security.selinux", "security.SMACK64",
                                           "system.nfs4_acl"};
    _cleanup_free_ char *names = malloc(XATTR_LIST_MAX), *value = malloc(XATTR_SIZE_MAX);
    ssize_t length = names && value ? llistxattr(path, names, XATTR_LIST_MAX) : 0, size;

    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1)
        for (size_t i = 0; i < ELEMENTSOF(prefixes); i++)
            if (strncmp(names + at, prefixes[i], strlen(prefixes[i])) == 0 &&
                (size = lgetxattr(path, names + at, value, XATTR_SIZE_MAX)) >= 0)
                fsetxattr(fd, names + at, value, (size_t)size, 0);
}

int permissions_copy(const char *path, const struct stat *original, int fd)
{
    _cleanup_free_ Acl *acl = calloc(1, sizeof(*acl));
    struct stat status;

    if (!acl)
        return -ENOMEM;

    int has_acl = acl_read(path, original->st_mode, acl);
    if (has_acl < 0)
        return has_acl;

    /* Only root may give a file away. A member of its group may keep at least that. */
    if (fchown(fd, original->st_uid, original->st_gid) < 0 &&
        fchown(fd, (uid_t)-1, original->st_gid) < 0 && errno != EPERM && errno != EINVAL &&
        errno != EOPNOTSUPP && errno != ENOSYS)
        return -errno;
    if (fstat(fd, &status) < 0)
        return -errno;

    /* This sets the mode too, and replaces what the folder's default ACL has given. */
    acl_change_owners(acl, original, &status);
    int r = fsetxattr(fd, ACL_ATTRIBUTE, acl, sizeof(acl->header) + acl->count * sizeof(Entry), 0);
    if (r < 0)
        r = has_acl || errno == ENOSPC || errno == EDQUOT ? -errno
                                                          : copy_mode(fd, original, &status);
    if (r >= 0)
        copy_attributes(path, fd);
    return r;
}
