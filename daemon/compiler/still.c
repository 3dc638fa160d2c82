#include "compiler/still.h"

#include <fcntl.h>

#include "base/hash.h"
#include "base/registry.h"
#include "codec/file.h"

struct Still {
    Registered entry;
    ImageBuffer picture;
};

static Registry stills = REGISTRY_INIT;

static int read_picture(const char *path, int line, ImageBuffer *ret, Error *error)
{
    /* A FIFO in the file's place must not hold up the caller. */
    _cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    _cleanup_fclose_ FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return error_at(error, line, "cannot read the image %s: %s", path, strerror(errno));
    take_fd(&fd);

    int r = image_read(file, &heap_memory, ret, error);
    return r < 0 ? error_at(error, line, "cannot read the image %s: %s", path, error->message) : 0;
}

int still_probe(const char *path, int line, ImageSpec *ret, Error *error)
{
    _cleanup_(image_buffer_done) ImageBuffer picture = {0};

    int r = read_picture(path, line, &picture, error);
    if (r >= 0)
        *ret = picture.image.spec;
    return r;
}

/* A grey file also serves a table in colour. */
static void fill_still(const Table *table, const Plane *plane)
{
    const Image *image = table->file.image;
    size_t copies = plane->row_bytes / image->planes[0].row_bytes;

    for (int y = 0; y < plane->rows; y++)
        for (size_t x = 0; x < plane->row_bytes; x++)
            plane_row(plane, y)[x] = plane_row(image->planes, y)[x / copies];
}

Table still_table(const Code *code, int line)
{
    const ImageSpec *spec = &code->picture;
    Table table = {
        .life = TABLE_FIXED,
        .row_bytes = spec->width,
        .rows = spec->height,
        .format = spec->format,
        .fill = fill_still,
        .file = {.version = code->version, .line = line},
    };

    memcpy(table.file.path, code->file, SHORT_PATH_SIZE);
    return table;
}

static int share_or_read(const PictureFile *file, Still **ret, Error *error)
{
    uint64_t identity = hash_text(file->version, file->path);

    Registered *known = registry_ref(&stills, identity);
    if (known) {
        *ret = CONTAINER_OF(known, Still, entry);
        return 0;
    }

    _cleanup_free_ Still *still = calloc(1, sizeof(Still));
    if (!still)
        return error_oom(error);

    int r = read_picture(file->path, file->line, &still->picture, error);
    if (r < 0)
        return r;

    registry_add(&stills, &still->entry, identity);
    *ret = TAKE_PTR(still);
    return 0;
}

static const char *kind_name(const PixelFormat *format)
{
    return format == &format_grey ? "grey" : "in colour";
}

int still_acquire(Table *table, Still **ret, Error *error)
{
    Still *still = NULL;

    int r = share_or_read(&table->file, &still, error);
    if (r < 0)
        return r == -ENOMEM ? r : -ENOEXEC;

    ImageSpec spec = still->picture.image.spec;
    if (spec.width != table->row_bytes || spec.height != table->rows ||
        (spec.format != table->format && spec.format != &format_grey)) {
        still_release(still);
        error_at(error, table->file.line,
                 "the image %s is now %dx%d %s, but was %dx%d %s when the config was read; "
                 "save it at that size, or reload the config",
                 table->file.path, spec.width, spec.height, kind_name(spec.format),
                 table->row_bytes, table->rows, kind_name(table->format));
        return -ENOEXEC;
    }

    table->file.image = &still->picture.image;
    *ret = still;
    return 0;
}

void still_release(Still *still)
{
    if (!still || !registry_release(&stills, &still->entry))
        return;

    image_buffer_done(&still->picture);
    free(still);
}
