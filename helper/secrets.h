/* Keeps passwords out of GStreamer's messages, which quote URLs and properties. */
#pragma once

#include <glib.h>

#include "base/error.h"

void secrets_add(const char *text);

/* Adds the values of properties with names such as `user-pw` and `passphrase`. */
void secrets_add_from_pipeline(const char *description);

/* Puts *** in the place of each secret, and of all that follows the scheme of a URL. */
void secrets_hide(Error *error);
