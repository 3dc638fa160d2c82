#include "compiler/geometry.h"

#include <math.h>

/* In pixels: more than the error of the arithmetic, and less than any ratio of two sides. */
#define TOLERANCE 1e-6

Rect rect_intersection(Rect a, Rect b)
{
    Rect both = {MAX(a.left, b.left), MAX(a.top, b.top), MIN(a.right, b.right),
                 MIN(a.bottom, b.bottom)};

    return rect_is_empty(both) ? (Rect){0} : both;
}

Rect rect_union(Rect a, Rect b)
{
    if (rect_is_empty(a) || rect_is_empty(b))
        return rect_is_empty(a) ? b : a;
    return (Rect){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                  MAX(a.bottom, b.bottom)};
}

Rect rect_letterbox(Size picture, Rect cell)
{
    Size room = rect_size(cell);
    double scale = MIN((double)room.width / picture.width, (double)room.height / picture.height);
    int width = MAX((int)lround(picture.width * scale), 1);
    int height = MAX((int)lround(picture.height * scale), 1);

    return rect_at(cell.left + (room.width - width) / 2, cell.top + (room.height - height) / 2,
                   width, height);
}

Affine affine_stretch(Rect area, Size size)
{
    double across = (double)size.width / rect_size(area).width;
    double down = (double)size.height / rect_size(area).height;

    return (Affine){across, 0, -area.left * across, 0, down, -area.top * down};
}

Affine affine_compose(Affine first, Affine second)
{
    return (Affine){
        .xx = second.xx * first.xx + second.xy * first.yx,
        .xy = second.xx * first.xy + second.xy * first.yy,
        .x0 = second.xx * first.x0 + second.xy * first.y0 + second.x0,
        .yx = second.yx * first.xx + second.yy * first.yx,
        .yy = second.yx * first.xy + second.yy * first.yy,
        .y0 = second.yx * first.x0 + second.yy * first.y0 + second.y0,
    };
}

Affine affine_invert(Affine map)
{
    double determinant = map.xx * map.yy - map.xy * map.yx;
    Affine inverse = {.xx = map.yy / determinant,
                      .xy = -map.xy / determinant,
                      .yx = -map.yx / determinant,
                      .yy = map.xx / determinant};

    inverse.x0 = -(inverse.xx * map.x0 + inverse.xy * map.y0);
    inverse.y0 = -(inverse.yx * map.x0 + inverse.yy * map.y0);
    return inverse;
}

bool affine_equal(Affine a, Affine b)
{
    double slopes = fabs(a.xx - b.xx) + fabs(a.xy - b.xy) + fabs(a.yx - b.yx) + fabs(a.yy - b.yy);

    return slopes * MAX_IMAGE_SIDE + fabs(a.x0 - b.x0) + fabs(a.y0 - b.y0) < TOLERANCE;
}

/* No picture reaches beyond these bounds, which keep the conversion defined. */
static int to_edge(double coordinate)
{
    return (int)CLAMP(coordinate, -1, MAX_IMAGE_SIDE + 1);
}

Rect affine_map_rect(Affine map, Rect area)
{
    double x1 = map.xx * area.left + map.xy * area.top + map.x0;
    double y1 = map.yx * area.left + map.yy * area.top + map.y0;
    double x2 = map.xx * area.right + map.xy * area.bottom + map.x0;
    double y2 = map.yx * area.right + map.yy * area.bottom + map.y0;

    if (rect_is_empty(area))
        return (Rect){0};
    return (Rect){to_edge(floor(MIN(x1, x2) + TOLERANCE)), to_edge(floor(MIN(y1, y2) + TOLERANCE)),
                  to_edge(ceil(MAX(x1, x2) - TOLERANCE)), to_edge(ceil(MAX(y1, y2) - TOLERANCE))};
}
