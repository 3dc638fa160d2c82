#include "http/channels.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

/* Snapshots in a row, or a page that reloads, keep their channel and so need no new pipeline. */
#define LINGER (3 * NSEC_PER_SEC)
/* There are thousands of widths to ask for, so a camera takes a burst of new ones, and then one
 * in each interval. Those that it has room for linger for so long that they never meet this. */
#define WIDTH_BURST 12
#define WIDTH_INTERVAL_SEC 5
#define WIDTH_INTERVAL (WIDTH_INTERVAL_SEC * NSEC_PER_SEC)
#define WIDTH_LINGER (MAX_VARIANTS * WIDTH_INTERVAL)

/* For the channels of one camera that compete for room. */
typedef struct Limit {
    int room, total; /* they differ where the result has a place of its own */
    const char *noun;
} Limit;

/* NULL for one that always has room. */
static const Limit *limit_of(ChannelSpec spec)
{
    static const Limit views = {MAX_VIEWS - 1, MAX_VIEWS, "views"},
                       videos = {MAX_VIDEOS - 1, MAX_VIDEOS, "views as H.264"},
                       variants = {MAX_VARIANTS, MAX_VARIANTS,
                                   "pictures with a viewer's own width or quality"};

    if (variant_is_set(spec.variant))
        return &variants;
    if (spec.view == VIEW_RESULT || spec.view == VIEW_EVENTS)
        return NULL;
    return spec.is_video ? &videos : &views;
}

static bool spec_equal(ChannelSpec a, ChannelSpec b)
{
    return a.view == b.view && a.is_video == b.is_video && a.variant.width == b.variant.width &&
           a.variant.quality == b.variant.quality;
}

bool channel_shows(const Channel *channel, const char *camera)
{
    return !channel->orphaned && strcmp(channel->camera, camera) == 0;
}

void channels_tell_camera(const Viewers *viewers, const char *name)
{
    Camera *camera = camera_list_find(&viewers->manager->cameras, name);
    StreamSet set = {0};

    for (const Channel *channel = viewers->channels; channel; channel = channel->next)
        if (channel_shows(channel, name) && channel->video)
            set.videos[set.n_videos++] = channel->video;
        else if (channel_shows(channel, name))
            set.streams[set.count++] = channel->stream;
    if (camera)
        camera_set_streams(camera, &set);
}

static void channel_free(Channel *channel)
{
    sd_event_source_unref(channel->new_part);
    stream_unref(channel->stream);
    video_unref(channel->video);
    closep(&channel->video_wake);
    free(channel);
}

DEFINE_CLEANUP(Channel *, channel_free)

bool channel_has_expired(const Channel *channel, int64_t now)
{
    int64_t linger = channel->spec.variant.width ? WIDTH_LINGER : LINGER;

    return !channel->viewers && (channel->orphaned || now - channel->empty_since > linger);
}

void channel_close(Channel **link)
{
    Channel *channel = *link;

    *link = channel->next;
    channels_tell_camera(channel->owner, channel->camera);
    channel_free(channel);
}

/* A page that changes its view asks for the next before its leaving has been noticed. */
static bool is_idle(const Channel *channel)
{
    for (const Viewer *viewer = channel->viewers; viewer; viewer = viewer->next)
        if (!viewer_has_hung_up(viewer))
            return false;
    return true;
}

/* `ret` may get the link to a channel that has to make way. */
static int find_room(Viewers *viewers, const char *camera, const Limit *limit, Channel ***ret,
                     Error *error)
{
    Channel **idle = NULL;
    int count = 0;

    for (Channel **link = &viewers->channels; limit && *link; link = &(*link)->next)
        if (channel_shows(*link, camera) && limit_of((*link)->spec) == limit) {
            count++;
            idle = is_idle(*link) ? link : idle;
        }
    if (!limit || count < limit->room)
        return 0;
    if (!idle)
        return error_set(error, -EUSERS, "%s shows at most %d %s at a time", camera, limit->total,
                         limit->noun);
    *ret = idle;
    return 0;
}

static int count_new_width(Viewers *viewers, const CameraConfig *camera, Error *error)
{
    int64_t *until = &viewers->widths_until[camera - manager_config(viewers->manager)->cameras];
    int64_t now = now_nsec();

    if (*until - now > (WIDTH_BURST - 1) * WIDTH_INTERVAL)
        return error_set(error, -EUSERS,
                         "%s has been asked for too many different widths: ask again in %d s",
                         camera->name, WIDTH_INTERVAL_SEC);
    *until = MAX(*until, now) + WIDTH_INTERVAL;
    return 0;
}

/* Returns the descriptor that tells of new parts. */
static int start_encoder(Channel *channel, Error *error)
{
    ChannelSpec spec = channel->spec;

    int r = spec.is_video
                ? video_acquire(channel->camera, spec.view, &channel->video, error)
                : stream_new(channel->camera, spec.view, spec.variant, &channel->stream, error);
    if (r < 0)
        return r;
    if (!spec.is_video)
        return stream_fd(channel->stream);

    channel->video_wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return channel->video_wake < 0 ? error_set_errno(error, -errno, "cannot watch a stream")
                                   : channel->video_wake;
}

static int add_channel(Viewers *viewers, const char *camera, ChannelSpec spec,
                       sd_event_io_handler_t on_new_part, Channel **ret, Error *error)
{
    _cleanup_(channel_freep) Channel *channel = malloc(sizeof(*channel));
    if (!channel)
        return error_oom(error);
    *channel =
        (Channel){.owner = viewers, .next = viewers->channels, .spec = spec, .video_wake = -1};
    snprintf(channel->camera, sizeof(channel->camera), "%s", camera);

    int fd = start_encoder(channel, error);
    if (fd < 0)
        return fd;
    int r = sd_event_add_io(viewers->manager->event, &channel->new_part, fd, EPOLLIN, on_new_part,
                            channel);
    if (r < 0)
        return error_set_errno(error, r, "cannot watch a stream");

    *ret = viewers->channels = TAKE_PTR(channel);
    channels_tell_camera(viewers, camera);
    return 0;
}

int channel_open(Viewers *viewers, const CameraConfig *camera, ChannelSpec spec,
                 sd_event_io_handler_t on_new_part, Channel **ret, Error *error)
{
    Channel **displaced = NULL;

    for (*ret = viewers->channels; *ret; *ret = (*ret)->next)
        if (channel_shows(*ret, camera->name) && spec_equal((*ret)->spec, spec))
            return 0;

    int r = find_room(viewers, camera->name, limit_of(spec), &displaced, error);
    if (r >= 0 && spec.variant.width)
        r = count_new_width(viewers, camera, error);
    if (r < 0)
        return r;

    if (displaced && (*displaced)->viewers)
        viewers_orphan(*displaced);
    else if (displaced)
        channel_close(displaced);
    return add_channel(viewers, camera->name, spec, on_new_part, ret, error);
}
