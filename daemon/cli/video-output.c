#include "cli/video-output.h"

#include <math.h>
#include <sys/stat.h>

#include "base/path.h"
#include "media/shared-image.h"
#include "video/decoder.h"

#define HANG_TIMEOUT_SEC GSTREAMER_START_SEC

/* A file may be large, so this is several times what viewers get. */
#define BITS_PER_PIXEL 0.4
#define MIN_BITRATE 1000
#define MAX_BITRATE 100000

Container video_output_container(const char *path)
{
    static const char *const endings[] = {[CONTAINER_MP4] = "mp4 m4v",
                                          [CONTAINER_MKV] = "mkv",
                                          [CONTAINER_AVI] = "avi",
                                          [CONTAINER_Y4M] = "y4m"};

    for (size_t i = CONTAINER_MP4; i < ELEMENTSOF(endings); i++)
        if (path_has_ending(path, endings[i]))
            return (Container)i;
    return CONTAINER_NONE;
}

int video_output_prepare(VideoOutput *output, const ImageSpec *spec, HostMemory *pins, Error *error)
{
    const ImageSpec *first = &output->picture.spec;

    if (!image_exists(&output->picture))
        return shared_image_allocate(pins, spec, &output->picture, error);
    if (image_spec_equal(first, spec))
        return 0;
    return error_set(error, -EINVAL,
                     "the picture changes from %dx%d to %dx%d, but a video has one size; add a "
                     "resize step",
                     first->width, first->height, spec->width, spec->height);
}

static int blame(const VideoOutput *output, int code, Error *error)
{
    return error_set(error, code, "%s: %s", output->named->name, error->message);
}

/* Sends the message, and waits for the answer that each has. */
static int ask(VideoOutput *output, const Message *message, int fd, Error *error)
{
    _cleanup_close_ int none = -1;
    Message answer;

    int r = helper_send(&output->helper, message, fd, error);
    if (r >= 0 && !helper_wait(&output->helper, HANG_TIMEOUT_SEC * 1000))
        r = error_set(error, -ETIMEDOUT, "the encoder has not answered for %d s", HANG_TIMEOUT_SEC);
    if (r >= 0)
        r = helper_receive(&output->helper, &answer, &none, error);
    return r < 0 ? blame(output, r, error) : 0;
}

static int start_encoder(VideoOutput *output, WriteJob *job, Error *error)
{
    EncodeJob *video = &job->video;
    int fd = fileno(output->named->file);
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return blame(output, error_set(error, -ESPIPE, "only .y4m video goes into a pipe"), error);

    double usual = BITS_PER_PIXEL * video->width * video->height * video->millifps / 1e6;
    video->bitrate = video->bitrate ?: (int)CLAMP(usual, MIN_BITRATE, MAX_BITRATE);

    int r = helper_start(&output->helper, JOB_WRITE, job, sizeof(*job), error);
    if (r < 0)
        return blame(output, r, error);

    r = ask(output, &(Message){.kind = MESSAGE_START}, fd, error);
    if (r >= 0)
        snprintf(output->encoder, sizeof(output->encoder), "%s",
                 (const char *)output->helper.payload.data);
    return r;
}

/* 29.97 stands for 30000/1001. */
static void write_y4m_header(const EncodeJob *video, FILE *file)
{
    long whole = lround(video->millifps * 1.001 / 1000);
    bool is_ntsc =
        video->millifps % 1000 && lround((double)whole * 1000 / 1.001) == video->millifps;

    fprintf(file, "YUV4MPEG2 W%d H%d F%ld:%d Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n", video->width,
            video->height, is_ntsc ? whole * 1000 : video->millifps, is_ntsc ? 1001 : 1000);
}

int video_output_start(VideoOutput *output, const NamedFile *named, WriteJob job, Error *error)
{
    output->named = named;
    output->container = job.container;
    job.video.width = output->picture.spec.width;
    job.video.height = output->picture.spec.height;
    if (job.container != CONTAINER_Y4M)
        return start_encoder(output, &job, error);

    write_y4m_header(&job.video, named->file);
    return buffer_reserve(&output->row, (size_t)job.video.width, error);
}

/* NV12 has U and V in pairs, and Y4M in a plane each. */
static int write_y4m_frame(VideoOutput *output, Error *error)
{
    const Plane *luma = &output->picture.planes[0], *chroma = &output->picture.planes[1];
    FILE *file = output->named->file;

    fputs("FRAME\n", file);
    for (int y = 0; y < luma->rows; y++)
        fwrite(plane_row(luma, y), 1, luma->row_bytes, file);

    for (int i = 0; i < 2 * chroma->rows; i++) {
        const uint8_t *samples = plane_row(chroma, i % chroma->rows) + i / chroma->rows;

        for (size_t x = 0; x < chroma->row_bytes / 2; x++)
            output->row.data[x] = samples[2 * x];
        fwrite(output->row.data, 1, chroma->row_bytes / 2, file);
    }
    return named_file_flush(output->named, error);
}

int video_output_write(VideoOutput *output, int64_t time, Error *error)
{
    if (output->container == CONTAINER_Y4M)
        return write_y4m_frame(output, error);
    return ask(output, &(Message){MESSAGE_FRAME, .time = time}, shared_image_fd(&output->picture),
               error);
}

int video_output_finish(VideoOutput *output, Error *error)
{
    return output->helper.pid ? ask(output, &(Message){.kind = MESSAGE_END}, -1, error) : 0;
}

void video_output_close(VideoOutput *output)
{
    helper_stop(&output->helper, 0);
    if (image_exists(&output->picture))
        shared_image_free(&output->picture);
    buffer_done(&output->row);
    *output = (VideoOutput){0};
}
