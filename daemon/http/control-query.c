#include "http/control-query.h"

#include <string.h>

#include "base/clock.h"
#include "base/task.h"
#include "http/controls.h"

/* libmicrohttpd neither times a suspended connection out nor sees its client leave. */
#define PATIENCE_SEC 10

struct ControlQuery {
    ControlQueries *owner;
    ControlQuery *next;
    char device[PATH_MAX];
    int64_t deadline;
    Task task;
    sd_event_source *ended;
    Request *askers;
    json_t *controls; /* the task's, while that runs */
};

static int ask_device(void *userdata, _unused_ Error *error)
{
    ControlQuery *query = userdata;

    query->controls = controls_json(query->device);
    return 0;
}

static void resume_askers(ControlQuery *query, json_t *controls)
{
    for (Request *asker = TAKE_PTR(query->askers); asker; asker = asker->next_waiting) {
        asker->controls = json_incref(controls);
        query->owner->resumed = true;
        MHD_resume_connection(asker->connection);
    }
}

static void finish(ControlQuery *query)
{
    ControlQuery **link = &query->owner->first;
    Error none;

    while (*link != query)
        link = &(*link)->next;
    *link = query->next;

    sd_event_source_unref(query->ended);
    task_finish(&query->task, &none);
    resume_askers(query, query->controls);
    json_decref(query->controls);
    free(query);
}

static int on_ended(_unused_ sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                    void *userdata)
{
    finish(userdata);
    return 0;
}

/* Returns NULL on failure. */
static ControlQuery *find_or_start(ControlQueries *queries, const char *device, Error *error)
{
    for (ControlQuery *query = queries->first; query; query = query->next)
        if (strcmp(query->device, device) == 0)
            return query;

    ControlQuery *query = malloc(sizeof(*query));
    if (!query) {
        error_oom(error);
        return NULL;
    }
    *query = (ControlQuery){.owner = queries,
                            .next = queries->first,
                            .deadline = now_nsec() + PATIENCE_SEC * NSEC_PER_SEC};
    snprintf(query->device, sizeof(query->device), "%s", device);
    queries->first = query;

    int r = task_start(&query->task, ask_device, query, error);
    if (r >= 0) {
        r = sd_event_add_io(queries->event, &query->ended, task_fd(&query->task), EPOLLIN, on_ended,
                            query);
        if (r >= 0)
            return query;
        error_set_errno(error, r, "cannot wait for the camera");
    }
    finish(query);
    return NULL;
}

int control_queries_join(ControlQueries *queries, const char *device, Request *request,
                         Error *error)
{
    ControlQuery *query = find_or_start(queries, device, error);
    if (!query)
        return -EAGAIN;
    if (now_nsec() >= query->deadline)
        return error_set(error, -ETIMEDOUT, "%s has not told its controls in %d s", device,
                         PATIENCE_SEC);

    request->next_waiting = query->askers;
    query->askers = request;
    MHD_suspend_connection(request->connection);
    return 0;
}

void control_queries_tick(ControlQueries *queries)
{
    for (ControlQuery *query = queries->first; query; query = query->next)
        if (now_nsec() >= query->deadline)
            resume_askers(query, NULL);
}

void control_queries_dismiss_all(ControlQueries *queries)
{
    for (ControlQuery *query = queries->first; query; query = query->next)
        resume_askers(query, NULL);
}

void control_queries_done(ControlQueries *queries)
{
    for (ControlQuery *next, *query = queries->first; query; query = next) {
        next = query->next;
        finish(query);
    }
}
