#pragma once

#include <stdbool.h>

/* Whether two paths lead to one file or device, or would once it is created. Opens nothing. */
bool path_same_file(const char *a, const char *b);

/* `endings` is a list such as "jpg png". Letter case does not count. */
bool path_has_ending(const char *path, const char *endings);
