#include "cli/named-file.h"

#include <string.h>

int named_file_failure(const NamedFile *named, const char *action, Error *error)
{
    return error_set_errno(error, errno > 0 ? -errno : -EIO, "%s: cannot %s", named->name, action);
}

int named_file_open_input(NamedFile *named, const char *path, Error *error)
{
    if (strcmp(path, "-") == 0)
        *named = (NamedFile){"standard input", stdin, true};
    else
        *named = (NamedFile){path, fopen(path, "re"), false};
    return named->file ? 0 : named_file_failure(named, "open", error);
}

int named_file_flush(const NamedFile *named, Error *error)
{
    if (fflush(named->file) != 0 || ferror(named->file))
        return named_file_failure(named, "write", error);
    return 0;
}

int named_file_close(NamedFile *named, Error *error)
{
    FILE *file = TAKE_PTR(named->file);

    if (file && !named->is_standard && fclose(file) != 0)
        return named_file_failure(named, "write", error);
    return 0;
}
