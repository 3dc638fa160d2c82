/* Who wants a worker's frames: its own outputs, or the steps of other cameras. */
#pragma once

#include "runtime/worker.h"

bool demand_allows_rest(const Worker *worker);

/* Whether on_demand cannot work, since the loopback device does not tell of its readers; and that,
 * for people. */
bool demand_is_unknown(const Worker *worker);
Phrase demand_explain(const Worker *worker);

/* False where a camera's own JPEGs would serve everybody. */
bool demand_needs_pixels(const Worker *worker);

/* Asks other cameras for frames, and prepares to give them some. Fails as supply_tend() does. */
int demand_tend(Worker *worker, Error *error);
