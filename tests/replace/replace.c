/* replace save|plain|abort PATH TEXT
 *
 * Calls file_replace(), or makes a replacement without flags. The exit status is the errno. */
#include <string.h>
#include <sysexits.h>

#include "base/replace.h"

static int replace(const char *how, const char *path, const char *text, Error *error)
{
    _cleanup_(replacement_abort) Replacement replacement = {0};

    if (strcmp(how, "save") == 0)
        return file_replace(path, text, error);

    int r = replacement_begin(&replacement, path, 0, error);
    if (r < 0)
        return r;

    fputs(text, replacement.file);
    return strcmp(how, "abort") == 0 ? 0 : replacement_commit(&replacement, error);
}

int main(int argc, char **argv)
{
    Error error;

    if (argc != 4)
        return EX_USAGE;

    int r = replace(argv[1], argv[2], argv[3], &error);
    if (r < 0)
        fprintf(stderr, "%s\n", error.message);
    return -r;
}
