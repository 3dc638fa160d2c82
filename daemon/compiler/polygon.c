#include "compiler/polygon.h"

#include "compiler/scalar.h"

/* Crossings of a row are counted in these parts of a pixel, and rounded as OpenCV's are. */
#define FRACTION_BITS 16
#define ONE_PIXEL (INT64_C(1) << FRACTION_BITS)

/* Gets runs of pixels that lie within the picture. They may overlap. */
typedef struct Pen {
    Size picture;
    void (*draw)(void *userdata, Rect run);
    void *userdata;
} Pen;

static void draw_run(const Pen *pen, Rect run)
{
    run = rect_intersection(run, rect_of(pen->picture));
    if (!rect_is_empty(run))
        pen->draw(pen->userdata, run);
}

/* -1 before the picture, 1 beyond it, and 0 within. */
static int side_of(int coordinate, int length)
{
    return (coordinate >= length) - (coordinate < 0);
}

/* Moves the ends along the line into the rows of a picture. Fails where it misses them. */
static bool clip_rows(Corner ends[static 2], int height)
{
    if (side_of(ends[0].y, height) * side_of(ends[1].y, height) > 0)
        return false;

    for (Corner *end = ends; end < ends + 2; end++)
        if (side_of(end->y, height)) {
            int y = CLAMP(end->y, 0, height - 1);

            end->x +=
                (int)((double)(y - end->y) * (ends[1].x - ends[0].x) / (ends[1].y - ends[0].y));
            end->y = y;
        }
    return true;
}

static void transpose(Corner ends[static 2])
{
    for (Corner *end = ends; end < ends + 2; end++)
        *end = (Corner){end->y, end->x};
}

static bool clip_line(Corner ends[static 2], Size picture)
{
    if (!clip_rows(ends, picture.height))
        return false;

    transpose(ends);
    bool visible = clip_rows(ends, picture.width);
    transpose(ends);
    return visible;
}

/* Bresenham's, from left to right. */
static void draw_line(const Pen *pen, Corner from, Corner to)
{
    Corner ends[] = {from, to};

    if (!clip_line(ends, pen->picture))
        return;

    Corner at = ends[ends[1].x < ends[0].x], last = ends[ends[1].x >= ends[0].x];
    int across = last.x - at.x, down = abs(last.y - at.y), y_step = last.y < at.y ? -1 : 1;
    int major = MAX(across, down), minor = MIN(across, down);

    for (int i = 0, error = major - 2 * minor; i <= major; i++) {
        bool diagonal = error < 0;

        draw_run(pen, rect_at(at.x, at.y, 1, 1));
        at.x += diagonal || across >= down;
        at.y += diagonal || across < down ? y_step : 0;
        error += (diagonal ? 2 * major : 0) - 2 * minor;
    }
}

/* Where the edges cross row y, from left to right. An edge has its top row, but not its last. */
static int find_crossings(const Polygon *polygon, int y, int64_t ret[static MAX_CORNERS])
{
    int count = 0;

    for (int i = 0; i < polygon->count; i++) {
        Corner a = polygon->corners[i], b = polygon->corners[(i + 1) % polygon->count];
        Corner top = a.y < b.y ? a : b;

        if (y < top.y || y >= MAX(a.y, b.y))
            continue;

        int64_t x = top.x * ONE_PIXEL + (b.x - a.x) * ONE_PIXEL / (b.y - a.y) * (y - top.y);
        int place = count++;
        for (; place > 0 && ret[place - 1] > x; place--)
            ret[place] = ret[place - 1];
        ret[place] = x;
    }
    return count;
}

static void draw_polygon(const Pen *pen, const Polygon *polygon)
{
    int64_t crossings[MAX_CORNERS];

    for (int i = 0; i < polygon->count; i++)
        draw_line(pen, polygon->corners[i], polygon->corners[(i + 1) % polygon->count]);

    for (int y = 0; y < pen->picture.height; y++)
        for (int i = find_crossings(polygon, y, crossings); i >= 2; i -= 2)
            draw_run(pen, (Rect){(int)((crossings[i - 2] + ONE_PIXEL - 1) >> FRACTION_BITS), y,
                                 (int)(crossings[i - 1] >> FRACTION_BITS) + 1, y + 1});
}

Rect polygon_bounds(const Polygon *polygon)
{
    Rect bounds = {0};

    for (int i = 0; i < polygon->count; i++)
        bounds = rect_union(bounds, rect_at(polygon->corners[i].x, polygon->corners[i].y, 1, 1));
    return bounds;
}

static void note_run(void *userdata, _unused_ Rect run)
{
    *(bool *)userdata = true;
}

bool polygon_meets(const Polygon *polygon, Size picture)
{
    bool meets = false;

    draw_polygon(&(Pen){picture, note_run, &meets}, polygon);
    return meets;
}

typedef struct Canvas {
    const Outline *outline;
    const Plane *plane;
} Canvas;

static void paint_run(void *userdata, Rect run)
{
    const Canvas *canvas = userdata;
    Rect area =
        rect_intersection(affine_map_rect(canvas->outline->map, run), canvas->outline->clip);

    for (int y = area.top; y < area.bottom; y++)
        memset(plane_row(canvas->plane, y) + area.left, canvas->outline->inverted ? 0 : 255,
               (size_t)rect_size(area).width);
}

static void fill_outline(const Table *table, const Plane *plane)
{
    const Outline *outline = &table->outline;

    for (int y = 0; y < plane->rows; y++)
        memset(plane_row(plane, y), outline->inverted ? 255 : 0, plane->row_bytes);
    draw_polygon(&(Pen){outline->picture, paint_run, &(Canvas){outline, plane}}, &outline->polygon);
}

Table polygon_table(const Outline *outline, Size size)
{
    Table table = {
        .row_bytes = ROUND_UP(size.width, TABLE_WIDTH_UNIT),
        .rows = size.height,
        .fill = fill_outline,
        .outline = *outline,
    };

    table.outline.clip = rect_intersection(outline->clip, rect_of(size));
    return table;
}
