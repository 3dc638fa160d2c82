#include "http/viewers.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "compiler/privacy.h"

/* Snapshots in a row, or a page that reloads, keep their channel and so need no new pipeline. */
#define LINGER (3 * NSEC_PER_SEC)
/* How early a frame may be and still count for a viewer's rate, since cameras jitter. */
#define MAX_JITTER (50 * NSEC_PER_MSEC)

struct Channel {
    Viewers *owner;
    Channel *next;
    char camera[NAME_SIZE];
    Stream *stream;
    uint64_t patches; /* of the camera's config */
    sd_event_source *new_part;
    Viewer *viewers;
    int64_t empty_since;
    bool orphaned; /* its camera or step is gone; a new one of that name gets a new channel */
};

static bool shows(const Channel *channel, const char *camera)
{
    return !channel->orphaned && strcmp(channel->camera, camera) == 0;
}

static void tell_camera(const Viewers *viewers, const char *name)
{
    Camera *camera = camera_list_find(&viewers->manager->cameras, name);
    StreamSet set = {0};

    for (const Channel *channel = viewers->channels; channel; channel = channel->next)
        if (shows(channel, name))
            set.streams[set.count++] = channel->stream;
    if (camera)
        camera_set_streams(camera, &set);
}

static void update_demand(const Channel *channel)
{
    int64_t earliest = NEVER;

    for (const Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        earliest = MIN(earliest, viewer->due);
    stream_set_demand(channel->stream, earliest);
}

static void resume(Viewer *viewer)
{
    if (!viewer->suspended)
        return;

    viewer->suspended = false;
    viewer->channel->owner->resumed = true;
    MHD_resume_connection(viewer->connection);
}

static void dismiss(Viewer *viewer)
{
    viewer->dismissed = true;
    resume(viewer);
}

static int socket_of(const Viewer *viewer)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(viewer->connection, MHD_CONNECTION_INFO_CONNECTION_FD);

    return info ? info->connect_fd : -1;
}

static void drop(Viewer *viewer)
{
    frame_unref(TAKE_PTR(viewer->part));
    viewer->dropped = true;
    dismiss(viewer);
    shutdown(socket_of(viewer), SHUT_RDWR);
}

/* The newest part in flight that is older than the one with this serial, or NULL. */
static const Frame *find_older_part(const Channel *channel, uint64_t serial)
{
    const Frame *found = NULL;

    for (const Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        if (viewer->part && viewer->part->stamp.serial < serial &&
            (!found || viewer->part->stamp.serial > found->stamp.serial))
            found = viewer->part;
    return found;
}

static size_t sum_parts(const Channel *channel)
{
    size_t bytes = 0;

    for (const Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        bytes += viewer->part ? viewer->part->bytes.size : 0;
    return bytes;
}

/* Viewers that share a part count it once, and the newest in flight is kept whatever its size. */
static void drop_slowest(const Channel *channel)
{
    if (sum_parts(channel) <= MAX_BYTES_IN_FLIGHT)
        return;

    const Frame *part = find_older_part(channel, UINT64_MAX);
    for (size_t bytes = 0; part && bytes <= MAX_BYTES_IN_FLIGHT;
         bytes += part ? part->bytes.size : 0)
        part = find_older_part(channel, part->stamp.serial);

    uint64_t serial = part ? part->stamp.serial : 0;
    for (Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        if (viewer->part && viewer->part->stamp.serial <= serial)
            drop(viewer);
}

static int on_new_part(_unused_ sd_event_source *source, _unused_ int fd, _unused_ uint32_t events,
                       void *userdata)
{
    const Channel *channel = userdata;

    stream_acknowledge(channel->stream);
    drop_slowest(channel);
    for (Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        resume(viewer);
    return 0;
}

static void channel_free(Channel *channel)
{
    sd_event_source_unref(channel->new_part);
    stream_unref(channel->stream);
    free(channel);
}

DEFINE_CLEANUP(Channel *, channel_free)

static void close_channel(Channel **link)
{
    Channel *channel = *link;

    *link = channel->next;
    tell_camera(channel->owner, channel->camera);
    channel_free(channel);
}

/* The result and the events always have room. Another view may displace one that only lingers. */
static bool make_room(Viewers *viewers, const char *camera, int view)
{
    Channel **idle = NULL;
    int n_others = 0;

    for (Channel **link = &viewers->channels; *link; link = &(*link)->next) {
        int other = stream_view((*link)->stream);

        if (shows(*link, camera) && other != VIEW_RESULT && other != VIEW_EVENTS) {
            n_others++;
            idle = (*link)->viewers ? idle : link;
        }
    }
    if (view == VIEW_RESULT || view == VIEW_EVENTS || n_others < MAX_VIEWS - 1)
        return true;
    if (idle)
        close_channel(idle);
    return idle != NULL;
}

static int open_channel(Viewers *viewers, const char *camera, int view, Channel **ret, Error *error)
{
    for (*ret = viewers->channels; *ret; *ret = (*ret)->next)
        if (shows(*ret, camera) && stream_view((*ret)->stream) == view)
            return 0;

    if (!make_room(viewers, camera, view))
        return error_set(error, -EUSERS, "%s shows at most %d views at a time", camera, MAX_VIEWS);

    _cleanup_(channel_freep) Channel *channel = malloc(sizeof(*channel));
    if (!channel)
        return error_oom(error);
    *channel = (Channel){.owner = viewers, .next = viewers->channels};
    snprintf(channel->camera, sizeof(channel->camera), "%s", camera);

    int r = stream_new(camera, view, &channel->stream, error);
    if (r < 0)
        return r;
    r = sd_event_add_io(viewers->manager->event, &channel->new_part, stream_fd(channel->stream),
                        EPOLLIN, on_new_part, channel);
    if (r < 0)
        return error_set_errno(error, r, "cannot watch a stream");

    *ret = viewers->channels = TAKE_PTR(channel);
    tell_camera(viewers, camera);
    return 0;
}

bool view_is_private(const CameraConfig *camera, int view)
{
    int position = view == VIEW_SOURCE ? 0 : chain_find_id(&camera->chain, view) + 1;

    return view != VIEW_RESULT && view != VIEW_EVENTS &&
           position < privacy_first_public(&camera->chain);
}

int viewers_admit(Request *request, int view, Error *error)
{
    Viewers *viewers = request->viewers;
    int limit = manager_config(viewers->manager)->http.max_viewers;
    Channel *channel;

    if (viewers->n_viewers >= limit)
        return error_set(error, -EUSERS, "there are %d viewers already, which is max_viewers",
                         limit);

    int r = open_channel(viewers, request->camera->name, view, &channel, error);
    if (r < 0)
        return r;
    channel->patches = request->camera->patches;

    Viewer *viewer = malloc(sizeof(*viewer));
    if (!viewer)
        return error_oom(error);

    *viewer = (Viewer){.channel = channel,
                       .next = channel->viewers,
                       .connection = request->connection,
                       .role = request->role,
                       .due = now_nsec(),
                       .wake_at = NEVER,
                       .tail = ""};
    request->viewer = channel->viewers = viewer;
    viewers->n_viewers++;
    update_demand(channel);
    return 0;
}

int viewers_count(const Viewers *viewers, const char *camera)
{
    int count = 0;

    for (const Channel *channel = viewers->channels; channel; channel = channel->next)
        for (const Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
            count += shows(channel, camera);
    return count;
}

static void orphan(Channel *channel)
{
    channel->orphaned = true;
    for (Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        dismiss(viewer);
}

void viewers_follow_config(Viewers *viewers)
{
    for (Channel *channel = viewers->channels; channel; channel = channel->next) {
        const CameraConfig *camera =
            config_find_camera(manager_config(viewers->manager), channel->camera);
        int view = stream_view(channel->stream);

        if (!camera || (view > 0 && chain_find_id(&camera->chain, view) < 0)) {
            orphan(channel);
            continue;
        }

        channel->patches = camera->patches;
        for (Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
            if (viewer->role < ROLE_TUNE && view_is_private(camera, view))
                dismiss(viewer);
    }
}

/* libmicrohttpd does not watch a suspended connection. */
static bool has_hung_up(const Viewer *viewer)
{
    struct pollfd peer = {.fd = socket_of(viewer), .events = viewer->wants_one ? 0 : POLLRDHUP};

    return poll(&peer, 1, 0) > 0;
}

void viewers_tick(Viewers *viewers)
{
    int64_t now = now_nsec();

    for (Channel **link = &viewers->channels; *link;) {
        for (Viewer *viewer = (*link)->viewers; viewer; viewer = viewer->next)
            if (viewer->suspended && has_hung_up(viewer))
                dismiss(viewer);
            else if (now >= viewer->wake_at || viewer->wants_one)
                resume(viewer);

        if (!(*link)->viewers && ((*link)->orphaned || now - (*link)->empty_since > LINGER))
            close_channel(link);
        else
            link = &(*link)->next;
    }
}

void viewers_dismiss_all(Viewers *viewers)
{
    for (Channel *channel = viewers->channels; channel; channel = channel->next)
        orphan(channel);
}

void viewers_done(Viewers *viewers)
{
    while (viewers->channels)
        close_channel(&viewers->channels);
}

int viewer_view(const Viewer *viewer)
{
    return stream_view(viewer->channel->stream);
}

static void count_part(Viewer *viewer, const Frame *part)
{
    bool wants_all = viewer->interval == 0 && viewer->serial > 0;
    int64_t jitter = MIN(viewer->interval / 2, MAX_JITTER);
    int64_t next = part->stamp.captured + MAX(viewer->interval - jitter, 1);

    if (!part->stamp.filler && viewer_view(viewer) != VIEW_EVENTS)
        stream_count_sent(viewer->channel->stream,
                          wants_all ? part->stamp.serial - viewer->serial - 1 : 0);

    if (viewer->interval)
        viewer->due = MAX(viewer->due + viewer->interval, next);
    viewer->serial = part->stamp.serial;
    update_demand(viewer->channel);
}

void viewer_ask_for_results(Viewer *viewer, uint64_t sequence)
{
    viewer->due = 0;
    viewer->sequence = sequence;
    update_demand(viewer->channel);
    tell_camera(viewer->channel->owner, viewer->channel->camera);
}

void viewer_finish(Viewer *viewer)
{
    viewer->due = viewer->wake_at = NEVER;
    update_demand(viewer->channel);
}

static bool may_send(const Viewer *viewer, const FrameStamp *stamp)
{
    return !viewer->dismissed && stamp->sequence >= viewer->sequence &&
           (stamp->filler || privacy_allows(viewer->channel->patches, stamp->patches));
}

bool viewer_advance(Viewer *viewer, bool repeat)
{
    Frame *newest = stream_newest(viewer->channel->stream);

    frame_unref(TAKE_PTR(viewer->part));
    if (newest && !may_send(viewer, &newest->stamp))
        frame_unref(TAKE_PTR(newest));
    if (newest && newest->stamp.serial != viewer->serial && newest->stamp.captured >= viewer->due)
        count_part(viewer, newest);
    else if (!repeat || viewer->serial == 0)
        frame_unref(TAKE_PTR(newest));

    viewer->part = newest;
    return newest != NULL;
}

void viewer_suspend(Viewer *viewer)
{
    viewer->suspended = true;
    MHD_suspend_connection(viewer->connection);
}

void viewer_free(Viewer *viewer)
{
    if (!viewer)
        return;

    Channel *channel = viewer->channel;
    Viewer **link = &channel->viewers;
    while (*link != viewer)
        link = &(*link)->next;
    *link = viewer->next;

    frame_unref(viewer->part);
    channel->empty_since = now_nsec();
    channel->owner->n_viewers--;
    update_demand(channel);
    free(viewer);
}
