/* Requests that change the config. One change runs at a time, and may have to wait for a camera, so
 * its request is suspended meanwhile, as are those that come after it. */
#pragma once

#include "http/request.h"

/* Starts zeroed. */
struct Changes {
    Request *running, *waiting;
    bool resumed; /* as that of Viewers */
};

/* Suspends the request until its own change has ended, and then gives it the result. */
void changes_await_result(Changes *changes, Request *request);

/* Suspends the request until the change that is under way has ended. */
void changes_await_turn(Changes *changes, Request *request);

/* Resumes every request. `error` is read where `result` is negative. */
void changes_end(Changes *changes, int result, const Error *error);
