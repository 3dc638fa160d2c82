/* A function that runs on a thread of its own, and whose end can be polled for. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

typedef int TaskFunction(void *userdata, Error *error);

/* Zeroed, it is not running. It must not move while it runs. */
typedef struct Task {
    bool running; /* until task_finish() */
    int fd;
    pthread_t thread;
    TaskFunction *function;
    void *userdata;
    int result;
    Error error;
} Task;

int task_start(Task *task, TaskFunction *function, void *userdata, Error *error);

/* Readable once the function has returned; -1 for a task that is not running. */
static inline int task_fd(const Task *task)
{
    return task->running ? task->fd : -1;
}

/* Whether the function has returned, or does within the time. */
bool task_wait(const Task *task, int msec);

/* Waits for the function, and returns what it did. A task that is not running gives 0. */
int task_finish(Task *task, Error *error);
