/* Logs what a valid config has that its writer is unlikely to have meant. */
#pragma once

#include "config/config.h"

/* Passwords that seem to end in a comment. */
void config_warn_of_users(const Config *config);

/* Characters that the font lacks. */
void config_warn_of_texts(const char *path, const Config *config);

/* Both. */
void config_warn(const char *path, const Config *config);
