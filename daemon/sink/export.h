/* The sink that hands a picture to other cameras. */
#pragma once

#include "media/link.h"
#include "sink/sink.h"

/* Returns NULL when out of memory. */
Sink *export_sink_new(const LinkName *name, int view);

const LinkName *export_sink_name(const Sink *sink);
