#include "cli/with-file.h"

#include "base/log.h"
#include "codec/file.h"

static int read_picture(const char *path, HostMemory *memory, ImageBuffer *ret, Error *error)
{
    _cleanup_fclose_ FILE *file = fopen(path, "re");
    if (!file)
        return error_set_errno(error, -errno, "%s: cannot open", path);

    int r = image_read(file, memory, ret, error);
    return r < 0 ? error_set(error, r, "%s: %s", path, error->message) : 0;
}

static int convert(Backend *backend, const Image *picture, const PixelFormat *format,
                   ImageBuffer *ret, Error *error)
{
    _cleanup_(pipeline_freep) Pipeline *pipeline = NULL;

    int r = pipeline_from_chain(backend, &(Chain){0}, &picture->spec, format, &pipeline, error);
    if (r >= 0)
        r = image_buffer_ensure(ret, backend->output_memory, pipeline_output(pipeline), error);
    return r < 0 ? r : pipeline_run(pipeline, picture, &ret->image, error);
}

int with_file_load(WithFile *with_file, const char *path, Backend *backend, const Chain *chain,
                   Ports *ports, Error *error)
{
    _cleanup_(image_buffer_done) ImageBuffer picture = {0};
    int r = 0;

    for (int i = 0; r >= 0 && i < chain->n_links; i++) {
        const Link *link = &chain->links[i];
        ImageBuffer *frame = &with_file->frames[i];

        if (!path)
            log_warning("the step on line %d gets an empty picture for camera %s; give --with FILE",
                        link->line, link->camera);
        if (!path)
            continue;

        if (!image_exists(&frame->image) && !image_exists(&picture.image))
            r = read_picture(path, backend->memory, &picture, error);
        if (!image_exists(&frame->image) && r >= 0)
            r = convert(backend, &picture.image, link->format, frame, error);
        ports->links[i] = frame->image.spec;
    }
    return r;
}

int with_file_run(const WithFile *with_file, Pipeline *pipeline, const Image *source,
                  const Image *result, Error *error)
{
    Image inputs[MAX_INPUTS] = {*source};

    for (int i = 0; i < pipeline->plan->n_links; i++)
        inputs[1 + i] = with_file->frames[i].image;
    return pipeline_run(pipeline, inputs, result, error);
}

void with_file_done(WithFile *with_file)
{
    for (int i = 0; i < MAX_LINKS; i++)
        image_buffer_done(&with_file->frames[i]);
}
