/* A moving test picture in any format. */
#include "cpu/cpu.h"
#include "source/kinds.h"
#include "source/scene.h"

typedef struct PatternSource {
    Source source;
    Frame lent;
    const Scene *scene;
    uint64_t periods;
    ImageBuffer backdrop, frame;

    /* Scenes are drawn in BGR3, so only other formats need these. */
    ImageBuffer canvas;
    Pipeline *converter;
} PatternSource;

static int pattern_read(Source *source, _unused_ bool needs_pixels, Frame **ret, Error *error)
{
    PatternSource *self = CONTAINER_OF(source, PatternSource, source);
    const Image *canvas = self->converter ? &self->canvas.image : &self->frame.image;

    uint64_t periods = source_read_timer(source);
    if (periods == 0)
        return 0;

    self->periods += periods;
    image_copy(&self->backdrop.image, canvas);
    self->scene->draw_actors(canvas, (double)(self->periods - 1) / source->fps);

    if (self->converter) {
        Image packed = self->frame.image;

        /* A configured matrix or range says how the bytes are read, as it does for a camera. */
        packed.spec = *pipeline_output(self->converter);
        int r = pipeline_run(self->converter, canvas, &packed, error);
        if (r < 0)
            return r;
    }
    *ret = source_lend(&self->lent, &self->frame.image, NULL);
    return 1;
}

static void pattern_free(Source *source)
{
    PatternSource *self = CONTAINER_OF(source, PatternSource, source);

    closep(&source->fd);
    pipeline_freep(&self->converter);
    image_buffer_done(&self->canvas);
    image_buffer_done(&self->frame);
    image_buffer_done(&self->backdrop);
    free(self);
}

static int prepare_converter(PatternSource *self, Error *error)
{
    const ImageSpec *drawn = &self->backdrop.image.spec;

    int r = image_buffer_init(&self->canvas, &heap_memory, drawn, 0, error);
    if (r < 0)
        return r;
    return cpu_converter_new(drawn, self->source.spec.format, &self->converter, error);
}

int pattern_source_open(SourceContext *context, Source **ret, Error *error)
{
    static const SourceOps source_ops = {
        .start = source_start_timer, .read = pattern_read, .free = pattern_free};
    const SourceSettings *settings = &context->settings;

    PatternSource *self = calloc(1, sizeof(*self));
    if (!self)
        return error_oom(error);

    Source *source = *ret = &self->source;
    *source = (Source){
        .ops = &source_ops,
        .context = context,
        .fd = -1,
        .spec = source_expected_spec(&settings->spec),
        .stride = (size_t)settings->stride,
        .fps = settings->fps ?: DEFAULT_FPS,
    };
    self->scene = &scenes[settings->pattern];
    snprintf(source->name, sizeof(source->name), "the pattern %s", self->scene->name);

    const ImageSpec *spec = &source->spec;
    int r = image_buffer_init(&self->frame, context->memory, spec, source->stride, error);
    if (r < 0)
        return r;

    ImageSpec drawn = {.format = &format_bgr3, .width = spec->width, .height = spec->height};
    r = image_buffer_init(&self->backdrop, &heap_memory, &drawn, 0, error);
    if (r < 0)
        return r;

    self->scene->draw_backdrop(&self->backdrop.image);
    return spec->format == &format_bgr3 ? 0 : prepare_converter(self, error);
}
