#include "manager/camera-list.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "compiler/privacy.h"
#include "runtime/check.h"

/* For a removed camera to close its devices, which an added one may want. */
#define HAND_OVER_TIME (500 * NSEC_PER_MSEC)
/* Far more than the longest chain takes on the slowest board. */
#define COMPILE_LIMIT (1800 * NSEC_PER_SEC)
/* A USB camera may take 5 s over one request. */
#define TRIAL_SEC 10
/* A camera with its source, sinks and compiler; and what reloads and HTTP need to go on working. */
#define DESCRIPTORS_PER_CAMERA 8
#define SPARE_DESCRIPTORS 8

struct Member {
    CameraList *cameras;
    Member *next;
    Camera *camera;
    sd_event_source *ended;
    bool leaving, on_trial;
};

static Member *find_member(const CameraList *cameras, const char *name)
{
    for (Member *member = cameras->members; member; member = member->next)
        if (!member->leaving && strcmp(camera_name(member->camera), name) == 0)
            return member;
    return NULL;
}

Camera *camera_list_find(const CameraList *cameras, const char *name)
{
    const Member *member = find_member(cameras, name);

    return member ? member->camera : NULL;
}

CameraStatus camera_list_status(const CameraList *cameras, const char *name)
{
    Camera *camera = camera_list_find(cameras, name);

    return camera ? camera_status(camera) : (CameraStatus){.state = CAMERA_STARTING};
}

static void remove_member(Member *member)
{
    Member **link = &member->cameras->members;

    while (*link != member)
        link = &(*link)->next;
    *link = member->next;

    sd_event_source_unref(member->ended);
    camera_free(member->camera);
    free(member);
}

static int on_camera_ended(sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                           void *userdata)
{
    Member *member = userdata;

    if (!member->leaving)
        return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);

    remove_member(member);
    return 0;
}

static int add_member(CameraList *cameras, const CameraConfig *config, Backend *backend,
                      Error *error)
{
    Member **link = &cameras->members;

    while (*link)
        link = &(*link)->next;

    Member *member = *link = calloc(1, sizeof(*member));
    if (!member)
        return error_oom(error);
    member->cameras = cameras;

    int r = camera_new(cameras->config_path, config, backend,
                       sd_event_source_get_io_fd(cameras->replies), &member->camera, error);
    if (r >= 0) {
        r = sd_event_add_io(cameras->event, &member->ended, camera_fd(member->camera), EPOLLIN,
                            on_camera_ended, member);
        if (r < 0)
            error_set_errno(error, r, "cannot watch camera %s", config->name);
    }
    if (r < 0)
        remove_member(member);
    return r;
}

static void dismiss_removed(CameraList *cameras, const Config *config)
{
    int64_t deadline = now_nsec() + HAND_OVER_TIME;

    for (Member *member = cameras->members; member; member = member->next)
        if (!member->leaving && !config_find_camera(config, camera_name(member->camera))) {
            member->leaving = true;
            camera_remove(member->camera);
        }
    for (const Member *member = cameras->members; member; member = member->next)
        if (member->leaving && !camera_is_stuck(member->camera))
            camera_wait(member->camera, msec_until(deadline));
}

void camera_list_apply(CameraList *cameras, const Config *config, Backend *backend)
{
    dismiss_removed(cameras, config);
    for (int i = 0; i < config->n_cameras; i++)
        camera_reconfigure(camera_list_find(cameras, config->cameras[i].name), &config->cameras[i],
                           backend);
}

static int add_members(CameraList *cameras, const Config *config, Backend *backend, Error *error)
{
    for (int i = 0; i < config->n_cameras; i++) {
        const CameraConfig *camera = &config->cameras[i];

        int r = camera_list_find(cameras, camera->name)
                    ? 0
                    : add_member(cameras, camera, backend, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static void end_trials(CameraList *cameras, int result, const Error *error)
{
    for (Member *member = cameras->members; member; member = member->next)
        member->on_trial = false;
    sd_event_source_set_enabled(cameras->timeout, SD_EVENT_OFF);
    cameras->on_prepared(cameras->userdata, result, error);
}

static int on_reply(_unused_ sd_event_source *source, int fd, _unused_ uint32_t events,
                    void *userdata)
{
    CameraList *cameras = userdata;
    int n_trials = 0, n_passed = 0;
    eventfd_t count;
    Error error;

    eventfd_read(fd, &count);
    for (const Member *member = cameras->members; member; member = member->next) {
        if (!member->on_trial)
            continue;

        int r = camera_trial_result(member->camera, &error);
        if (r < 0 && r != -EINPROGRESS) {
            end_trials(cameras, r, &error);
            return 0;
        }
        n_trials++;
        n_passed += r >= 0;
    }
    if (n_trials > 0 && n_passed == n_trials)
        end_trials(cameras, 0, NULL);
    return 0;
}

static int refuse_stuck(const Camera *camera, Error *error)
{
    return error_set(error, -ETIMEDOUT, "camera %s does not answer: its driver or a step hangs",
                     camera_name(camera));
}

static int on_timeout(_unused_ sd_event_source *source, _unused_ uint64_t usec, void *userdata)
{
    CameraList *cameras = userdata;
    Error error;

    for (const Member *member = cameras->members; member; member = member->next)
        if (member->on_trial && camera_trial_result(member->camera, &error) == -EINPROGRESS) {
            end_trials(cameras, refuse_stuck(member->camera, &error), &error);
            break;
        }
    return 0;
}

int camera_list_start(CameraList *cameras, const Config *config, Backend *backend, Error *error)
{
    _cleanup_close_ int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    int r =
        fd < 0 ? -errno
               : sd_event_add_io(cameras->event, &cameras->replies, fd, EPOLLIN, on_reply, cameras);
    if (r >= 0) {
        take_fd(&fd);
        r = sd_event_add_time(cameras->event, &cameras->timeout, CLOCK_MONOTONIC, UINT64_MAX, 0,
                              on_timeout, cameras);
    }
    if (r < 0)
        return error_set_errno(error, r, "cannot start the cameras");

    r = add_members(cameras, config, backend, error);
    if (r >= 0)
        camera_list_apply(cameras, config, backend);
    return r;
}

static bool gets_new_patches(const Config *current, const Config *next, const char *name)
{
    const CameraConfig *before = config_find_camera(current, name);
    const CameraConfig *after = config_find_camera(next, name);

    return before && after &&
           !privacy_allows(privacy_hash(&after->chain), privacy_hash(&before->chain));
}

static bool needs_trial(const Config *current, const Config *next, const CameraConfig *camera)
{
    const CameraConfig *before = config_find_camera(current, camera->name);

    if (!before || !source_settings_equal(&before->source, &camera->source))
        return true;
    FOR_EACH_CODE_STEP (step, &before->chain)
        if (gets_new_patches(current, next, step_code(step)->with))
            return true;
    return gets_new_patches(current, next, camera->name);
}

/* By the frames that the source last gave. A camera that cannot take those as it is loses nothing.
 */
static int check_chain(const CameraList *cameras, const CameraConfig *current,
                       const CameraConfig *next, Error *error)
{
    ImageSpec input = camera_list_status(cameras, next->name).last_input;

    if (!current || !input.format ||
        !source_settings_same_picture(&current->source, &next->source) ||
        camera_check(current, &input, (Size){0}, error) < 0)
        return 0;
    return camera_check(next, &input, (Size){0}, error);
}

/* A stopped camera of that name may hang in the same device. */
static int check_answers(const CameraList *cameras, const char *name, Error *error)
{
    for (const Member *member = cameras->members; member; member = member->next)
        if (strcmp(camera_name(member->camera), name) == 0 && camera_is_stuck(member->camera))
            return refuse_stuck(member->camera, error);
    return 0;
}

static int check_descriptors(const CameraList *cameras, int n_added, Error *error)
{
    int fds[MAX_CAMERAS * DESCRIPTORS_PER_CAMERA + SPARE_DESCRIPTORS], n_fds = 0, r = 0;
    int wanted = n_added ? n_added * DESCRIPTORS_PER_CAMERA + SPARE_DESCRIPTORS : 0;

    while (r >= 0 && n_fds < wanted) {
        int fd = fcntl(sd_event_source_get_io_fd(cameras->replies), F_DUPFD_CLOEXEC, 0);

        if (fd < 0)
            r = error_set_errno(error, -errno, "cannot add %d camera%s", n_added,
                                n_added == 1 ? "" : "s");
        else
            fds[n_fds++] = fd;
    }
    while (n_fds > 0)
        close(fds[--n_fds]);
    return r;
}

static int check_config(const CameraList *cameras, const Config *current, const Config *next,
                        Error *error)
{
    int n_added = 0;

    for (const CameraConfig *camera = next->cameras; camera < next->cameras + next->n_cameras;
         camera++) {
        const CameraConfig *before = config_find_camera(current, camera->name);

        int r = check_chain(cameras, before, camera, error);
        if (r >= 0 && needs_trial(current, next, camera))
            r = check_answers(cameras, camera->name, error);
        if (r < 0)
            return r;
        n_added += !before;
    }
    return check_descriptors(cameras, n_added, error);
}

int camera_list_prepare(CameraList *cameras, const Config *current, const Config *next,
                        Backend *backend, Error *error)
{
    bool waits = false;

    int r = check_config(cameras, current, next, error);
    if (r < 0)
        return r;

    r = add_members(cameras, next, backend, error);
    if (r < 0) {
        dismiss_removed(cameras, current);
        return r;
    }

    for (const CameraConfig *camera = next->cameras; camera < next->cameras + next->n_cameras;
         camera++) {
        Member *member = find_member(cameras, camera->name);

        member->on_trial = needs_trial(current, next, camera);
        if (member->on_trial)
            camera_try(member->camera, camera);
        waits |= member->on_trial;
    }
    if (waits) {
        sd_event_source_set_time(cameras->timeout, to_usec(now_nsec() + TRIAL_SEC * NSEC_PER_SEC));
        sd_event_source_set_enabled(cameras->timeout, SD_EVENT_ONESHOT);
    }
    return waits;
}

const char *camera_list_find_stuck(const CameraList *cameras, int64_t nsec)
{
    for (const Member *member = cameras->members; member; member = member->next) {
        int64_t compiling_since = camera_status(member->camera).compiling_since;

        if (camera_busy_nsec(member->camera) > nsec ||
            (compiling_since && now_nsec() - compiling_since > COMPILE_LIMIT))
            return camera_name(member->camera);
    }
    return NULL;
}

void camera_list_describe(const CameraList *cameras, FILE *file)
{
    for (const Member *member = cameras->members; member; member = member->next) {
        if (member->leaving)
            continue;

        CameraStatus status = camera_status(member->camera);
        fprintf(file, " | %s: %s", camera_name(member->camera), camera_state_name(status.state));
        if (status.problem[0])
            fprintf(file, " (%s)", status.problem);
    }
}

void camera_list_done(CameraList *cameras)
{
    for (const Member *member = cameras->members; member; member = member->next)
        camera_stop(member->camera);
    while (cameras->members)
        remove_member(cameras->members);

    _cleanup_close_ int fd = cameras->replies ? sd_event_source_get_io_fd(cameras->replies) : -1;
    sd_event_source_unref(cameras->replies);
    sd_event_source_unref(cameras->timeout);
}
