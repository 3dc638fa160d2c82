#include "sink/video.h"

#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/registry.h"
#include "base/retry.h"
#include "media/queue.h"
#include "video/encoder.h"

#define KEY_INTERVAL (2 * NSEC_PER_SEC)
/* Also how close together the key frames for new subscribers can be. */
#define MAX_REPLAYED 8
/* A page that reloads keeps its encoder. */
#define LINGER (3 * NSEC_PER_SEC)
#define RETRY_MSEC 1000

#define USUAL_FPS 30.0
#define BITRATE_AT_720P 1800

struct Video {
    Registered entry;
    char camera[NAME_SIZE];
    int view;
    FrameQueue frames; /* its descriptor wakes the thread for anything else too */
    atomic_bool is_wanted;
    _Atomic uint64_t n_sent, n_unsent;
    pthread_t thread;

    /* The thread's own. */
    VideoEncoder encoder;
    Frame *next;
    FrameStamp last_put, last_given;
    int64_t key_due, last_wanted;
    char logged_name[sizeof(((VideoEncoder *)NULL)->name)];

    pthread_mutex_t lock;
    StreamSettings settings;
    double fps;
    Subscriber *subscribers;
    Packet *recent[MAX_REPLAYED]; /* from the last key frame on, or none */
    int n_recent;
    bool needs_key, is_closing;
    Retry retry;
};

typedef struct VideoSink {
    Sink sink;
    Video *video;
} VideoSink;

static Registry videos = REGISTRY_INIT;

static void forget_recent(Video *video)
{
    while (video->n_recent > 0)
        packet_unref(video->recent[--video->n_recent]);
}

/* A frame must not be predicted from one that its subscriber is not to have. */
static bool may_follow(const FrameStamp *stamp, const FrameStamp *earlier)
{
    return stamp->filler == earlier->filler && stamp->patches == earlier->patches;
}

static void give(Video *video, Packet *packet)
{
    bool is_usable = packet->is_key || may_follow(&packet->stamp, &video->last_given);

    video->last_given = packet->stamp;
    pthread_mutex_lock(&video->lock);
    retry_succeeded(&video->retry);
    if (packet->is_key || !is_usable || video->n_recent == MAX_REPLAYED)
        forget_recent(video);
    if (video->subscribers && (packet->is_key || video->n_recent > 0))
        video->recent[video->n_recent++] = packet_ref(packet);

    for (Subscriber *subscriber = video->subscribers; subscriber; subscriber = subscriber->next) {
        subscriber->has_key = packet->is_key || (subscriber->has_key && is_usable);
        if (subscriber->has_key)
            subscriber->handler(subscriber->userdata, packet);
    }
    pthread_mutex_unlock(&video->lock);
}

static int default_bitrate(const ImageSpec *spec, double fps)
{
    double pixels = spec->width * spec->height / (1280.0 * 720);

    return (int)(BITRATE_AT_720P * MAX(pow(pixels, 0.75), 0.1) * sqrt(MAX(fps / USUAL_FPS, 1)));
}

static EncodeJob job_for(Video *video, const ImageSpec *spec)
{
    pthread_mutex_lock(&video->lock);
    double fps = video->fps ?: USUAL_FPS;
    EncodeJob job = {spec->width, spec->height, (int)CLAMP(lround(fps * 1000), 1000, 1000000),
                     video->settings.bitrate ?: default_bitrate(spec, fps),
                     video->settings.encoder};
    pthread_mutex_unlock(&video->lock);
    return job;
}

static int put_next(Video *video, Error *error)
{
    _cleanup_(frame_unrefp) Frame *frame = TAKE_PTR(video->next);
    FrameStamp stamp = frame->stamp;

    if (stamp.filler)
        stamp.captured = now_nsec();
    stamp.time = unix_seconds(stamp.captured);

    pthread_mutex_lock(&video->lock);
    bool as_key = video->needs_key || stamp.captured >= video->key_due ||
                  !may_follow(&stamp, &video->last_put);
    video->needs_key = false;
    pthread_mutex_unlock(&video->lock);

    if (as_key)
        video->key_due = stamp.captured + KEY_INTERVAL;
    video->last_put = stamp;
    return video_encoder_put(&video->encoder, frame, &stamp, as_key, error);
}

/* Gives the newest frame to an encoder that suits it, as soon as there is one with room. */
static int feed(Video *video, Error *error)
{
    VideoEncoder *encoder = &video->encoder;
    Frame *newer = frame_queue_pop(&video->frames);

    if (newer || !video->is_wanted) {
        frame_unref(video->next);
        video->next = newer;
    }
    if (!video->next)
        return 0;

    EncodeJob job = job_for(video, &video->next->image.spec);
    if (memcmp(&job, &encoder->job, sizeof(job)) != 0)
        video_encoder_stop(encoder);

    if (!encoder->helper.pid && retry_is_due(&video->retry)) {
        video->key_due = 0;
        return video_encoder_start(encoder, &job, error);
    }
    return video_encoder_has_room(encoder) ? put_next(video, error) : 0;
}

static int64_t linger_deadline(const Video *video)
{
    return video->encoder.helper.pid && !video->is_wanted ? video->last_wanted + LINGER : NEVER;
}

static int run_once(Video *video, Error *error)
{
    _cleanup_(packet_unrefp) Packet *packet = NULL;
    VideoEncoder *encoder = &video->encoder;
    struct pollfd fds[] = {{video->frames.fd, POLLIN, 0}, {helper_fd(&encoder->helper), POLLIN, 0}};
    int64_t deadline = MIN(video_encoder_deadline(encoder), linger_deadline(video));
    bool was_wanted = video->is_wanted;
    eventfd_t count;

    if (video->next && !encoder->helper.pid)
        deadline = video->retry.due;
    if (poll(fds, ELEMENTSOF(fds), msec_until(deadline)) < 0)
        return 0;
    if (fds[0].revents)
        eventfd_read(video->frames.fd, &count);
    if (was_wanted)
        video->last_wanted = now_nsec();

    int r = video_encoder_dispatch(encoder, fds[1].revents, &packet, error);
    if (r < 0)
        return r;
    if (packet)
        give(video, packet);
    if (packet && strcmp(video->logged_name, encoder->name) != 0) {
        log_info("encoding H.264 with %s", encoder->name);
        memcpy(video->logged_name, encoder->name, sizeof(encoder->name));
    }

    if (now_nsec() >= linger_deadline(video))
        video_encoder_stop(encoder);
    return feed(video, error);
}

static void fail(Video *video, int code, Error *error)
{
    video_encoder_stop(&video->encoder);
    video->logged_name[0] = '\0';
    error_set(error, code, "cannot encode H.264: %s", error->message);

    pthread_mutex_lock(&video->lock);
    retry_failed(&video->retry, error, code == -ENOPKG ? 10 * RETRY_MSEC : RETRY_MSEC);
    forget_recent(video);
    for (Subscriber *subscriber = video->subscribers; subscriber; subscriber = subscriber->next)
        subscriber->handler(subscriber->userdata, NULL);
    pthread_mutex_unlock(&video->lock);
}

static bool is_closing(Video *video)
{
    pthread_mutex_lock(&video->lock);
    bool closing = video->is_closing;
    pthread_mutex_unlock(&video->lock);
    return closing;
}

static void *run(void *argument)
{
    Video *video = argument;
    Error error;

    log_set_camera(video->camera);
    pthread_setname_np(pthread_self(), "video");
    while (!is_closing(video)) {
        int r = run_once(video, &error);
        if (r < 0)
            fail(video, r, &error);
    }
    video_encoder_stop(&video->encoder);
    frame_unref(video->next);
    return NULL;
}

static void video_free(Video *video)
{
    forget_recent(video);
    frame_queue_done(&video->frames);
    closep(&video->frames.fd);
    free(video);
}

static int video_new(const char *camera, int view, Video **ret, Error *error)
{
    Video *video = malloc(sizeof(*video));
    if (!video)
        return error_oom(error);

    *video = (Video){.view = view, .lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(video->camera, sizeof(video->camera), "%s", camera);
    frame_queue_init(&video->frames, 1, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));

    int r = video->frames.fd < 0 ? -errno : -pthread_create(&video->thread, NULL, run, video);
    if (r < 0) {
        video_free(video);
        return error_set_errno(error, r, "cannot start an encoder");
    }
    *ret = video;
    return 0;
}

int video_acquire(const char *camera, int view, Video **ret, Error *error)
{
    static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
    uint64_t identity = hash_bytes(hash_text(HASH_START, camera), &view, sizeof(view));
    int r = 0;

    pthread_mutex_lock(&making);
    Registered *known = registry_ref(&videos, identity);
    if (known)
        *ret = CONTAINER_OF(known, Video, entry);
    else if ((r = video_new(camera, view, ret, error)) >= 0)
        registry_add(&videos, &(*ret)->entry, identity);
    pthread_mutex_unlock(&making);
    return r;
}

Video *video_ref(Video *video)
{
    if (video)
        registry_ref(&videos, video->entry.identity);
    return video;
}

void video_unref(Video *video)
{
    if (!video || !registry_release(&videos, &video->entry))
        return;

    pthread_mutex_lock(&video->lock);
    video->is_closing = true;
    pthread_mutex_unlock(&video->lock);
    eventfd_write(video->frames.fd, 1);
    pthread_join(video->thread, NULL);
    video_free(video);
}

int video_view(const Video *video)
{
    return video->view;
}

const char *video_camera(const Video *video)
{
    return video->camera;
}

bool video_has_problem(Video *video, Error *ret)
{
    pthread_mutex_lock(&video->lock);
    *ret = video->retry.reported;
    pthread_mutex_unlock(&video->lock);
    return ret->message[0];
}

void video_subscribe(Video *video, Subscriber *subscriber)
{
    pthread_mutex_lock(&video->lock);
    subscriber->next = video->subscribers;
    subscriber->has_key = video->n_recent > 0;
    video->subscribers = subscriber;
    video->needs_key |= !subscriber->has_key;
    video->is_wanted = true;
    for (int i = 0; i < video->n_recent; i++)
        subscriber->handler(subscriber->userdata, video->recent[i]);
    pthread_mutex_unlock(&video->lock);
}

void video_unsubscribe(Video *video, Subscriber *subscriber)
{
    pthread_mutex_lock(&video->lock);
    Subscriber **link = &video->subscribers;
    while (*link != subscriber)
        link = &(*link)->next;
    *link = subscriber->next;

    if (!video->subscribers) {
        video->is_wanted = false;
        forget_recent(video);
    }
    pthread_mutex_unlock(&video->lock);
    eventfd_write(video->frames.fd, 1);
}

void video_count_frames(Video *video, uint64_t sent, uint64_t unsent)
{
    video->n_sent += sent;
    video->n_unsent += unsent;
}

void video_collect(Video *video, uint64_t *sent, uint64_t *unsent)
{
    *sent += atomic_exchange(&video->n_sent, 0);
    *unsent += atomic_exchange(&video->n_unsent, 0);
}

Video *video_of_sink(const Sink *sink)
{
    return CONTAINER_OF(sink, VideoSink, sink)->video;
}

static bool wants(const Sink *sink, _unused_ int64_t captured)
{
    return video_of_sink(sink)->is_wanted;
}

static void put(Sink *sink, Frame *frame)
{
    frame_queue_push(&video_of_sink(sink)->frames, frame);
}

static void discard(Sink *sink)
{
    Video *video = video_of_sink(sink);

    frame_queue_clear(&video->frames);
    pthread_mutex_lock(&video->lock);
    forget_recent(video);
    pthread_mutex_unlock(&video->lock);
}

static void free_sink(Sink *sink)
{
    discard(sink);
    video_unref(video_of_sink(sink));
    free(CONTAINER_OF(sink, VideoSink, sink));
}

Sink *video_sink_new(Video *video)
{
    /* It has no `has_problem`: a viewer who cannot have H.264 is told so, and can take MJPEG. */
    static const SinkOps ops = {.wants = wants, .put = put, .discard = discard, .free = free_sink};

    VideoSink *self = malloc(sizeof(*self));
    if (!self)
        return NULL;

    *self = (VideoSink){{&ops, .port = {.use = PORT_VIDEO, .view = video->view}}, video_ref(video)};
    return &self->sink;
}

void video_sink_configure(Sink *sink, const StreamSettings *settings, double fps)
{
    Video *video = video_of_sink(sink);

    sink->port.size = (Size){settings->width, settings->height};
    pthread_mutex_lock(&video->lock);
    video->settings = *settings;
    video->fps = fps;
    pthread_mutex_unlock(&video->lock);
}
