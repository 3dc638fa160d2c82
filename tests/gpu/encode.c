/* encode: makes JPEGs with the GPU's encoder and with libjpeg-turbo, from the same planes.
 *
 * Each line of standard input is "FORMAT WIDTH HEIGHT QUALITY FILE". The raw frame in FILE becomes
 * FILE.gpu.jpg and FILE.cpu.jpg. One encoder takes all, as a stream's does when its frames change.
 */
#include <errno.h>
#include <string.h>

#include "base/words.h"
#include "cuda/backend.h"
#include "sink/jpeg.h"

#define JPEG_OUTPUT 1

typedef struct Job {
    ImageSpec spec;
    int quality;
    const char *path;
} Job;

typedef struct Side {
    const char *name;
    ImageMemory *memory;
    JpegEncoder encoder;
} Side;

static int next_number(char **line)
{
    return (int)strtol(*line, line, 10);
}

static Job parse_job(char *line)
{
    Job job = {.spec = {.matrix = MATRIX_BT601, .range = RANGE_FULL}};

    job.spec.format = format_from_name(strsep(&line, " "));
    job.spec.width = next_number(&line);
    job.spec.height = next_number(&line);
    job.quality = next_number(&line);
    line++;
    job.path = strsep(&line, "\n");
    return job;
}

static int read_frame(const Job *job, ImageBuffer *frame, Error *error)
{
    _cleanup_fclose_ FILE *file = fopen(job->path, "rbe");

    int r = image_buffer_init(frame, &heap_memory, &job->spec, 0, error);
    if (r >= 0 && (!file || fread(frame->image.planes[0].data, frame->size, 1, file) != 1))
        return error_set(error, -EIO, "cannot read %s", job->path);
    return r;
}

static int save(const char *path, const Buffer *jpeg, Error *error)
{
    _cleanup_fclose_ FILE *file = fopen(path, "wbe");

    if (!file || fwrite(jpeg->data, jpeg->size, 1, file) != 1)
        return error_set(error, -EIO, "cannot write %s", path);
    return 0;
}

static int encode(Side *side, Pipeline *pipeline, const Image *source, const Job *job, Error *error)
{
    const ImageSpec *spec = &pipeline->plan->buffers[BUFFER_OUTPUT + JPEG_OUTPUT];
    _cleanup_(frame_pool_freep) FramePool *pool = frame_pool_new();
    _cleanup_(frame_unrefp) Frame *planes = NULL;
    _cleanup_(buffer_done) Buffer jpeg = {0};

    int r = pool ? frame_pool_get(pool, side->memory, spec, &planes, error) : error_oom(error);
    if (r >= 0)
        r = pipeline_run(pipeline, source, (Image[]){[JPEG_OUTPUT] = planes->image}, error);
    if (r >= 0)
        r = jpeg_encode(&side->encoder, planes, job->quality, &jpeg, error);
    return r < 0 ? r : save(phrase("%s.%s.jpg", job->path, side->name).text, &jpeg, error);
}

static int run_job(Backend *backend, Side sides[static 2], const Job *job, Error *error)
{
    _cleanup_(image_buffer_done) ImageBuffer source = {0};
    _cleanup_(pipeline_freep) Pipeline *pipeline = NULL;
    _cleanup_free_ Plan *plan = NULL;
    Ports ports = ports_for_result(&job->spec, NULL);

    ports_add_output(&ports, (OutputPort){.use = PORT_JPEG, .view = VIEW_SOURCE});
    int r = read_frame(job, &source, error);
    if (r >= 0)
        r = plan_build_ports(&(Chain){0}, &ports, &plan, error);
    if (r >= 0)
        r = pipeline_new(backend, plan, &pipeline, error);
    for (int i = 0; r >= 0 && i < 2; i++)
        r = encode(&sides[i], pipeline, &source.image, job, error);
    return r;
}

static int run_jobs(Backend *backend, Error *error)
{
    Side sides[] = {{"gpu", &backend->link_images, {0}}, {"cpu", &heap_images, {0}}};
    char line[sizeof(Phrase)];
    int r = 0;

    while (r >= 0 && fgets(line, sizeof(line), stdin)) {
        Job job = parse_job(line);

        r = run_job(backend, sides, &job, error);
    }
    for (size_t i = 0; i < ELEMENTSOF(sides); i++)
        jpeg_encoder_done(&sides[i].encoder);
    return r;
}

int main(void)
{
    _cleanup_(backend_unrefp) Backend *backend = NULL;
    Error error;

    if (cuda_backend_new(&backend, &error) >= 0 && run_jobs(backend, &error) >= 0)
        return EXIT_SUCCESS;

    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
