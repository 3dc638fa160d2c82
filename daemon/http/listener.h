#pragma once

#include "base/words.h"
#include "config/http-settings.h"

/* Returns a listening socket. `previous`, unless it is -1, is the one that it is to replace, and
 * may have the same port. */
int listener_open(const Address *address, int previous, Phrase *ret_url, Error *error);
