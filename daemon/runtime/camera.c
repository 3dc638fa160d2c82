#include "runtime/camera.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/log.h"

#define STUCK_SEC 5

/* What the main thread asks of a worker. A later order replaces one that is not yet taken. */
typedef struct Order {
    CameraConfig config, trial;
    Backend *backend;
    StreamSet streams;
    bool stop, reconfigure, set_streams, try;
    unsigned n_trials; /* that have been asked for */
} Order;

struct Camera {
    char name[NAME_SIZE];
    Task task;
    int order_fd, reply_fd;
    _Atomic int64_t busy_since;

    pthread_mutex_t lock;
    Order order;
    CameraStatus status;
    int trial_result;
    Error trial_error;

    Worker worker;
};

static Order take_order(Camera *camera)
{
    eventfd_t count;

    eventfd_read(camera->order_fd, &count);
    pthread_mutex_lock(&camera->lock);
    Order order = camera->order;
    camera->order.backend = NULL;
    camera->order.streams = (StreamSet){0};
    camera->order.reconfigure = camera->order.set_streams = camera->order.try = false;
    pthread_mutex_unlock(&camera->lock);
    return order;
}

static void run_trial(Camera *camera, const Order *order)
{
    Error error = {0};

    int r = worker_try(&camera->worker, &order->trial, &error);

    pthread_mutex_lock(&camera->lock);
    if (order->n_trials == camera->order.n_trials) {
        camera->trial_result = r;
        camera->trial_error = error;
    }
    pthread_mutex_unlock(&camera->lock);
    eventfd_write(camera->reply_fd, 1);
}

/* Returns -ECANCELED when told to stop. */
static int obey(Camera *camera)
{
    Order order = take_order(camera);

    if (order.reconfigure && !order.stop)
        worker_reconfigure(&camera->worker, &order.config, order.backend);
    if (order.set_streams && !order.stop)
        worker_set_streams(&camera->worker, &order.streams);
    if (order.try && !order.stop)
        run_trial(camera, &order);
    stream_set_done(&order.streams);
    backend_unref(order.backend);
    return order.stop ? -ECANCELED : 0;
}

static void publish_status(Camera *camera)
{
    CameraStatus status = worker_status(&camera->worker);

    pthread_mutex_lock(&camera->lock);
    camera->status = status;
    pthread_mutex_unlock(&camera->lock);
}

static int run_once(Camera *camera, Error *error)
{
    struct pollfd fds[N_WORKER_FDS + 1] = {[N_WORKER_FDS] = {camera->order_fd, POLLIN, 0}};
    int64_t deadline = worker_poll(&camera->worker, fds);

    camera->busy_since = 0;
    if (poll(fds, ELEMENTSOF(fds), msec_until(deadline)) < 0 && errno != EINTR)
        return error_set_errno(error, -errno, "cannot wait for frames");
    camera->busy_since = now_nsec();

    /* An order goes first, so that a frame that is ready with it already shows its values. */
    return fds[N_WORKER_FDS].revents ? obey(camera) : worker_dispatch(&camera->worker, fds, error);
}

static int work(void *userdata, Error *error)
{
    Camera *camera = userdata;
    /* It comes as an empty order, after which the worker looks at the demand. */
    TapListener demand = {.camera = camera->name, .fd = camera->order_fd};
    int r;

    log_set_camera(camera->name);
    prctl(PR_SET_NAME, camera->name);
    tap_listen(&demand);
    while ((r = run_once(camera, error)) >= 0)
        if (!camera->worker.paused)
            publish_status(camera);
    tap_stop_listening(&demand);
    if (r != -ECANCELED)
        log_error("%s", error->message);

    /* Waiting for a compilation to end is no hang. */
    camera->busy_since = camera->worker.processor.build.started ? 0 : now_nsec();
    worker_done(&camera->worker);
    return 0;
}

int camera_new(const char *config_path, const CameraConfig *config, Backend *backend, int reply_fd,
               Camera **ret, Error *error)
{
    _cleanup_(camera_freep) Camera *camera = calloc(1, sizeof(*camera));
    if (!camera)
        return error_oom(error);

    memcpy(camera->name, config->name, sizeof(camera->name));
    pthread_mutex_init(&camera->lock, NULL);
    camera->reply_fd = reply_fd;
    camera->order_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (camera->order_fd < 0)
        return error_set_errno(error, -errno, "cannot start camera %s", config->name);

    worker_init(&camera->worker, config_path, config, backend);
    int r = task_start(&camera->task, work, camera, error);
    if (r < 0) {
        worker_done(&camera->worker);
        return error_set(error, r, "cannot start camera %s: %s", config->name, error->message);
    }

    *ret = TAKE_PTR(camera);
    return 0;
}

void camera_free(Camera *camera)
{
    Error logged;

    if (!camera)
        return;

    camera_stop(camera);
    task_finish(&camera->task, &logged);
    backend_unref(camera->order.backend);
    stream_set_done(&camera->order.streams);
    pthread_mutex_destroy(&camera->lock);
    closep(&camera->order_fd);
    free(camera);
}

const char *camera_name(const Camera *camera)
{
    return camera->name;
}

void camera_reconfigure(Camera *camera, const CameraConfig *config, Backend *backend)
{
    pthread_mutex_lock(&camera->lock);
    Backend *previous = camera->order.backend;
    camera->order.reconfigure = true;
    camera->order.try = false;
    camera->order.config = *config;
    camera->order.backend = backend_ref(backend);
    pthread_mutex_unlock(&camera->lock);

    eventfd_write(camera->order_fd, 1);
    backend_unref(previous);
}

void camera_set_streams(Camera *camera, const StreamSet *streams)
{
    pthread_mutex_lock(&camera->lock);
    camera->order.set_streams = true;
    stream_set_assign(&camera->order.streams, streams);
    pthread_mutex_unlock(&camera->lock);
    eventfd_write(camera->order_fd, 1);
}

void camera_try(Camera *camera, const CameraConfig *config)
{
    pthread_mutex_lock(&camera->lock);
    camera->order.try = true;
    camera->order.trial = *config;
    camera->order.n_trials++;
    camera->trial_result = -EINPROGRESS;
    pthread_mutex_unlock(&camera->lock);
    eventfd_write(camera->order_fd, 1);
}

int camera_trial_result(Camera *camera, Error *error)
{
    pthread_mutex_lock(&camera->lock);
    int r = camera->trial_result;
    if (r < 0 && r != -EINPROGRESS)
        *error = camera->trial_error;
    pthread_mutex_unlock(&camera->lock);
    return r;
}

void camera_stop(Camera *camera)
{
    pthread_mutex_lock(&camera->lock);
    camera->order.stop = true;
    pthread_mutex_unlock(&camera->lock);
    eventfd_write(camera->order_fd, 1);
}

int camera_fd(const Camera *camera)
{
    return task_fd(&camera->task);
}

bool camera_wait(const Camera *camera, int msec)
{
    return task_wait(&camera->task, msec);
}

bool camera_is_stuck(const Camera *camera)
{
    return camera_busy_nsec(camera) > STUCK_SEC * NSEC_PER_SEC;
}

CameraStatus camera_status(Camera *camera)
{
    pthread_mutex_lock(&camera->lock);
    CameraStatus status = camera->status;
    pthread_mutex_unlock(&camera->lock);

    if (camera_is_stuck(camera)) {
        status.state = CAMERA_NO_SIGNAL;
        status.flowing = false;
        camera_status_add_problem(
            &status, PART_SOURCE,
            phrase("a driver or a step has not returned for over %d s", STUCK_SEC).text);
    }
    return status;
}

int64_t camera_busy_nsec(const Camera *camera)
{
    int64_t since = camera->busy_since;

    return since ? now_nsec() - since : 0;
}
