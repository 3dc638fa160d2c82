/* Which pipelines a worker needs for the pictures of its open source, its links and its sinks. A
 * failure names the config's line. */
#pragma once

#include "runtime/worker.h"

/* Notes the sizes of the inputs, and refuses one that the privacy patches do not suit. */
int planning_check_size(Worker *worker, Error *error);

/* Asks for the pipelines, and prepares the outputs, unless another camera has yet to say what it
 * gives. The second does so only if a port has changed.
 */
int planning_start(Worker *worker, Error *error);
int planning_follow_ports(Worker *worker, Error *error);
