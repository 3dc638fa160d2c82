#include "service/fleet.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "chain/privacy.h"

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
    Fleet *fleet;
    Member *next;
    Camera *camera;
    sd_event_source *ended;
    bool leaving, on_trial;
};

static Member *find_member(const Fleet *fleet, const char *name)
{
    for (Member *member = fleet->members; member; member = member->next)
        if (!member->leaving && strcmp(camera_name(member->camera), name) == 0)
            return member;
    return NULL;
}

Camera *fleet_find(const Fleet *fleet, const char *name)
{
    const Member *member = find_member(fleet, name);

    return member ? member->camera : NULL;
}

CameraStatus fleet_status(const Fleet *fleet, const char *name)
{
    Camera *camera = fleet_find(fleet, name);

    return camera ? camera_status(camera) : (CameraStatus){.state = CAMERA_STARTING};
}

static void remove_member(Member *member)
{
    Member **link = &member->fleet->members;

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

static int add_member(Fleet *fleet, const CameraConfig *config, Backend *backend, Error *error)
{
    Member **link = &fleet->members;

    while (*link)
        link = &(*link)->next;

    Member *member = *link = calloc(1, sizeof(*member));
    if (!member)
        return error_oom(error);
    member->fleet = fleet;

    int r = camera_new(fleet->config_path, config, backend,
                       sd_event_source_get_io_fd(fleet->replies), &member->camera, error);
    if (r >= 0) {
        r = sd_event_add_io(fleet->event, &member->ended, camera_fd(member->camera), EPOLLIN,
                            on_camera_ended, member);
        if (r < 0)
            error_set_errno(error, r, "cannot watch camera %s", config->name);
    }
    if (r < 0)
        remove_member(member);
    return r;
}

static void dismiss_removed(Fleet *fleet, const Config *config)
{
    int64_t deadline = now_nsec() + HAND_OVER_TIME;

    for (Member *member = fleet->members; member; member = member->next)
        if (!member->leaving && !config_find_camera(config, camera_name(member->camera))) {
            member->leaving = true;
            camera_stop(member->camera);
        }
    for (const Member *member = fleet->members; member; member = member->next)
        if (member->leaving && !camera_is_stuck(member->camera))
            camera_wait(member->camera, msec_until(deadline));
}

void fleet_apply(Fleet *fleet, const Config *config, Backend *backend)
{
    dismiss_removed(fleet, config);
    for (int i = 0; i < config->n_cameras; i++)
        camera_reconfigure(fleet_find(fleet, config->cameras[i].name), &config->cameras[i],
                           backend);
}

static int add_members(Fleet *fleet, const Config *config, Backend *backend, Error *error)
{
    for (int i = 0; i < config->n_cameras; i++) {
        const CameraConfig *camera = &config->cameras[i];

        int r = fleet_find(fleet, camera->name) ? 0 : add_member(fleet, camera, backend, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static void end_trials(Fleet *fleet, int result, const Error *error)
{
    for (Member *member = fleet->members; member; member = member->next)
        member->on_trial = false;
    sd_event_source_set_enabled(fleet->timeout, SD_EVENT_OFF);
    fleet->on_prepared(fleet->userdata, result, error);
}

static int on_reply(_unused_ sd_event_source *source, int fd, _unused_ uint32_t events,
                    void *userdata)
{
    Fleet *fleet = userdata;
    int n_trials = 0, n_passed = 0;
    eventfd_t count;
    Error error;

    eventfd_read(fd, &count);
    for (const Member *member = fleet->members; member; member = member->next) {
        if (!member->on_trial)
            continue;

        int r = camera_trial_result(member->camera, &error);
        if (r < 0 && r != -EINPROGRESS) {
            end_trials(fleet, r, &error);
            return 0;
        }
        n_trials++;
        n_passed += r >= 0;
    }
    if (n_trials > 0 && n_passed == n_trials)
        end_trials(fleet, 0, NULL);
    return 0;
}

static int refuse_stuck(const Camera *camera, Error *error)
{
    return error_set(error, -ETIMEDOUT, "camera %s does not answer: its driver or a step hangs",
                     camera_name(camera));
}

static int on_timeout(_unused_ sd_event_source *source, _unused_ uint64_t usec, void *userdata)
{
    Fleet *fleet = userdata;
    Error error;

    for (const Member *member = fleet->members; member; member = member->next)
        if (member->on_trial && camera_trial_result(member->camera, &error) == -EINPROGRESS) {
            end_trials(fleet, refuse_stuck(member->camera, &error), &error);
            break;
        }
    return 0;
}

int fleet_start(Fleet *fleet, const Config *config, Backend *backend, Error *error)
{
    _cleanup_close_ int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    int r = fd < 0 ? -errno
                   : sd_event_add_io(fleet->event, &fleet->replies, fd, EPOLLIN, on_reply, fleet);
    if (r >= 0) {
        take_fd(&fd);
        r = sd_event_add_time(fleet->event, &fleet->timeout, CLOCK_MONOTONIC, UINT64_MAX, 0,
                              on_timeout, fleet);
    }
    if (r < 0)
        return error_set_errno(error, r, "cannot start the cameras");

    r = add_members(fleet, config, backend, error);
    if (r >= 0)
        fleet_apply(fleet, config, backend);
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
        if (gets_new_patches(current, next, step->code.with))
            return true;
    return gets_new_patches(current, next, camera->name);
}

/* By the frames that the source last gave. A camera that cannot take those as it is loses nothing.
 */
static int check_chain(const Fleet *fleet, const CameraConfig *current, const CameraConfig *next,
                       Error *error)
{
    ImageSpec input = fleet_status(fleet, next->name).last_input;

    if (!current || !input.format ||
        !source_settings_same_picture(&current->source, &next->source) ||
        worker_check(current, &input, error) < 0)
        return 0;
    return worker_check(next, &input, error);
}

/* A stopped camera of that name may hang in the same device. */
static int check_answers(const Fleet *fleet, const char *name, Error *error)
{
    for (const Member *member = fleet->members; member; member = member->next)
        if (strcmp(camera_name(member->camera), name) == 0 && camera_is_stuck(member->camera))
            return refuse_stuck(member->camera, error);
    return 0;
}

static int check_descriptors(const Fleet *fleet, int n_added, Error *error)
{
    int fds[MAX_CAMERAS * DESCRIPTORS_PER_CAMERA + SPARE_DESCRIPTORS], n_fds = 0, r = 0;
    int wanted = n_added ? n_added * DESCRIPTORS_PER_CAMERA + SPARE_DESCRIPTORS : 0;

    while (r >= 0 && n_fds < wanted) {
        int fd = fcntl(sd_event_source_get_io_fd(fleet->replies), F_DUPFD_CLOEXEC, 0);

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

static int check_config(const Fleet *fleet, const Config *current, const Config *next, Error *error)
{
    int n_added = 0;

    for (const CameraConfig *camera = next->cameras; camera < next->cameras + next->n_cameras;
         camera++) {
        const CameraConfig *before = config_find_camera(current, camera->name);

        int r = check_chain(fleet, before, camera, error);
        if (r >= 0 && needs_trial(current, next, camera))
            r = check_answers(fleet, camera->name, error);
        if (r < 0)
            return r;
        n_added += !before;
    }
    return check_descriptors(fleet, n_added, error);
}

int fleet_prepare(Fleet *fleet, const Config *current, const Config *next, Backend *backend,
                  Error *error)
{
    bool waits = false;

    int r = check_config(fleet, current, next, error);
    if (r < 0)
        return r;

    r = add_members(fleet, next, backend, error);
    if (r < 0) {
        dismiss_removed(fleet, current);
        return r;
    }

    for (const CameraConfig *camera = next->cameras; camera < next->cameras + next->n_cameras;
         camera++) {
        Member *member = find_member(fleet, camera->name);

        member->on_trial = needs_trial(current, next, camera);
        if (member->on_trial)
            camera_try(member->camera, camera);
        waits |= member->on_trial;
    }
    if (waits) {
        sd_event_source_set_time(fleet->timeout, to_usec(now_nsec() + TRIAL_SEC * NSEC_PER_SEC));
        sd_event_source_set_enabled(fleet->timeout, SD_EVENT_ONESHOT);
    }
    return waits;
}

const char *fleet_find_stuck(const Fleet *fleet, int64_t nsec)
{
    for (const Member *member = fleet->members; member; member = member->next) {
        int64_t compiling_since = camera_status(member->camera).compiling_since;

        if (camera_busy_nsec(member->camera) > nsec ||
            (compiling_since && now_nsec() - compiling_since > COMPILE_LIMIT))
            return camera_name(member->camera);
    }
    return NULL;
}

void fleet_describe(const Fleet *fleet, FILE *file)
{
    for (const Member *member = fleet->members; member; member = member->next) {
        if (member->leaving)
            continue;

        CameraStatus status = camera_status(member->camera);
        fprintf(file, " | %s: %s", camera_name(member->camera), camera_state_name(status.state));
        if (status.problem[0])
            fprintf(file, " (%s)", status.problem);
    }
}

void fleet_done(Fleet *fleet)
{
    for (const Member *member = fleet->members; member; member = member->next)
        camera_stop(member->camera);
    while (fleet->members)
        remove_member(fleet->members);

    _cleanup_close_ int fd = fleet->replies ? sd_event_source_get_io_fd(fleet->replies) : -1;
    sd_event_source_unref(fleet->replies);
    sd_event_source_unref(fleet->timeout);
}
