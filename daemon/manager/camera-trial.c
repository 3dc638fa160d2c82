/* The functions of camera-list.h that try a new config on the cameras. */
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "compiler/privacy.h"
#include "manager/identity.h"
#include "manager/member.h"
#include "manager/size-check.h"

/* For a removed camera to close its devices, which an added one may want. */
#define HAND_OVER_TIME (500 * NSEC_PER_MSEC)
/* A USB camera may take 5 s over one request. */
#define TRIAL_SEC 10
/* For a camera that only has to drop the frames of a feeder with new patches. */
#define FLUSH_TIME (300 * NSEC_PER_MSEC)
#define TIMEOUT_ACCURACY_USEC 10000
/* A camera with its source, sinks and compiler; and what reloads and HTTP need to go on working. */
#define DESCRIPTORS_PER_CAMERA 8
#define SPARE_DESCRIPTORS 8

static void stop_members(Trial *trial)
{
    FOR_EACH_MEMBER (member, trial->cameras)
        if (member->trial == trial && (trial->result < 0 ? member->added : member->removed)) {
            member->state = MEMBER_STOPPING;
            camera_remove(member->camera);
        }
}

static void set_timeout(Trial *trial, int64_t nsec)
{
    sd_event_source_set_time(trial->timeout, to_usec(now_nsec() + nsec));
    sd_event_source_set_enabled(trial->timeout, SD_EVENT_ONESHOT);
}

static void decide(Trial *trial, int result)
{
    trial->decided = true;
    trial->result = result;
    stop_members(trial);
    set_timeout(trial, HAND_OVER_TIME);
}

static void release_member(Member *member, int result)
{
    if (result >= 0 && !member->removed) {
        /* Viewers know a camera by its name, so they cannot withdraw their streams after this. */
        if (strcmp(member->name, member->next_name) != 0)
            camera_set_streams(member->camera, &(StreamSet){0});
        memcpy(member->name, member->next_name, sizeof(member->name));
        member->input = member->next_input;
    }
    member->trial = NULL;
    member->added = member->removed = member->asked = false;

    if (member->state == MEMBER_STOPPED)
        member_remove(member);
    else if (member->state == MEMBER_STOPPING)
        member->state = MEMBER_LEAVING;
}

static void close_trial(Trial *trial)
{
    Trial **link = &trial->cameras->trials;

    while (*link != trial)
        link = &(*link)->next;
    *link = trial->next;
    trial->timeout = sd_event_source_unref(trial->timeout);

    for (Member *next, *member = trial->cameras->members; member; member = next) {
        next = member->next;
        if (member->trial == trial)
            release_member(member, trial->result);
    }
}

static void end_trial(Trial *trial)
{
    Error error = trial->error;

    close_trial(trial);
    trial->handler(trial->userdata, trial->result, &error);
}

void camera_list_cancel(Trial *trial)
{
    if (!trial->decided)
        decide(trial, -ECANCELED);
    close_trial(trial);
}

/* The first failure, or else -EINPROGRESS while an answer is missing. */
static int collect_answers(Trial *trial)
{
    int result = 0;

    FOR_EACH_MEMBER (member, trial->cameras) {
        int r = member->trial == trial && member->asked
                    ? camera_trial_result(member->camera, &trial->error)
                    : 0;

        if (r == -EINPROGRESS && member->only_flushes &&
            camera_busy_nsec(member->camera) >= FLUSH_TIME)
            continue;
        if (r == -EINPROGRESS)
            result = r;
        else if (r < 0)
            return r;
    }
    return result;
}

/* Returns whether it has nothing left to wait for. */
static bool advance(Trial *trial)
{
    if (!trial->decided) {
        int r = collect_answers(trial);
        if (r == -EINPROGRESS)
            return false;
        decide(trial, r);
    }

    FOR_EACH_MEMBER (member, trial->cameras)
        if (member->trial == trial && member->state == MEMBER_STOPPING &&
            !camera_is_stuck(member->camera))
            return false;
    return true;
}

bool camera_list_advance(Trial *trial)
{
    if (!advance(trial))
        return false;

    end_trial(trial);
    return true;
}

static int refuse_stuck(const Member *member, Error *error)
{
    return error_set(error, -ETIMEDOUT, "camera %s does not answer: its driver or a step hangs",
                     member->name);
}

static int on_timeout(_unused_ sd_event_source *source, _unused_ uint64_t usec, void *userdata)
{
    Trial *trial = userdata;
    bool was_decided = trial->decided;

    if (!trial->decided)
        set_timeout(trial, FLUSH_TIME / 2);
    FOR_EACH_MEMBER (member, trial->cameras)
        if (!trial->decided && now_nsec() >= trial->deadline && member->trial == trial &&
            member->asked && !member->only_flushes &&
            camera_trial_result(member->camera, &trial->error) == -EINPROGRESS)
            decide(trial, refuse_stuck(member, &trial->error));
    if (was_decided || advance(trial))
        end_trial(trial);
    return 0;
}

static void gather_inputs(const CameraList *cameras, const Config *current, const Config *next,
                          KnownInput ret[static MAX_CAMERAS])
{
    const CameraConfig *before[MAX_CAMERAS];

    identity_match_cameras(current, next, before);
    for (int i = 0; i < next->n_cameras; i++) {
        const Member *member = before[i] ? member_find(cameras, before[i]->name) : NULL;

        ret[i] = (KnownInput){.before = before[i]};
        /* What a feeder gives follows from its own source and chain, which may change too. */
        if (member && before[i]->source.kind != SOURCE_CAMERA) {
            CameraStatus status = camera_status(member->camera);

            ret[i].spec = status.last_input.format ? status.last_input : member->input;
            ret[i].away = status.state == CAMERA_NO_SIGNAL && !status.input.format;
        }
    }
}

int camera_list_check(const CameraList *cameras, const Config *current, const Config *next,
                      Error *error)
{
    KnownInput known[MAX_CAMERAS];

    gather_inputs(cameras, current, next, known);
    return size_check(current, next, known, error);
}

static bool needs_trial(const CameraConfig *before, const CameraConfig *after)
{
    return !before || !source_settings_equal(&before->source, &after->source) ||
           !privacy_allows(after->patches, before->patches);
}

static bool only_flushes(const CameraConfig *before, const CameraConfig *after)
{
    return before && source_settings_equal(&before->source, &after->source) &&
           privacy_hash(&before->chain) == privacy_hash(&after->chain);
}

bool camera_list_is_busy(const CameraList *cameras, const Config *current, const Config *next,
                         int camera)
{
    FOR_EACH_MEMBER (member, cameras) {
        const CameraConfig *before = config_find_camera(current, member->name);
        const CameraConfig *after = config_find_camera(next, member->name);

        if (member->trial && after &&
            (after == &next->cameras[camera] || needs_trial(before, after)))
            return true;
    }
    return false;
}

/* A stopped camera of that name may hang in the same device. */
static int check_answers(const CameraList *cameras, const char *name, Error *error)
{
    FOR_EACH_MEMBER (member, cameras)
        if (strcmp(member->name, name) == 0 && camera_is_stuck(member->camera))
            return refuse_stuck(member, error);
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

static int check_cameras(const CameraList *cameras, const Config *next, const KnownInput *known,
                         Error *error)
{
    int n_added = 0;

    for (int i = 0; i < next->n_cameras; i++) {
        const CameraConfig *before = known[i].before, *after = &next->cameras[i];

        int r = needs_trial(before, after) && !only_flushes(before, after)
                    ? check_answers(cameras, (before ?: after)->name, error)
                    : 0;
        if (r < 0)
            return r;
        n_added += !before;
    }
    return check_descriptors(cameras, n_added, error);
}

static int add_cameras(Trial *trial, const Config *next, const KnownInput *known, Backend *backend,
                       Error *error)
{
    for (int i = 0; i < next->n_cameras; i++) {
        if (known[i].before)
            continue;

        int r = member_add(trial->cameras, &next->cameras[i], backend, error);
        if (r < 0)
            return r;

        Member *member = member_find(trial->cameras, next->cameras[i].name);
        member->trial = trial;
        member->added = true;
    }
    return 0;
}

static void ask_cameras(Trial *trial, const Config *current, const Config *next,
                        const KnownInput *known)
{
    bool stays[MAX_CAMERAS] = {false};

    for (int i = 0; i < next->n_cameras; i++) {
        const CameraConfig *before = known[i].before, *after = &next->cameras[i];
        Member *member = member_find(trial->cameras, (before ?: after)->name);

        if (before)
            stays[before - current->cameras] = true;
        if (!needs_trial(before, after) && strcmp(member->name, after->name) == 0)
            continue;

        member->trial = trial;
        memcpy(member->next_name, after->name, sizeof(member->next_name));
        member->next_input = size_check_expect(&known[i], &after->source);
        member->asked = needs_trial(before, after);
        member->only_flushes = only_flushes(before, after);
        if (member->asked)
            camera_try(member->camera, after);
    }

    for (int i = 0; i < current->n_cameras; i++)
        if (!stays[i]) {
            Member *member = member_find(trial->cameras, current->cameras[i].name);

            member->trial = trial;
            member->removed = true;
        }
}

int camera_list_try(CameraList *cameras, Trial *trial, const Config *current, const Config *next,
                    Backend *backend, Error *error)
{
    KnownInput known[MAX_CAMERAS];

    gather_inputs(cameras, current, next, known);
    int r = size_check(current, next, known, error);
    if (r >= 0)
        r = check_cameras(cameras, next, known, error);
    if (r < 0)
        return r;

    r = sd_event_add_time(cameras->event, &trial->timeout, CLOCK_MONOTONIC,
                          to_usec(now_nsec() + FLUSH_TIME), TIMEOUT_ACCURACY_USEC, on_timeout,
                          trial);
    if (r < 0)
        return error_set_errno(error, r, "cannot wait for the cameras");
    trial->deadline = now_nsec() + TRIAL_SEC * NSEC_PER_SEC;
    trial->cameras = cameras;
    trial->next = cameras->trials;
    cameras->trials = trial;

    r = add_cameras(trial, next, known, backend, error);
    if (r < 0) {
        camera_list_cancel(trial);
        return r;
    }

    ask_cameras(trial, current, next, known);
    FOR_EACH_MEMBER (member, cameras)
        if (member->trial == trial && member->asked)
            return 1;
    if (!advance(trial))
        return 1;

    close_trial(trial);
    return 0;
}
