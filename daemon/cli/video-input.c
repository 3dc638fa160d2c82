#include "cli/video-input.h"

#include "base/log.h"

#define HANG_TIMEOUT_SEC GSTREAMER_START_SEC

static int blame(const VideoInput *input, int code, Error *error)
{
    return error_set(error, code, "%s: %s", input->path, error->message);
}

int video_input_open(VideoInput *input, const char *path, const SourceSettings *settings,
                     HostMemory *pins, Error *error)
{
    DecodeJob job = {.kind = INPUT_FILE,
                     .mode = DECODE_ALL,
                     .matrix = settings->spec.matrix,
                     .range = settings->spec.range,
                     .software_only = settings->decoder == DECODER_SOFTWARE};

    *input = (VideoInput){.path = path};
    if (access(path, R_OK) < 0)
        return error_set_errno(error, -errno, "%s: cannot open", path);

    snprintf(job.location, sizeof(job.location), "%s", path);
    int r = video_decoder_start(&input->decoder, &job, pins, error);
    if (r >= 0)
        r = video_decoder_play(&input->decoder, error);
    return r < 0 ? blame(input, r, error) : 0;
}

void video_input_close(VideoInput *input)
{
    video_decoder_stop(&input->decoder, 0);
}

int video_input_read(VideoInput *input, Image *ret, Error *error)
{
    VideoDecoder *decoder = &input->decoder;
    Message message;

    if (input->frame.id)
        video_decoder_release(decoder, input->frame.id);

    do {
        int r = video_decoder_receive(decoder, HANG_TIMEOUT_SEC * 1000, &message, error)
                    ?: error_set(error, -ETIMEDOUT, "no frame came in %d s", HANG_TIMEOUT_SEC);
        if (r < 0)
            return blame(input, r, error);
        if (message.kind == MESSAGE_END)
            return 0;
        if (message.kind == MESSAGE_WARNING)
            log_warning("%s: %s", input->path, (const char *)decoder->helper.payload.data);
    } while (message.kind != MESSAGE_FRAME);

    input->frame = message;
    *ret = *video_decoder_picture(decoder, message.id);
    return 1;
}
