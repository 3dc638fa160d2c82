#include "http/inquiry.h"

#include <string.h>

#include "base/clock.h"
#include "http/controls.h"
#include "service/task.h"

/* libmicrohttpd neither times a suspended connection out nor sees its client leave. */
#define PATIENCE_SEC 10

struct Inquiry {
    Inquiries *owner;
    Inquiry *next;
    char device[PATH_MAX];
    int64_t deadline;
    Task task;
    sd_event_source *ended;
    Request *askers;
    json_t *controls; /* the task's, while that runs */
};

static int ask_device(void *userdata, _unused_ Error *error)
{
    Inquiry *inquiry = userdata;

    inquiry->controls = controls_json(inquiry->device);
    return 0;
}

static void resume_askers(Inquiry *inquiry, json_t *controls)
{
    for (Request *asker = TAKE_PTR(inquiry->askers); asker; asker = asker->next_waiting) {
        asker->controls = json_incref(controls);
        inquiry->owner->resumed = true;
        MHD_resume_connection(asker->connection);
    }
}

static void finish(Inquiry *inquiry)
{
    Inquiry **link = &inquiry->owner->first;
    Error none;

    while (*link != inquiry)
        link = &(*link)->next;
    *link = inquiry->next;

    sd_event_source_unref(inquiry->ended);
    task_finish(&inquiry->task, &none);
    resume_askers(inquiry, inquiry->controls);
    json_decref(inquiry->controls);
    free(inquiry);
}

static int on_ended(_unused_ sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                    void *userdata)
{
    finish(userdata);
    return 0;
}

/* Returns NULL on failure. */
static Inquiry *find_or_start(Inquiries *inquiries, const char *device, Error *error)
{
    for (Inquiry *inquiry = inquiries->first; inquiry; inquiry = inquiry->next)
        if (strcmp(inquiry->device, device) == 0)
            return inquiry;

    Inquiry *inquiry = malloc(sizeof(*inquiry));
    if (!inquiry) {
        error_oom(error);
        return NULL;
    }
    *inquiry = (Inquiry){.owner = inquiries,
                         .next = inquiries->first,
                         .deadline = now_nsec() + PATIENCE_SEC * NSEC_PER_SEC};
    snprintf(inquiry->device, sizeof(inquiry->device), "%s", device);
    inquiries->first = inquiry;

    int r = task_start(&inquiry->task, ask_device, inquiry, error);
    if (r >= 0) {
        r = sd_event_add_io(inquiries->event, &inquiry->ended, task_fd(&inquiry->task), EPOLLIN,
                            on_ended, inquiry);
        if (r >= 0)
            return inquiry;
        error_set_errno(error, r, "cannot wait for the camera");
    }
    finish(inquiry);
    return NULL;
}

int inquiries_join(Inquiries *inquiries, const char *device, Request *request, Error *error)
{
    Inquiry *inquiry = find_or_start(inquiries, device, error);
    if (!inquiry)
        return -EAGAIN;
    if (now_nsec() >= inquiry->deadline)
        return error_set(error, -ETIMEDOUT, "%s has not told its controls in %d s", device,
                         PATIENCE_SEC);

    request->next_waiting = inquiry->askers;
    inquiry->askers = request;
    MHD_suspend_connection(request->connection);
    return 0;
}

void inquiries_tick(Inquiries *inquiries)
{
    for (Inquiry *inquiry = inquiries->first; inquiry; inquiry = inquiry->next)
        if (now_nsec() >= inquiry->deadline)
            resume_askers(inquiry, NULL);
}

void inquiries_dismiss_all(Inquiries *inquiries)
{
    for (Inquiry *inquiry = inquiries->first; inquiry; inquiry = inquiry->next)
        resume_askers(inquiry, NULL);
}

void inquiries_done(Inquiries *inquiries)
{
    for (Inquiry *next, *inquiry = inquiries->first; inquiry; inquiry = next) {
        next = inquiry->next;
        finish(inquiry);
    }
}
