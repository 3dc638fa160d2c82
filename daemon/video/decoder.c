#include "video/decoder.h"

#include <string.h>

#include "base/path.h"
#include "media/shared-image.h"

bool video_file_is_named(const char *path)
{
    return path_has_ending(path, "264 265 3gp avi flv h264 h265 hevc m2ts m4v mkv mov mp4 mpeg mpg "
                                 "mts ogv ts webm wmv y4m");
}

int video_decoder_start(VideoDecoder *decoder, const DecodeJob *job, HostMemory *pins, Error *error)
{
    *decoder = (VideoDecoder){.pins = pins};
    return helper_start(&decoder->helper, JOB_DECODE, job, sizeof(*job), error);
}

static void unmap_picture(Image *picture)
{
    if (image_exists(picture))
        shared_image_free(picture);
    *picture = (Image){0};
}

void video_decoder_stop(VideoDecoder *decoder, int grace_msec)
{
    helper_stop(&decoder->helper, grace_msec);
    for (int i = 0; i < DECODER_PICTURES; i++)
        unmap_picture(&decoder->pictures[i]);
    *decoder = (VideoDecoder){0};
}

int video_decoder_play(VideoDecoder *decoder, Error *error)
{
    return helper_send(&decoder->helper, &(Message){.kind = MESSAGE_START}, -1, error);
}

static int take_format(VideoDecoder *decoder, Error *error)
{
    const Buffer *payload = &decoder->helper.payload;
    const VideoFormat *format = &decoder->format;

    memcpy(&decoder->format, payload->data, MIN(payload->size, sizeof(*format)));
    decoder->spec = (ImageSpec){format_from_fourcc(format->fourcc), format->width, format->height,
                                format->matrix, .range = format->range};
    if (!decoder->spec.format)
        return error_set(error, -EBADMSG, "the frames have an unknown format");
    return image_spec_check(&decoder->spec, 0, error);
}

static int map_picture(VideoDecoder *decoder, uint64_t id, int fd, Error *error)
{
    size_t place = id % DECODER_PICTURES;

    if (!decoder->spec.format)
        return error_set(error, -EBADMSG, "a frame has come before its format");
    if (decoder->ids[place] == id)
        return 0;

    unmap_picture(&decoder->pictures[place]);
    decoder->ids[place] = id;
    return shared_image_map(decoder->pins, &decoder->spec, fd, &decoder->pictures[place], error);
}

int video_decoder_receive(VideoDecoder *decoder, int timeout_msec, Message *ret, Error *error)
{
    _cleanup_close_ int fd = -1;

    if (!helper_wait(&decoder->helper, timeout_msec))
        return 0;

    int r = helper_receive(&decoder->helper, ret, &fd, error);
    if (r >= 0 && ret->kind == MESSAGE_FORMAT)
        r = take_format(decoder, error);
    else if (r >= 0 && ret->kind == MESSAGE_FRAME)
        r = map_picture(decoder, ret->id, fd, error);
    if (r < 0)
        return r;

    decoder->has_loaded = true;
    return 1;
}

void video_decoder_release(VideoDecoder *decoder, uint64_t id)
{
    Error shows_later;

    helper_send(&decoder->helper, &(Message){MESSAGE_RELEASE, .id = id}, -1, &shows_later);
}

int video_decoder_check(const DecodeJob *job, Error *error)
{
    DecodeJob check = *job;
    VideoDecoder decoder;
    Message message = {0};

    check.mode = DECODE_CHECK;
    int r = video_decoder_start(&decoder, &check, NULL, error);
    while (r >= 0 && message.kind != MESSAGE_END)
        r = video_decoder_receive(&decoder, GSTREAMER_START_SEC * 1000, &message, error)
                ?: error_set(error, -ETIMEDOUT, "GStreamer does not answer");
    video_decoder_stop(&decoder, 0);
    return MIN(r, 0);
}
