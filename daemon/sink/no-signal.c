#include "sink/no-signal.h"

#include <string.h>

#include "cpu/cpu.h"
#include "media/font.h"

#define BACKDROP 40
#define INK 220
#define WORDS "NO SIGNAL"

typedef struct Pen {
    const Plane *plane;
    int left, top, scale;
} Pen;

static void draw_dot(void *userdata, int x, int y)
{
    const Pen *pen = userdata;
    int left = pen->left + x * pen->scale, top = pen->top + y * pen->scale;

    for (int row = top; row < top + pen->scale; row++)
        memset(plane_row(pen->plane, row) + left, INK, (size_t)pen->scale);
}

static void draw_words(const Image *grey)
{
    int columns = (int)strlen(WORDS) * FONT_ADVANCE - 1, rows = FONT_CAPITAL_HEIGHT;
    int scale = MIN(grey->spec.width / (2 * columns), grey->spec.height / (2 * rows));
    Pen pen = {grey->planes, (grey->spec.width - columns * scale) / 2,
               (grey->spec.height - rows * scale) / 2, scale};

    font_trace(WORDS, draw_dot, &pen);
}

int no_signal_draw(const Image *image, bool words, Error *error)
{
    ImageSpec spec = {
        .format = &format_grey, .width = image->spec.width, .height = image->spec.height};
    _cleanup_(pipeline_freep) Pipeline *converter = NULL;
    _cleanup_(image_buffer_done) ImageBuffer grey = {0};

    int r = image_buffer_init(&grey, &heap_memory, &spec, 0, error);
    if (r < 0)
        return r;

    memset(grey.image.planes[0].data, BACKDROP, grey.size);
    if (words)
        draw_words(&grey.image);

    r = cpu_converter_new(&spec, image->spec.format, &converter, error);
    return r < 0 ? r : pipeline_run(converter, &grey.image, image, error);
}
