/* Questions to devices about their controls. A camera may take seconds to answer, or hang, so each
 * is a job, and those who asked are suspended. */
#pragma once

#include "http/request.h"

typedef struct ControlQuery ControlQuery;

typedef enum QueryKind {
    QUERY_PRESENCE, /* the answer lists no controls */
    QUERY_CONTROLS,
} QueryKind;

/* Set `jobs`, and zero the rest. */
struct ControlQueries {
    Jobs *jobs;
    ControlQuery *first;
    bool resumed; /* as that of Viewers */
};

/* Suspends the request until it has `controls`. It shares a query that is under way, and fails
 * if that is overdue. */
int control_queries_join(ControlQueries *queries, const char *device, QueryKind kind,
                         Request *request, Error *error);

/* Resumes those of an overdue query, without an answer. */
void control_queries_tick(ControlQueries *queries);

/* Resumes every request, without an answer. */
void control_queries_dismiss_all(ControlQueries *queries);

/* Does not wait for the devices. */
void control_queries_done(ControlQueries *queries);
