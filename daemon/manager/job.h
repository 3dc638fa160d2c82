/* Calls that may block, such as those on a file or a device. Each runs on a thread of its own, and
 * its result comes back to the main loop. */
#pragma once

#include <systemd/sd-event.h>

#include "base/task.h"
#include "base/words.h"

typedef struct Job Job;

/* Set `event`, and zero the rest. */
typedef struct Jobs {
    sd_event *event;
    Job *first;
} Jobs;

/* Runs on the main thread. `error` is set where `result` is negative. -ECANCELED means that whoever
 * started the job may be gone, and the handler must only release `userdata`. */
typedef void JobHandler(void *userdata, int result, Error *error);

/* `what` is for people, as in "reading FILE". Unless this fails, the handler is called once, and
 * `userdata` must last until then. */
int job_start(Jobs *jobs, const char *what, TaskFunction *function, JobHandler *handler,
              void *userdata, Error *error);

/* Names the jobs that seem to hang. Empty where none does. */
Phrase jobs_describe_hung(const Jobs *jobs);

/* Call it about once a second. It logs each job that hangs, once. */
void jobs_tick(Jobs *jobs);

/* Waits for every job, and gives its handler -ECANCELED. */
void jobs_done(Jobs *jobs);
