/* One frame's way through a worker: from its source, through the chain, to the outputs. */
#pragma once

#include "runtime/worker.h"

/* `events` is what poll() gave for the source. After a failure, the source is lost. */
int flow_read(Worker *worker, short events, Error *error);
