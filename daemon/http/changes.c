#include "http/changes.h"

void changes_await_result(Changes *changes, Request *request)
{
    changes->running = request;
    MHD_suspend_connection(request->connection);
}

void changes_await_turn(Changes *changes, Request *request)
{
    request->next_waiting = changes->waiting;
    changes->waiting = request;
    MHD_suspend_connection(request->connection);
}

static void resume(Changes *changes, const Request *request)
{
    changes->resumed = true;
    MHD_resume_connection(request->connection);
}

void changes_end(Changes *changes, int result, const Error *error)
{
    Request *request = TAKE_PTR(changes->running);

    if (request) {
        request->change_ended = true;
        request->change_result = result;
        if (result < 0)
            request->change_error = *error;
        resume(changes, request);
    }
    for (request = TAKE_PTR(changes->waiting); request; request = request->next_waiting)
        resume(changes, request);
}
