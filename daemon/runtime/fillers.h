/* What the sinks get in place of frames, a few times a second, after outputs_interrupt(). */
#pragma once

#include "runtime/outputs.h"

/* NEVER while frames come. */
int64_t fillers_deadline(const Outputs *outputs);

/* Shows them if they are due. */
void fillers_dispatch(Outputs *outputs);
