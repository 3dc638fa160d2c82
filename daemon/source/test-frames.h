/* Test frames in any format: moving balls, with noise so that no two neighbours are alike. */
#pragma once

#include "media/image.h"

/* Draws the frame with this number, which is the same on every call. */
int test_frame_draw(const Image *image, int number, Error *error);
