#include "base/task.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

static void *run(void *argument)
{
    Task *task = argument;

    task->result = task->function(task->userdata, &task->error);
    eventfd_write(task->fd, 1);
    return NULL;
}

int task_start(Task *task, TaskFunction *function, void *userdata, Error *error)
{
    *task = (Task){.fd = eventfd(0, EFD_CLOEXEC), .function = function, .userdata = userdata};

    int r = task->fd < 0 ? -errno : -pthread_create(&task->thread, NULL, run, task);
    if (r < 0) {
        closep(&task->fd);
        return error_set_errno(error, r, "cannot start a thread");
    }

    task->running = true;
    return 0;
}

bool task_wait(const Task *task, int msec)
{
    struct pollfd ended = {.fd = task->fd, .events = POLLIN};

    return !task->running || poll(&ended, 1, msec) > 0;
}

int task_finish(Task *task, Error *error)
{
    if (!task->running)
        return 0;

    pthread_join(task->thread, NULL);
    close(task->fd);
    task->running = false;
    if (task->result < 0)
        *error = task->error;
    return task->result;
}
