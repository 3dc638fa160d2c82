#include "base/path.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool same_node(const struct stat *a, const struct stat *b)
{
    if (S_ISCHR(a->st_mode) && S_ISCHR(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Applies basename() or dirname(), which write to their argument, to a copy in `buffer`. */
static const char *part_of(const char *path, char *(*part)(char *), char buffer[PATH_MAX])
{
    char copy[PATH_MAX];

    snprintf(copy, sizeof(copy), "%s", path);
    snprintf(buffer, PATH_MAX, "%s", part(copy));
    return buffer;
}

bool path_same_file(const char *a, const char *b)
{
    char buffers[2][2][PATH_MAX];

    /* Climbs, while the names agree, to the nearest folders that exist. */
    for (int turn = 0; strcmp(a, b) != 0; turn ^= 1) {
        char *part_a = buffers[turn][0], *part_b = buffers[turn][1];
        struct stat stat_a, stat_b;
        bool has_a = stat(a, &stat_a) == 0, has_b = stat(b, &stat_b) == 0;

        if (has_a || has_b)
            return has_a && has_b && same_node(&stat_a, &stat_b);
        if (strcmp(part_of(a, basename, part_a), part_of(b, basename, part_b)) != 0)
            return false;
        a = part_of(a, dirname, part_a);
        b = part_of(b, dirname, part_b);
    }
    return true;
}

bool path_has_ending(const char *path, const char *endings)
{
    const char *dot = strrchr(path, '.');

    for (size_t length; dot && *endings; endings += length + (endings[length] == ' ')) {
        length = strcspn(endings, " ");
        if (strlen(dot + 1) == length && strncasecmp(dot + 1, endings, length) == 0)
            return true;
    }
    return false;
}
