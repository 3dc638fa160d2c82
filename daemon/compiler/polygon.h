/* Polygons, with the pixels that OpenCV 4.6 gives them in fillPoly. */
#pragma once

#include "compiler/table.h"

Rect polygon_bounds(const Polygon *polygon);

/* Whether any of its pixels lies in a picture of this size. */
bool polygon_meets(const Polygon *polygon, Size picture);

/* A byte for each pixel of a picture of this size: 255 where the outline covers it, and else 0. */
Table polygon_table(const Outline *outline, Size size);
