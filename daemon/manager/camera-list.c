#include "manager/camera-list.h"

#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "manager/member.h"

/* Far more than the longest chain takes on the slowest board. */
#define COMPILE_LIMIT (1800 * NSEC_PER_SEC)

Member *member_find(const CameraList *cameras, const char *name)
{
    FOR_EACH_MEMBER (member, cameras)
        if (member->state != MEMBER_LEAVING && strcmp(member->name, name) == 0)
            return member;
    return NULL;
}

Camera *camera_list_find(const CameraList *cameras, const char *name)
{
    const Member *member = member_find(cameras, name);

    return member ? member->camera : NULL;
}

CameraStatus camera_list_status(const CameraList *cameras, const char *name)
{
    Camera *camera = camera_list_find(cameras, name);

    return camera ? camera_status(camera) : (CameraStatus){.state = CAMERA_STARTING};
}

void member_remove(Member *member)
{
    Member **link = &member->cameras->members;

    while (*link != member)
        link = &(*link)->next;
    *link = member->next;

    sd_event_source_unref(member->ended);
    camera_free(member->camera);
    free(member);
}

static int on_reply(_unused_ sd_event_source *source, int fd, _unused_ uint32_t events,
                    void *userdata)
{
    CameraList *cameras = userdata;
    eventfd_t count;

    eventfd_read(fd, &count);
    /* A handler may start and cancel other trials. */
    for (Trial *trial = cameras->trials; trial;)
        trial = camera_list_advance(trial) ? cameras->trials : trial->next;
    return 0;
}

static int on_camera_ended(sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                           void *userdata)
{
    Member *member = userdata;

    if (member->state == MEMBER_RUNNING)
        return sd_event_exit(sd_event_source_get_event(source), EXIT_FAILURE);
    if (member->state == MEMBER_LEAVING) {
        member_remove(member);
        return 0;
    }

    member->state = MEMBER_STOPPED;
    sd_event_source_set_enabled(source, SD_EVENT_OFF);
    camera_list_advance(member->trial);
    return 0;
}

int member_add(CameraList *cameras, const CameraConfig *config, Backend *backend, Error *error)
{
    Member **link = &cameras->members;

    while (*link)
        link = &(*link)->next;

    Member *member = *link = calloc(1, sizeof(*member));
    if (!member)
        return error_oom(error);
    member->cameras = cameras;
    memcpy(member->name, config->name, sizeof(member->name));

    int r = camera_new(cameras->config_path, config, backend,
                       sd_event_source_get_io_fd(cameras->replies), &member->camera, error);
    if (r >= 0) {
        r = sd_event_add_io(cameras->event, &member->ended, camera_fd(member->camera), EPOLLIN,
                            on_camera_ended, member);
        if (r < 0)
            error_set_errno(error, r, "cannot watch camera %s", config->name);
    }
    if (r < 0)
        member_remove(member);
    return r;
}

void camera_list_apply(CameraList *cameras, const Config *config, uint32_t which, Backend *backend)
{
    for (int i = 0; i < config->n_cameras; i++) {
        const Member *member = member_find(cameras, config->cameras[i].name);

        if (which & 1U << i && !member->asked && member->state == MEMBER_RUNNING)
            camera_reconfigure(member->camera, &config->cameras[i], backend);
    }
}

int camera_list_start(CameraList *cameras, const Config *config, Backend *backend, Error *error)
{
    _cleanup_close_ int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    int r =
        fd < 0 ? -errno
               : sd_event_add_io(cameras->event, &cameras->replies, fd, EPOLLIN, on_reply, cameras);
    if (r < 0)
        return error_set_errno(error, r, "cannot start the cameras");
    take_fd(&fd);

    for (int i = 0; r >= 0 && i < config->n_cameras; i++)
        r = member_add(cameras, &config->cameras[i], backend, error);
    if (r >= 0)
        camera_list_apply(cameras, config, ALL_CAMERAS, backend);
    return r;
}

const char *camera_list_find_stuck(const CameraList *cameras, int64_t nsec)
{
    FOR_EACH_MEMBER (member, cameras) {
        int64_t compiling_since = camera_status(member->camera).compiling_since;

        if (camera_busy_nsec(member->camera) > nsec ||
            (compiling_since && now_nsec() - compiling_since > COMPILE_LIMIT))
            return member->name;
    }
    return NULL;
}

void camera_list_describe(const CameraList *cameras, FILE *file)
{
    FOR_EACH_MEMBER (member, cameras) {
        if (member->state == MEMBER_LEAVING)
            continue;

        CameraStatus status = camera_status(member->camera);
        fprintf(file, " | %s: %s", member->name, camera_state_name(status.state));
        if (status.problem[0])
            fprintf(file, " (%s)", status.problem);
    }
}

void camera_list_done(CameraList *cameras)
{
    while (cameras->trials)
        camera_list_cancel(cameras->trials);
    FOR_EACH_MEMBER (member, cameras)
        camera_stop(member->camera);
    while (cameras->members)
        member_remove(cameras->members);

    int fd = cameras->replies ? sd_event_source_get_io_fd(cameras->replies) : -1;
    sd_event_source_unref(cameras->replies);
    closep(&fd);
}
