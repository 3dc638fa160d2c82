/* Areas of a picture, and how they move from one picture to another. Coordinates are those of the
 * pixels' edges: pixel (x, y) reaches from (x, y) to (x + 1, y + 1). */
#pragma once

#include "compiler/ports.h"

/* `right` and `bottom` are the first column and row outside it. */
typedef struct Rect {
    int left, top, right, bottom;
} Rect;

/* Takes (x, y) to (xx x + xy y + x0, yx x + yy y + y0). It keeps rectangles upright. */
typedef struct Affine {
    double xx, xy, x0, yx, yy, y0;
} Affine;

#define AFFINE_IDENTITY ((Affine){.xx = 1, .yy = 1})

static inline Rect rect_at(int x, int y, int width, int height)
{
    return (Rect){x, y, x + width, y + height};
}

static inline Rect rect_of(Size size)
{
    return rect_at(0, 0, size.width, size.height);
}

static inline Size rect_size(Rect area)
{
    return (Size){area.right - area.left, area.bottom - area.top};
}

static inline bool rect_is_empty(Rect area)
{
    return area.left >= area.right || area.top >= area.bottom;
}

/* Zeroed where they do not meet. */
Rect rect_intersection(Rect a, Rect b);
Rect rect_union(Rect a, Rect b);

/* The largest area in the middle of `cell` that has the proportions of `picture`. */
Rect rect_letterbox(Size picture, Rect cell);

/* The map that takes `area` to all of a picture of this size. */
Affine affine_stretch(Rect area, Size size);
Affine affine_compose(Affine first, Affine second);
Affine affine_invert(Affine map);
bool affine_equal(Affine a, Affine b);

/* Rounds outwards. */
Rect affine_map_rect(Affine map, Rect area);
