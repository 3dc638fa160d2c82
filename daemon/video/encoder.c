#include "video/encoder.h"

#include <string.h>

#include "base/clock.h"
#include "media/shared-image.h"

/* GStreamer's first start reads every plug-in, and each encoder may get a trial. */
#define START_TIMEOUT_SEC 60
#define HANG_TIMEOUT_SEC 5
/* Times are this far apart at least, so that one which an encoder has rounded still matches. */
#define TIME_STEP NSEC_PER_MSEC

int video_encoder_start(VideoEncoder *encoder, const EncodeJob *job, Error *error)
{
    *encoder = (VideoEncoder){
        .job = *job, .heard = now_nsec(), .format = {.width = job->width, .height = job->height}};
    return helper_start(&encoder->helper, JOB_ENCODE, job, sizeof(*job), error);
}

void video_encoder_stop(VideoEncoder *encoder)
{
    helper_stop(&encoder->helper, 0);
    while (encoder->n_lent > 0)
        frame_unref(encoder->lent[--encoder->n_lent]);
    *encoder = (VideoEncoder){0};
}

int video_encoder_put(VideoEncoder *encoder, Frame *frame, const FrameStamp *stamp, bool as_key,
                      Error *error)
{
    if (encoder->n_awaited == MAX_AWAITED_PACKETS)
        return error_set(error, -ETIMEDOUT, "%s takes frames, but gives nothing", encoder->name);

    encoder->last_time = MAX(stamp->captured, encoder->last_time + TIME_STEP);
    encoder->first_time = encoder->first_time ?: encoder->last_time;
    if (encoder->n_lent == 0)
        encoder->heard = now_nsec();
    encoder->awaited[encoder->n_awaited++] = (AwaitedPacket){*stamp, encoder->last_time};
    encoder->lent[encoder->n_lent++] = frame_ref(frame);

    Message message = {MESSAGE_FRAME, .id = shared_image_id(&frame->image),
                       .time = encoder->last_time - encoder->first_time, .is_key = as_key};
    return helper_send(&encoder->helper, &message, shared_image_fd(&frame->image), error);
}

int64_t video_encoder_deadline(const VideoEncoder *encoder)
{
    if (encoder->helper.pid && !encoder->name[0])
        return encoder->heard + START_TIMEOUT_SEC * NSEC_PER_SEC;
    return encoder->n_lent > 0 ? encoder->heard + HANG_TIMEOUT_SEC * NSEC_PER_SEC : NEVER;
}

static void take_back(VideoEncoder *encoder, uint64_t id)
{
    for (int i = 0; i < encoder->n_lent; i++)
        if (shared_image_id(&encoder->lent[i]->image) == id) {
            frame_unref(encoder->lent[i]);
            encoder->lent[i] = encoder->lent[--encoder->n_lent];
            return;
        }
}

/* The frames before it have been dropped. A packet of unknown origin could lack a privacy patch. */
static int take_awaited(VideoEncoder *encoder, int64_t time, AwaitedPacket *ret, Error *error)
{
    for (int i = 0; i < encoder->n_awaited; i++)
        if (llabs(encoder->awaited[i].time - encoder->first_time - time) < TIME_STEP / 2) {
            *ret = encoder->awaited[i];
            encoder->n_awaited -= i + 1;
            memmove(encoder->awaited, encoder->awaited + i + 1,
                    (size_t)encoder->n_awaited * sizeof(*ret));
            return 0;
        }
    return error_set(error, -EBADMSG, "%s gives frames out of order, or with other times",
                     encoder->name);
}

static int make_packet(VideoEncoder *encoder, int64_t time, Packet **ret, Error *error)
{
    const Buffer *unit = &encoder->helper.payload;
    AwaitedPacket awaited = {0};
    size_t size;

    _cleanup_free_ Packet *packet = malloc(sizeof(*packet) + h264_sample_capacity(unit->size));
    if (!packet)
        return error_oom(error);

    int r = h264_make_sample(unit->data, unit->size, &encoder->format, packet->data, &size, error);
    if (r < 0 || size == 0)
        return r;

    packet->is_key = r;
    r = take_awaited(encoder, time, &awaited, error);
    if (r < 0)
        return r;

    atomic_init(&packet->n_refs, 1);
    packet->stamp = awaited.stamp;
    packet->time = awaited.time;
    packet->interval = 1000 * NSEC_PER_SEC / encoder->job.millifps;
    packet->format = encoder->format;
    packet->size = size;
    *ret = TAKE_PTR(packet);
    return 0;
}

int video_encoder_dispatch(VideoEncoder *encoder, bool readable, Packet **ret, Error *error)
{
    _cleanup_close_ int fd = -1;
    Message message;

    if (!readable && now_nsec() >= video_encoder_deadline(encoder))
        return error_set(error, -ETIMEDOUT, "%s hangs",
                         encoder->name[0] ? encoder->name : "the search for an encoder");
    if (!readable)
        return 0;

    int r = helper_receive(&encoder->helper, &message, &fd, error);
    if (r < 0)
        return r;

    encoder->heard = now_nsec();
    if (message.kind == MESSAGE_READY)
        snprintf(encoder->name, sizeof(encoder->name), "%s", (char *)encoder->helper.payload.data);
    else if (message.kind == MESSAGE_RELEASE)
        take_back(encoder, message.id);
    return message.kind == MESSAGE_PACKET ? make_packet(encoder, message.time, ret, error) : 0;
}
