/* The parameters of the routes that give pictures and results. Each of these fails with -EINVAL
 * for a bad value, -ENOENT for one that names nothing, or -EACCES for a view that is withheld. */
#pragma once

#include "http/viewers.h"

int parse_view(const Request *request, int *ret, Error *error);

/* `view`, `width` and `quality`. */
int parse_jpeg_spec(const Request *request, ChannelSpec *ret, Error *error);

/* `fps`, as the least time between frames. */
int parse_interval(const Request *request, int64_t *ret, Error *error);

/* mjpg-streamer's `action`, which also gives the request its camera. */
int parse_action(Request *request, bool *ret_is_stream, Error *error);
